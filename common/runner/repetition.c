#include "common/runner/repetition.h"

#include "common/host/host_memory.h"
#include "common/parallel.h"
#include "trace/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { POISON_RUN_BYTES = 32 << 20 }; /* an output that could stay in cache is left to this core */

static double milliseconds(uint64_t from, uint64_t to) {
    return (double)(to - from) / 1e6;
}

static void allocate_buffers(fl_run *run, scenario which) {
    if (!run->allocated) {
        run_allocate(run);
    }
    for (size_t i = 0; i < run->job->buffers.count; i++) {
        fl_buffer *buffer = run->job->buffers.at[i];
        buffer->state->holds_input &= which.keep_inputs;
        trace_name_memory(buffer->name, buffer->state->device, buffer->bytes);
    }
}

static void poison_buffer(fl_run *run, const fl_buffer *buffer, bool host_too) {
    forget_contents(buffer->state);
    if (host_too && buffer->state->host && buffer->state->host != buffer->state->device) {
        host_fill(buffer->state->host, POISON, buffer->bytes);
    }
    policy_fill(buffer, POISON, run->streams[OP_KERNEL]);
    run->busy = true;
}

static void poison_buffers(fl_run *run) {
    for (size_t i = 0; i < run->job->buffers.count; i++) {
        if (!run->job->buffers.at[i]->state->holds_input) {
            poison_buffer(run, run->job->buffers.at[i], true);
        }
    }
    run->executor->sync(run);
}

/* An input's host memory is left alone, since the round overwrites it. The host has just read the
 * outputs, so it can poison paged ones without moving their pages. */
static void poison_for_steady_round(fl_run *run) {
    fill_tracked(run->staging, POISON, run->streams[OP_KERNEL]);
    run->busy = true;
    for (size_t i = 0; i < run->job->buffers.count; i++) {
        const fl_buffer *buffer = run->job->buffers.at[i];
        if (!buffer->state->paged) {
            poison_buffer(run, buffer, !(buffer->role & FL_IN));
        } else if (buffer->role == FL_OUT) {
            host_fill(buffer->state->host, POISON, buffer->bytes);
        }
    }
    run->executor->sync(run);
}

static void write_inputs(fl_run *run) {
    LIST(host_array) inputs = {0};
    for (size_t i = 0; i < run->job->buffers.count; i++) {
        fl_buffer *buffer = run->job->buffers.at[i];
        memset(&buffer->state->certain, 0, sizeof buffer->state->certain);
        if (buffer->input && !buffer->state->holds_input) {
            buffer->state->certain.input_written = true;
            uint8_t *memory = host_acquire(run, buffer, ACCESS_WRITE);
            PUSH(inputs, (host_array){memory, buffer->input, buffer->bytes});
        }
    }
    host_copy_all(inputs.at, inputs.count);
    for (size_t i = 0; i < run->job->buffers.count; i++) {
        fl_buffer *buffer = run->job->buffers.at[i];
        if (buffer->state->certain.input_written) {
            fl_host_done(run, buffer);
            buffer->state->holds_input = true;
        }
    }
    free(inputs.at);
}

static void read_outputs(const fl_run *run) {
    LIST(host_array) outputs = {0};
    for (size_t i = 0; i < run->job->buffers.count; i++) {
        const fl_buffer *buffer = run->job->buffers.at[i];
        if (buffer->output) {
            PUSH(outputs, (host_array){buffer->output, buffer->state->host, buffer->bytes});
        }
    }
    host_copy_all(outputs.at, outputs.count);
    free(outputs.at);
}

static double if_declared(double amount) {
    return amount > 0 ? amount : (double)NAN;
}

static void add_tally(const fl_run *run, metrics *measured) {
    const run_tally *tally = &run->tally;
    measured->of[KERNEL_BYTES] = if_declared(tally->kernel_bytes);
    measured->of[KERNEL_FLOPS] = if_declared(tally->kernel_flops);
    measured->of[KERNEL_FP64_FLOPS] = if_declared(tally->kernel_fp64_flops);
    measured->of[ROUND_TRIPS] = tally->round_trips;
    if (run->job->oversubscription > 0 && job_device_bytes(run->job) > 0) {
        measured->of[OVERSUBSCRIPTION_FACTOR] = job_oversubscription(run->job);
    }
    if (run->job->split.asked) {
        measured->of[CPU_MS] = tally->cpu_ns / 1e6;
        measured->of[CPU_SHARE] = tally->cpu_items / tally->all_items;
        measured->of[GPU_SHARE] = 1 - measured->of[CPU_SHARE];
    }
}

static void poison_run(void *output, uint64_t first, uint64_t end) {
    memset((uint8_t *)output + first, POISON, end - first);
}

metrics run_repetition(fl_run *run, scenario which, bool poisoned, trace *traced) {
    fl_job *job = run->job;
    /* The last repetition's results cannot pass for this one's, and these pages are now mapped. */
    for (size_t i = 0; i < job->buffers.count; i++) {
        if (job->buffers.at[i]->output) {
            fl_parallel_runs(job->buffers.at[i]->bytes, POISON_RUN_BYTES, poison_run,
                             job->buffers.at[i]->output);
        }
    }
    run_attach(run);
    if (run->allocated && !which.keep_inputs) {
        poison_for_steady_round(run);
    }
    run->tally = (run_tally){0};
    stream_warm_up(run->streams[OP_KERNEL]);

    uint64_t start = trace_phase(PHASE_ALLOCATE);
    allocate_buffers(run, which);
    if (poisoned) {
        poison_buffers(run);
    }
    uint64_t allocated = trace_phase("write inputs");
    write_inputs(run);
    uint64_t ready = run->last_sync_ns = trace_phase("steps");
    job->workload->steps(run, job->state);
    run_fetch_outputs(run);
    uint64_t fetched = trace_phase("read outputs");
    read_outputs(run);
    uint64_t read = trace_phase(PHASE_FREE);
    if (!which.keep_allocations) {
        run_free_buffers(run);
    }
    uint64_t end = trace_phase(NULL);

    *traced = trace_finish();
    metrics measured = metrics_unmeasured();
    measured.of[TOTAL_MS] = milliseconds(start, end);
    measured.of[WORK_MS] = milliseconds(ready, read);
    measured.of[DEVICE_MS] = milliseconds(ready, run->last_sync_ns);
    measured.of[SETUP_MS] = milliseconds(start, allocated) + milliseconds(read, end);
    measured.of[HOST_IO_MS] = milliseconds(allocated, ready) + milliseconds(fetched, read);
    measured.of[STEPS_MS] = milliseconds(ready, fetched);
    add_tally(run, &measured);
    return measured;
}

void finish_repetition(fl_run *run, metrics *measured) {
    run_attach(run);
    uint64_t start = clock_ns();
    run_free_buffers(run);
    double freeing = milliseconds(start, clock_ns());
    measured->of[TOTAL_MS] += freeing;
    measured->of[SETUP_MS] += freeing;
}
