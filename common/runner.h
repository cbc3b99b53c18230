/* Runs one job in several variants, and sends a row for each. */
#ifndef FAULTLINE_RUNNER_H
#define FAULTLINE_RUNNER_H

#include "common/job.h"

typedef struct {
    int device;
    string_list variants;
    uint64_t reps;
    bool traced;
    const char *folder; /* for traces and result files */
} run_request;

void runner_run(fl_job *job, const run_request *request);

#endif
