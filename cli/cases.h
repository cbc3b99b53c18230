/* Turns the command line into cases: one workload, one size and one set of parameters each. */
#ifndef FAULTLINE_CASES_H
#define FAULTLINE_CASES_H

#include "cli/options.h"
#include "cli/process.h"
#include "cli/target.h"
#include "common/variant.h"

typedef struct {
    const char *workload, *size;
    string_list settings, inputs;
    string_list files;  /* the inputs, and the files that parameters name */
    const char *params; /* as the worker resolved them */
    char *folder;       /* within the run's */
} bench_case;

typedef LIST(bench_case) case_list;
typedef LIST(const variant *) variant_list;

/* `names` are the values of --variant; with none, the classic five. */
variant_list variants_chosen(string_list names);

/* The catalogue's entries for the workloads named. Refuses an unknown workload or parameter. */
json_t *workloads_chosen(const json_t *catalogue, const options *given);

/* Has a worker check every case, so that bad input is refused before anything runs. */
case_list cases_plan(const json_t *workloads, const options *given, const target *device);

/* The start of a worker's arguments for `task` on this case. */
request case_request(const char *task, const bench_case *which, uint64_t seed);

#endif
