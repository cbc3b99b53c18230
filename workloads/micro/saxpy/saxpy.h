/* What saxpy's host code and kernel share. */
#ifndef SAXPY_H
#define SAXPY_H

#include "workloads/shared/streaming/streaming.h"

typedef struct {
    const float *x;
    float *y;
    stream_tiling tiling;
    float a;
} saxpy_args;

FL_DECLARE_KERNEL(saxpy);

void saxpy_on_cpu(fl_work work, const void *arguments);

#endif
