/* A stored trace, reduced to what the figures draw. */
#ifndef FAULTLINE_SPANS_H
#define FAULTLINE_SPANS_H

#include "common/base.h"
#include "report/meaning.h"

#include <jansson.h>

typedef enum {
    LANE_HOST,
    LANE_CALLS,
    LANE_TO_DEVICE,
    LANE_KERNELS,
    LANE_CPU_WORK,
    LANE_TO_HOST,
    LANE_GPU_FAULTS,
    LANE_CPU_FAULTS,
    LANE_THRASHING,
    LANE_COUNT
} lane;

typedef struct {
    double start, end; /* milliseconds */
    meaning means;
    int32_t buffer;      /* of a fault or migration, among those named; otherwise -1 */
    float offset, bytes; /* precise enough to draw */
} span;

typedef LIST(span) span_list;

typedef struct {
    span_list lanes[LANE_COUNT];
    double end;
} trace_spans;

/* `buffers` are the row's lines of buffers.csv. */
trace_spans spans_read(const char *path, const json_t *buffers);
void spans_free(trace_spans *spans);

#endif
