/* Turns the command line into cases: one workload, one size and one set of parameters each. */
#ifndef FAULTLINE_CASES_H
#define FAULTLINE_CASES_H

#include "cli/catalogue.h"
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

/* Has a worker check every case, so that bad input is refused before anything runs. */
case_list cases_plan(const json_t *workloads, const options *given, const target *device);

/* The start of a worker's arguments for `task` on this case. */
request case_request(const char *task, const bench_case *which, uint64_t seed);

#endif
