/* What lud's host code and kernels share. */
#ifndef LUD_H
#define LUD_H

#include "common/kernel.h"

enum {
    LUD_TILE = 128,
    LUD_TILE_CELLS = LUD_TILE * LUD_TILE,
    LUD_THREADS = 256,
    LUD_SLAB = 16, /* rows or columns of a tile that are staged together */
    LUD_SLAB_CELLS = LUD_SLAB * LUD_TILE,
};

/* All three kernels work on the part of the matrix from element (corner, corner) on. */
typedef struct {
    float *matrix;
    uint64_t order, corner;
} lud_diagonal_args;

/* `packed` holds the solved tiles again, each in one piece: U's first, L's first transposed, U's
 * second, and so on. */
typedef struct {
    float *matrix, *packed;
    uint64_t order, corner;
} lud_panels_args;

typedef struct {
    float *matrix;
    const float *packed;
    uint64_t order, corner;
} lud_update_args;

FL_DECLARE_KERNEL(lud_diagonal);
FL_DECLARE_KERNEL(lud_panels);
FL_DECLARE_KERNEL(lud_update);

#endif
