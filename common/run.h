/* One repetition of a job in one variant. */
#ifndef FAULTLINE_RUN_H
#define FAULTLINE_RUN_H

#include "common/policy.h"
#include "trace/trace.h"

struct fl_run {
    fl_job *job;
    const device_facts *device;
    const policy *policy;
    bool async;
    bool busy;           /* work has been queued since the last wait */
    uint64_t settled_at; /* when the device was last seen to have finished */
};

/* steps.c. Asks for the buffer on the host, without waiting for it. */
void run_request_on_host(fl_run *run, fl_buffer *buffer, use purpose);
void run_wait(fl_run *run);

/* repetition.c. Allocates, writes the inputs, runs the steps, reads the outputs and frees.
 * With `poison`, outputs and scratch first hold NaN; that moves managed pages, so spoils the times.
 */
figures run_repetition(fl_run *run, bool poison, trace *traced);

#endif
