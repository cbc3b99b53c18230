/* What saxpy's host code and kernel share. */
#ifndef SAXPY_H
#define SAXPY_H

#include "common/kernel.h"

enum {
    SAXPY_THREADS = 256,
    SAXPY_TILE = SAXPY_THREADS * 4, /* floats: one float4 a thread */
    SAXPY_TILES_PER_BLOCK = 4,
};

typedef struct {
    const float *x;
    float *y;
    float a;
} saxpy_args;

FL_DECLARE_KERNEL(saxpy);

#endif
