/* What saxpy's host code and kernel share. */
#ifndef SAXPY_H
#define SAXPY_H

#include "common/kernel.h"

enum { SAXPY_MOST_THREADS = 1024 };

typedef struct {
    const float *x;
    float *y;
    uint64_t tiles_a_block;
    float a;
    uint32_t tile; /* floats; a multiple of 4 */
} saxpy_args;

FL_DECLARE_KERNEL(saxpy);

#endif
