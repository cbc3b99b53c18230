/* What srad's host code and kernel share, which includes the arithmetic of one pixel. In it no
 * product is added except by fmaf(), so every compiler and processor gives the same bits. */
#ifndef SRAD_H
#define SRAD_H

#include "workloads/shared/stencil/layout.h"

#include <math.h>
#include <string.h>

enum { SRAD_TILE_ROWS = 8, SRAD_BELOW = 2 };
enum { SRAD_FLOPS = 32 }; /* a pixel, counting its division as one */

typedef struct {
    uint32_t top, left, rows, columns;
} srad_region;

/* With v the square of the speckle scale: v (1 + v), v squared, and a quarter of lambda. */
typedef struct {
    float gain, base, rate;
} srad_scale;

typedef struct {
    const float *before;
    float *after, *sample; /* the region's pixels, row after row */
    stencil_grid grid;
    srad_region region;
    srad_scale scale;
} srad_args;

/* A pixel, and the rises across its four sides, going south and going east. */
typedef struct {
    float value, north, south, west, east;
} srad_pixel;

FL_INLINE srad_pixel srad_pixel_of(float value, float north, float south, float west, float east) {
    srad_pixel pixel = {value, value - north, south - value, value - west, east - value};
    return pixel;
}

/* Of a positive number, to within an epsilon. An exact division would cost the kernel a branch,
 * and the host cannot reproduce the GPU's approximate one. Negating the exponent by subtraction
 * comes within 5.1%; one step cubes that error, and the next squares it. */
FL_INLINE float srad_reciprocal(float x) {
    const uint32_t mirror = 0x7EF311C7;
    uint32_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    bits = mirror - bits;
    float guess = 0;
    memcpy(&guess, &bits, sizeof guess);
    float error = fmaf(-x, guess, 1);
    guess = fmaf(guess, fmaf(error, error, error), guess);
    return fmaf(guess, fmaf(-x, guess, 1), guess);
}

/* The diffusion coefficient, with the definition's fractions brought over one denominator. */
FL_INLINE float srad_coefficient(srad_scale scale, srad_pixel p) {
    float laplacian = (p.south - p.north) + (p.east - p.west);
    float squares =
        fmaf(p.north, p.north, fmaf(p.south, p.south, fmaf(p.west, p.west, p.east * p.east)));
    float spread = fmaf(-laplacian, laplacian, 8 * squares);
    float around = fmaf(4, p.value, laplacian);
    float level = around * around;
    float coefficient = scale.gain * level * srad_reciprocal(fmaf(scale.base, level, spread));
    return coefficient < 1 ? coefficient : 1;
}

/* The pixel after a step, given its coefficient and those of the pixels south and east of it. */
FL_INLINE float srad_diffused(srad_scale scale, srad_pixel p, float own, float south, float east) {
    float inflow = fmaf(south, p.south, fmaf(east, p.east, -own * (p.north + p.west)));
    return fmaf(scale.rate, inflow, p.value);
}

FL_DECLARE_KERNEL(srad);

#endif
