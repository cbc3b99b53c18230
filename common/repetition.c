/* The timed region. docs/method.md draws it. */
#include "common/run.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { POISON = 0xFF }; /* NaN as a float or a double */

static double milliseconds(uint64_t from, uint64_t to) {
    return (double)(to - from) / 1e6;
}

static void allocate_buffers(const fl_run *run, const placement *kept) {
    for (size_t i = 0; i < run->job->buffers.count; i++) {
        fl_buffer *buffer = run->job->buffers.at[i];
        buffer->now = kept ? kept[i] : (placement){0};
        if (!kept) {
            run->policy->allocate(buffer);
        }
        trace_name_memory(buffer->name, buffer->now.device, buffer->bytes);
    }
}

static void keep_buffers(fl_run *run) {
    run->kept = run->kept ? run->kept : allocate(run->job->buffers.count, sizeof *run->kept);
    for (size_t i = 0; i < run->job->buffers.count; i++) {
        run->kept[i] = run->job->buffers.at[i]->now;
    }
}

void run_release_kept(fl_run *run) {
    for (size_t i = 0; run->kept && i < run->job->buffers.count; i++) {
        run->job->buffers.at[i]->now = run->kept[i];
        run->policy->release(run->job->buffers.at[i]);
    }
    free(run->kept);
    run->kept = NULL;
}

static void poison_buffers(fl_run *run) {
    for (size_t i = 0; i < run->job->buffers.count; i++) {
        fl_buffer *buffer = run->job->buffers.at[i];
        if (buffer->now.holds_input) {
            continue;
        }
        buffer->now.host_is_current = buffer->now.device_is_current = false;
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
        if (buffer->input && !buffer->now.holds_input) {
            memcpy(fl_host_write(run, buffer), buffer->input, buffer->bytes);
            fl_host_done(run, buffer);
            buffer->now.holds_input = true;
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

figures run_repetition(fl_run *run, repetition_kind kind, trace *traced) {
    fl_job *job = run->job;
    /* The last repetition's results cannot pass for this one's, and these pages are now mapped. */
    for (size_t i = 0; i < job->buffers.count; i++) {
        if (job->buffers.at[i]->output) {
            memset(job->buffers.at[i]->output, POISON, job->buffers.at[i]->bytes);
        }
    }
    run->kernel_bytes = run->kernel_flops = run->round_trips = 0;
    device_wake();

    uint64_t start = trace_phase(PHASE_ALLOCATE);
    allocate_buffers(run, kind & REPEAT_WARM ? run->kept : NULL);
    if (kind & REPEAT_POISONED) {
        poison_buffers(run);
    }
    trace_phase("write inputs");
    write_inputs(run);
    uint64_t ready = run->settled_at = trace_phase("steps");
    job->workload->steps(run, job->state);
    fetch_outputs(run);
    trace_phase("read outputs");
    read_outputs(run);
    uint64_t read = trace_phase(PHASE_FREE);
    for (size_t i = 0; !(kind & REPEAT_WARM) && i < job->buffers.count; i++) {
        run->policy->release(job->buffers.at[i]);
    }
    uint64_t end = trace_phase(NULL);
    if (kind & REPEAT_WARM) {
        keep_buffers(run);
    }

    *traced = trace_finish();
    figures measured = figures_unmeasured();
    measured.of[TOTAL_MS] = milliseconds(start, end);
    measured.of[WORK_MS] = milliseconds(ready, read);
    measured.of[DEVICE_MS] = milliseconds(ready, run->settled_at);
    measured.of[KERNEL_BYTES] = run->kernel_bytes > 0 ? run->kernel_bytes : (double)NAN;
    measured.of[KERNEL_FLOPS] = run->kernel_flops > 0 ? run->kernel_flops : (double)NAN;
    measured.of[ROUND_TRIPS] = run->round_trips;
    return measured;
}
