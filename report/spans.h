/* A stored trace, reduced to what the figures draw. */
#ifndef FAULTLINE_SPANS_H
#define FAULTLINE_SPANS_H

#include "common/base.h"
#include "report/meaning.h"

typedef enum {
    LANE_HOST,
    LANE_CALLS,
    LANE_TO_DEVICE,
    LANE_KERNELS,
    LANE_TO_HOST,
    LANE_GPU_FAULTS,
    LANE_CPU_FAULTS,
    LANE_THRASHING,
    LANE_COUNT
} lane;

typedef struct {
    double start, end; /* milliseconds */
    meaning means;
} span;

typedef LIST(span) span_list;

typedef struct {
    span_list lanes[LANE_COUNT];
    double end;
} trace_spans;

trace_spans spans_read(const char *path);
void spans_free(trace_spans *spans);

#endif
