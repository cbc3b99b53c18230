/* The buffers, input and check of a 3x3 or 3x3x3 convolution. */
#ifndef STENCIL_CONVOLUTION_H
#define STENCIL_CONVOLUTION_H

#include "stencil.h"

typedef struct {
    stencil_grid grid;
    uint32_t taps; /* 9 or 27 */
    fl_buffer *in, *out;
    float *reference;
} convolution;

convolution convolution_plan(fl_job *job, stencil_grid grid, uint32_t taps);

/* Taps are numbered by plane, then row, then column. Weights rise with that number and sum to 1. */
void convolution_weights(const convolution *c, float *weights);

void convolution_prepare(fl_job *job, const convolution *c);
void convolution_check(fl_job *job, const convolution *c);
void convolution_report(fl_job *job, const convolution *c);

#endif
