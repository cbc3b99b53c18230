/* The figures that are counted from a trace. */
#include "trace/attribution.h"
#include "trace/collector.h"
#include "trace/trace.h"

#include <math.h>
#include <string.h>

static void tally(const trace_event *event, double *sum) {
    double amount = (double)event->amount;
    if (event->way != ELSEWHERE) {
        sum[event->way == TO_DEVICE ? H2D_BYTES : D2H_BYTES] += amount;
    }
    if (event->kind == EVENT_MIGRATION && strcmp(event->cause, "eviction") == 0) {
        sum[EVICTED_BYTES] += amount;
    }
    if (event->kind == EVENT_KERNEL) {
        sum[KERNELS]++;
        sum[KERNEL_MS] += (double)(event->end - event->start) / 1e6;
    }
    sum[COPIES] += event->kind == EVENT_COPY;
    sum[GPU_FAULTS] += event->kind == EVENT_GPU_FAULT ? amount : 0;
    sum[CPU_FAULTS] += event->kind == EVENT_CPU_FAULT;
    sum[THRASHING_EVENTS] += event->kind == EVENT_THRASHING;
    sum[THROTTLING_EVENTS] += event->kind == EVENT_THROTTLING;
    sum[REMOTE_MAPS] += event->kind == EVENT_REMOTE_MAP;
}

static bool complete(const trace *from, event_kind kind, direction way) {
    return collector_records(kind, way) && !from->spoilt[kind];
}

void trace_measure(const trace *from, bool managed, figures *into) {
    static const struct {
        figure which;
        event_kind kind;
        direction way;
    } sources[] = {
        {KERNEL_MS, EVENT_KERNEL, ELSEWHERE},
        {KERNELS, EVENT_KERNEL, ELSEWHERE},
        {COPIES, EVENT_COPY, ELSEWHERE},
        {H2D_BYTES, EVENT_COPY, TO_DEVICE},
        {D2H_BYTES, EVENT_COPY, TO_HOST},
        {GPU_FAULTS, EVENT_GPU_FAULT, ELSEWHERE},
        {CPU_FAULTS, EVENT_CPU_FAULT, ELSEWHERE},
        {EVICTED_BYTES, EVENT_MIGRATION, TO_HOST},
        {THRASHING_EVENTS, EVENT_THRASHING, ELSEWHERE},
        {THROTTLING_EVENTS, EVENT_THROTTLING, ELSEWHERE},
        {REMOTE_MAPS, EVENT_REMOTE_MAP, ELSEWHERE},
    };
    double sum[FIGURE_COUNT] = {0};
    for (size_t i = 0; i < from->events.count; i++) {
        tally(&from->events.at[i], sum);
    }
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        bool known = complete(from, sources[i].kind, sources[i].way);
        if (managed && sources[i].way != ELSEWHERE) {
            known = known && complete(from, EVENT_MIGRATION, sources[i].way);
        }
        into->of[sources[i].which] = known ? sum[sources[i].which] : (double)NAN;
    }
    bool whole = complete(from, EVENT_CALL, ELSEWHERE) && !isnan(into->of[KERNEL_MS]) &&
                 !isnan(into->of[H2D_BYTES]) && !isnan(into->of[D2H_BYTES]);
    time_parts parts = attribute_time(&from->events, from->start, from->end);
    for (size_t part = 0; part < PART_COUNT; part++) {
        into->of[FIRST_PART + part] = whole ? (double)parts.ns[part] / 1e6 : (double)NAN;
    }
    into->of[DATA_MS] = whole ? (double)parts.data_ns / 1e6 : (double)NAN;
    into->of[EXECUTION_MS] = whole ? (double)parts.execution_ns / 1e6 : (double)NAN;
    bool traced = collector_records(EVENT_CALL, ELSEWHERE);
    into->of[DROPPED_RECORDS] = traced ? (double)from->dropped : (double)NAN;
    into->of[INVALID_RECORDS] = traced ? (double)from->invalid : (double)NAN;
}
