/* The timed region. docs/method.md draws it. */
#include "common/run.h"

#include <string.h>

enum { POISON = 0xFF }; /* NaN as a float or a double */

static double milliseconds(uint64_t from, uint64_t to) {
    return (double)(to - from) / 1e6;
}

static void allocate_buffers(const fl_run *run) {
    for (size_t i = 0; i < run->job->buffers.count; i++) {
        fl_buffer *buffer = run->job->buffers.at[i];
        buffer->now = (placement){0};
        run->policy->allocate(buffer);
        trace_name_memory(buffer->name, buffer->now.device, buffer->bytes);
    }
}

static void poison_buffers(fl_run *run) {
    for (size_t i = 0; i < run->job->buffers.count; i++) {
        const fl_buffer *buffer = run->job->buffers.at[i];
        if (buffer->now.host && buffer->now.host != buffer->now.device) {
            memset(buffer->now.host, POISON, buffer->bytes);
        }
        CUDA(cudaMemsetAsync, buffer->now.device, POISON, buffer->bytes, NULL);
        run->busy = true;
    }
    run_wait(run);
}

static void write_inputs(fl_run *run) {
    for (size_t i = 0; i < run->job->buffers.count; i++) {
        fl_buffer *buffer = run->job->buffers.at[i];
        if (buffer->input) {
            memcpy(fl_host_write(run, buffer), buffer->input, buffer->bytes);
            fl_host_done(run, buffer);
        }
    }
}

/* Every output is asked for before any is waited for. */
static void fetch_outputs(fl_run *run) {
    for (size_t i = 0; i < run->job->buffers.count; i++) {
        if (run->job->buffers.at[i]->output) {
            run_request_on_host(run, run->job->buffers.at[i], USE_READ);
        }
    }
    run_wait(run);
}

static void read_outputs(const fl_run *run) {
    for (size_t i = 0; i < run->job->buffers.count; i++) {
        const fl_buffer *buffer = run->job->buffers.at[i];
        if (buffer->output) {
            memcpy(buffer->output, buffer->now.host, buffer->bytes);
        }
    }
}

figures run_repetition(fl_run *run, bool poison, trace *traced) {
    fl_job *job = run->job;
    /* The last repetition's results cannot pass for this one's, and these pages are now mapped. */
    for (size_t i = 0; i < job->buffers.count; i++) {
        if (job->buffers.at[i]->output) {
            memset(job->buffers.at[i]->output, POISON, job->buffers.at[i]->bytes);
        }
    }
    device_wake();

    uint64_t start = trace_phase("allocate");
    allocate_buffers(run);
    if (poison) {
        poison_buffers(run);
    }
    trace_phase("write inputs");
    write_inputs(run);
    uint64_t ready = run->settled_at = trace_phase("steps");
    job->workload->steps(run, job->state);
    fetch_outputs(run);
    trace_phase("read outputs");
    read_outputs(run);
    uint64_t read = trace_phase("free");
    for (size_t i = 0; i < job->buffers.count; i++) {
        run->policy->release(job->buffers.at[i]);
    }
    uint64_t end = trace_phase(NULL);

    *traced = trace_finish();
    figures measured = figures_unmeasured();
    measured.of[TOTAL_MS] = milliseconds(start, end);
    measured.of[WORK_MS] = milliseconds(ready, read);
    measured.of[DEVICE_MS] = milliseconds(ready, run->settled_at);
    return measured;
}
