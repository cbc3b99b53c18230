#include "common/runner/cpu_baseline.h"

#include "common/device/resources.h"
#include "common/host/host_memory.h"
#include "common/runner/checked_run.h"
#include "common/runner/cpu_loops.h"
#include "common/runner/repetition.h"
#include "trace/clock.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static const fl_buffer *buffer_named(const fl_job *job, const char *name) {
    for (size_t i = 0; i < job->buffers.count; i++) {
        if (strcmp(job->buffers.at[i]->name, name) == 0) {
            return job->buffers.at[i];
        }
    }
    fail("%s has no buffer called %s", job->workload->name, name);
}

/* As the `standard` policy has it: fresh pages, all touched before the work begins. */
static void make_ready(const fl_buffer *buffers, size_t count, void **arrays) {
    LIST(host_array) inputs = {0};
    for (size_t i = 0; i < count; i++) {
        arrays[i] = alloc_pageable(buffers[i].name, buffers[i].bytes);
        if (buffers[i].input) {
            PUSH(inputs, (host_array){arrays[i], buffers[i].input, buffers[i].bytes});
        } else {
            host_touch(arrays[i], buffers[i].bytes);
        }
    }
    host_copy_all(inputs.at, inputs.count);
    free(inputs.at);
}

static void read_and_free(const fl_buffer *buffers, size_t count, void **arrays) {
    LIST(host_array) outputs = {0};
    for (size_t i = 0; i < count; i++) {
        if (buffers[i].output) {
            PUSH(outputs, (host_array){buffers[i].output, arrays[i], buffers[i].bytes});
        }
    }
    host_copy_all(outputs.at, outputs.count);
    free(outputs.at);
    for (size_t i = 0; i < count; i++) {
        free_tracked(arrays[i]);
    }
}

static metrics time_loops(const fl_job *job, const cpu_loops *loops) {
    size_t count = loops->array_count;
    fl_buffer *buffers = xcalloc(count, sizeof *buffers);
    void **arrays = xcalloc(count, sizeof *arrays);
    for (size_t i = 0; i < count; i++) {
        buffers[i] = *buffer_named(job, loops->names[i]);
        if (buffers[i].output) {
            memset(buffers[i].output, POISON, buffers[i].bytes);
        }
    }

    uint64_t start = clock_ns();
    make_ready(buffers, count, arrays);
    uint64_t ready = clock_ns();
    loops->run(arrays);
    uint64_t done = clock_ns();
    read_and_free(buffers, count, arrays);
    uint64_t end = clock_ns();

    free((void *)arrays);
    free(buffers);
    metrics measured = metrics_unmeasured();
    measured.of[TOTAL_MS] = (double)(end - start) / 1e6;
    measured.of[CPU_MS] = (double)(done - ready) / 1e6;
    return measured;
}

void take_cpu_turn(variant_result *row, bool timed) {
    fl_job *job = row->run.job;
    announce_variant(row);
    char *symbol = xasprintf("%s_cpu", job->workload->name);
    const cpu_loops *loops = dlsym(RTLD_DEFAULT, symbol);
    if (!loops) {
        fail("no library holds %s", symbol);
    }
    free(symbol);
    metrics sample = time_loops(job, loops);
    char *wrong = job_check(job);
    if (wrong) {
        fail("the optimised CPU loops disagree with the reference: %s", wrong);
    }
    if (timed) {
        PUSH(row->samples, sample);
    }
}
