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
    bool launched;       /* a kernel, since the last wait */
    double kernel_bytes, kernel_flops, round_trips;
    placement *kept; /* under --warm, by buffer, once they are allocated */
};

/* steps.c. Asks for the buffer on the host, without waiting for it. */
void run_request_on_host(fl_run *run, fl_buffer *buffer, use purpose);
void run_wait(fl_run *run);

/* launch.c. Launches a kernel whose buffers are in place. */
void run_launch(fl_run *run, const fl_kernel *kernel, fl_shape shape, void *arguments);

/* Flags. */
typedef enum {
    REPEAT_FRESH = 0,
    REPEAT_POISONED =
        1, /* outputs and scratch first hold NaN; that moves managed pages, so spoils the times */
    REPEAT_WARM = 2, /* the buffers, and inputs that nothing changed, stay from the last such one */
} repetition_kind;

/* repetition.c. Allocates, writes the inputs, runs the steps, reads the outputs and frees. */
figures run_repetition(fl_run *run, repetition_kind kind, trace *traced);

/* Frees what warm repetitions kept. */
void run_release_kept(fl_run *run);

#endif
