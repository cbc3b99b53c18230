/* What the user asked for. cli/command_line.c fills it in from the command line and a config file.
 */
#ifndef FAULTLINE_DRIVER_OPTIONS_H
#define FAULTLINE_DRIVER_OPTIONS_H

#include "lib/str.h"

#define NOT_GIVEN UINT64_MAX

/* Lists hold the values as typed, commas and all. */
typedef struct {
    string_list words;    /* as typed, for run.json */
    string_list names;    /* what is not an option: workloads, or folders */
    char *const *program; /* the words after "--", up to a NULL; or NULL */
    string_list variants, sizes, settings, inputs;
    const char *device, *out, *config, *calibration, *figure, *shard, *baseline;
    uint64_t reps, warm_ups, processes, count, seed; /* all but the seed may be NOT_GIVEN */
    uint64_t host_threads;                           /* or NOT_GIVEN */
    const char *host_pages;
    const char *name; /* of the workload that gen writes */
    string_list include_folders, macros, libraries, library_folders;
    const char *standard, *oversubscribe;
    string_list traces, factors, prefetchers, evictors; /* these three lines are of `paging` */
    double patience;
    bool export_csv;
    double timeout, budget; /* seconds; a budget of 0 was not given */
    double threshold;       /* percent; NaN if it was not given */
    bool no_trace, warm, resume, merge, record_arguments, strict, json, help;

    /* "file:line" for what came from a config file, or NULL. */
    const char *names_place;
    string_list setting_places;
    const char *config_keys; /* "a, b": what a config file may set besides parameters */
} options;

#endif
