/* The command line. One table drives both parsing and --help. */
#ifndef FAULTLINE_OPTIONS_H
#define FAULTLINE_OPTIONS_H

#include "common/base.h"

typedef enum { COMMAND_RUN = 1, COMMAND_LIST = 2, COMMAND_REPORT = 4 } command;

/* Lists hold the values as typed, commas and all. A count of 0 is one that was not given. */
typedef struct {
    string_list words; /* as typed, for run.json */
    string_list names; /* what is not an option: workloads, or folders */
    string_list variants, sizes, settings, inputs;
    const char *device, *out;
    uint64_t reps, seed;
    double timeout;
    bool no_trace, help;
} options;

options options_parse(command which, char *const *words);
void options_print_help(FILE *out, command which);

/* The comma-separated pieces of every item. Refuses an empty piece, naming `what`. */
string_list split_commas(string_list items, const char *what);

#endif
