/* A strip of B is copied to consecutive addresses and stays in cache while the rows go by, six at a
 * time, with their sums in vector registers. */
#include "product.h"

#include "common/base.h"
#include "common/interval.h"
#include "common/parallel.h"

#include <math.h>
#include <string.h>

enum { ROWS = PRODUCT_CPU_ROWS, STRIP = 16 };

static inline void multiply_patch(const product_args *args, const float *strip, interval rows,
                                  interval columns) {
    const float *a[ROWS];
    float sums[ROWS][STRIP] = {{0}};
    for (uint64_t i = 0; i < ROWS; i++) {
        a[i] = args->a + lesser(rows.first + i, rows.end - 1) * args->a_pitch;
    }
    for (uint64_t k = 0; k < args->depth; k++) {
#pragma GCC unroll 6
        for (uint64_t i = 0; i < ROWS; i++) {
#pragma GCC unroll 2 /* unrolled whole, it is no longer a loop for the vectoriser */
            for (uint64_t j = 0; j < STRIP; j++) {
                sums[i][j] = fmaf(a[i][k], strip[k * STRIP + j], sums[i][j]);
            }
        }
    }
    for (uint64_t i = 0; i < interval_length(rows); i++) {
        float *c = args->c + (rows.first + i) * args->pitch + columns.first;
        for (uint64_t j = 0; j < interval_length(columns); j++) {
            float scaled = args->alpha * sums[i][j];
            c[j] = args->beta != 0 ? fmaf(args->beta, c[j], scaled) : scaled;
        }
    }
}

FL_VECTORISED void product_on_cpu(fl_work work, const void *arguments) {
    static _Thread_local LIST(float) strip;
    const product_args *args = arguments;
    strip.at = grow(strip.at, &strip.capacity, (size_t)args->depth * STRIP, sizeof(float));
    for (uint64_t column = 0; column < args->pitch; column += STRIP) {
        interval columns = {column, lesser(column + STRIP, args->pitch)};
        for (uint64_t k = 0; k < args->depth; k++) {
            for (uint64_t j = 0; j < STRIP; j += 4) {
                memcpy(&strip.at[k * STRIP + j],
                       &args->b[k * args->pitch + lesser(column + j, columns.end - 4)],
                       4 * sizeof(float));
            }
        }
        for (uint64_t row = work.first; row < work.end; row += ROWS) {
            multiply_patch(args, strip.at, (interval){row, lesser(row + ROWS, work.end)}, columns);
        }
    }
}
