/* What 2DCONV's host code and kernel share. */
#ifndef CONV2D_H
#define CONV2D_H

#include "workloads/shared/stencil/layout.h"

enum { CONV2D_TAPS = 9, CONV2D_TILE_ROWS = 8 };

typedef struct {
    float at[3][3]; /* by row and column */
} conv2d_weights;

typedef struct {
    const float *in;
    float *out;
    stencil_grid grid;
    conv2d_weights weights;
} conv2d_args;

FL_DECLARE_KERNEL(conv2d);

#endif
