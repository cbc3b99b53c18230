/* In every kernel a block of 16 x 16 threads holds one 128 x 128 tile in registers, 8 x 8 elements
 * to a thread, and subtracts one outer product from it for each pivot.
 *
 * The diagonal and the panels deal out rows and columns cyclically. Every thread then stays busy as
 * the tile shrinks, and after each 16 pivots a whole row of registers drops out of the loop. */
#include "common/kernel.cuh"
#include "lud.h"
#include "workloads/shared/tile_feed.cuh"

constexpr uint32_t SIDE = LUD_SLAB;        /* threads along a tile's edge */
constexpr uint32_t HELD = LUD_TILE / SIDE; /* elements that a thread holds along it */
constexpr uint32_t QUAD = 4;
static_assert(SIDE * SIDE == LUD_THREADS, "a square of threads");

using held_tile = float[HELD][HELD];

/* Stages LUD_SLAB_CELLS floats, from rows of `width` that lie `pitch` apart. */
template <bool Async>
__device__ __forceinline__ void stage_slab(float *slab, const float *from, uint32_t width,
                                           uint64_t pitch) {
    FL_UNROLL
    for (uint32_t first = 0; first < LUD_SLAB_CELLS; first += LUD_THREADS * QUAD) {
        const uint32_t i = first + threadIdx.x * QUAD;
        fl_stage<Async>(reinterpret_cast<float4 *>(slab + i),
                        reinterpret_cast<const float4 *>(from + i / width * pitch + i % width));
    }
}

__device__ __forceinline__ float *slab_at(uint32_t index) {
    return fl_shared<float>() + size_t{index} * LUD_SLAB_CELLS;
}

template <typename Visit>
__device__ __forceinline__ void for_held(uint32_t first, Visit visit) {
    FL_UNROLL
    for (uint32_t i = 0; i < HELD; i++) {
        if (i >= first) {
            visit(i);
        }
    }
}

__device__ __forceinline__ void subtract_multiple(float (&row)[HELD], float factor,
                                                  const float (&other)[HELD], uint32_t first = 0) {
    for_held(first, [&](uint32_t j) { row[j] = fmaf(-factor, other[j], row[j]); });
}

/* ---- the diagonal tile: Gaussian elimination ---- */

/* Eliminates with pivot phase * SIDE + k. Pivots take turns with two copies of the shared row and
 * column, which saves a second barrier. */
__device__ __forceinline__ void eliminate(held_tile &held, uint32_t phase, uint32_t k) {
    __shared__ float rows[2][HELD][SIDE];
    __shared__ float columns[2][HELD][SIDE];
    auto &row = rows[k % 2];
    auto &column = columns[k % 2];
    const uint32_t x = threadIdx.x % SIDE;
    const uint32_t y = threadIdx.x / SIDE;
    if (y == k) {
        for_held(phase, [&](uint32_t j) { row[j][x] = held[phase][j]; });
    }
    if (x == k) {
        for_held(phase, [&](uint32_t i) { column[i][y] = held[i][phase]; });
    }
    __syncthreads();

    const float reciprocal = 1 / row[phase][k];
    float upper[HELD] = {};
    for_held(phase, [&](uint32_t j) { upper[j] = j > phase || x > k ? row[j][x] : 0; });
    for_held(phase, [&](uint32_t i) {
        const bool below = i > phase || y > k;
        const float lower = below ? column[i][y] * reciprocal : 0;
        subtract_multiple(held[i], lower, upper, phase);
        held[i][phase] = below && x == k ? lower : held[i][phase];
    });
}

template <bool Async>
__device__ void lud_diagonal(fl_work work, const lud_diagonal_args &args) {
    float *tile = args.matrix + args.corner * (args.order + 1);
    const uint32_t x = threadIdx.x % SIDE;
    const uint32_t y = threadIdx.x / SIDE;
    auto slabs = fl_start_pipeline<Async>(work, HELD, [&](uint64_t step, uint32_t stage) {
        stage_slab<Async>(slab_at(stage), tile + step * SIDE * args.order, LUD_TILE, args.order);
    });

    held_tile held;
    for_held(0, [&](uint32_t i) {
        const float *slab = slab_at(slabs.next_for_block());
        for_held(0, [&](uint32_t j) { held[i][j] = slab[y * LUD_TILE + j * SIDE + x]; });
    });
    for_held(0, [&](uint32_t phase) {
        for (uint32_t k = 0; k < SIDE; k++) {
            eliminate(held, phase, k);
        }
        float *row = tile + (phase * SIDE + y) * args.order;
        for_held(0, [&](uint32_t j) { row[j * SIDE + x] = held[phase][j]; });
    });
}

FL_KERNEL(lud_diagonal, LUD_THREADS);

/* ---- the panels: forward substitution ---- */

/* Finishes row phase * SIDE + k, and takes it out of the rows below. The thread is at (x, y). */
template <bool Transposed>
__device__ __forceinline__ void substitute(held_tile &held, uint32_t phase, uint32_t k, uint32_t x,
                                           uint32_t y, const float *slab, float *packed) {
    __shared__ float solved_rows[2][LUD_TILE];
    float *solved = solved_rows[k % 2];
    if (y == k) {
        for_held(0, [&](uint32_t j) { solved[j * SIDE + x] = held[phase][j]; });
    }
    __syncthreads();

    auto factor = [&](uint32_t i) {
        return slab[Transposed ? k * LUD_TILE + i : i * LUD_SLAB + k];
    };
    const uint32_t pivot = phase * SIDE + k;
    const float scale = Transposed ? 1 / factor(pivot) : 1;
    if (threadIdx.x < LUD_TILE) {
        packed[pivot * LUD_TILE + threadIdx.x] = solved[threadIdx.x] * scale;
    }
    float row[HELD];
    for_held(0, [&](uint32_t j) {
        row[j] = solved[j * SIDE + x] * scale;
        held[phase][j] = y == k ? row[j] : held[phase][j];
    });
    for_held(phase, [&](uint32_t i) {
        subtract_multiple(held[i], i > phase || y > k ? factor(i * SIDE + y) : 0, row);
    });
}

/* A tile of U solves L X = A, with the diagonal tile's L. A tile of L solves X U = A, which is the
 * same problem transposed, but for a division by each pivot. */
template <bool Async, bool Transposed>
__device__ __forceinline__ void solve_tile(fl_work work, const lud_panels_args &args) {
    const uint32_t x = Transposed ? threadIdx.x / SIDE : threadIdx.x % SIDE;
    const uint32_t y = Transposed ? threadIdx.x % SIDE : threadIdx.x / SIDE;
    const uint64_t down = Transposed ? 1 : args.order;
    const uint64_t across = Transposed ? args.order : 1;
    float *diagonal = args.matrix + args.corner * (args.order + 1);
    float *mine = diagonal + y * down + ((blockIdx.x / 2 + 1) * LUD_TILE + x) * across;
    float *packed = args.packed + uint64_t{blockIdx.x} * LUD_TILE_CELLS;
    auto slabs = fl_start_pipeline<Async>(work, HELD, [&](uint64_t step, uint32_t stage) {
        stage_slab<Async>(slab_at(stage), diagonal + step * SIDE * across,
                          Transposed ? LUD_TILE : LUD_SLAB, args.order);
    });

    held_tile held;
    for_held(0, [&](uint32_t i) {
        for_held(0, [&](uint32_t j) { held[i][j] = mine[(i * down + j * across) * SIDE]; });
    });
    for_held(0, [&](uint32_t phase) {
        const float *slab = slab_at(slabs.next());
        for (uint32_t k = 0; k < SIDE; k++) {
            substitute<Transposed>(held, phase, k, x, y, slab, packed);
        }
        for_held(0, [&](uint32_t j) { mine[(phase * down + j * across) * SIDE] = held[phase][j]; });
        __syncthreads();
    });
}

template <bool Async>
__device__ void lud_panels(fl_work work, const lud_panels_args &args) {
    if (blockIdx.x % 2 == 0) {
        solve_tile<Async, false>(work, args);
    } else {
        solve_tile<Async, true>(work, args);
    }
}

FL_KERNEL(lud_panels, LUD_THREADS, 2);

/* ---- the trailing update: a matrix product ---- */

/* Here a thread's eight rows or columns are two runs of four, half a tile apart, so that a warp's
 * 16-byte accesses are contiguous. */
constexpr uint32_t HALF = LUD_TILE / 2;

__device__ __forceinline__ void load_runs(float (&to)[HELD], const float *from) {
    FL_UNROLL
    for (size_t run = 0; run < 2; run++) {
        const float4 four = *reinterpret_cast<const float4 *>(from + run * HALF);
        to[run * QUAD] = four.x;
        to[run * QUAD + 1] = four.y;
        to[run * QUAD + 2] = four.z;
        to[run * QUAD + 3] = four.w;
    }
}

__device__ __forceinline__ void store_runs(float *to, const float (&from)[HELD]) {
    *reinterpret_cast<float4 *>(to) = make_float4(from[0], from[1], from[2], from[3]);
    *reinterpret_cast<float4 *>(to + HALF) = make_float4(from[4], from[5], from[6], from[7]);
}

template <bool Async>
__device__ void lud_update(fl_work work, const lud_update_args &args) {
    /* A warp is 8 threads wide and 4 high, so each of its shared loads spans at most 128 bytes. */
    constexpr uint32_t WIDE = 8;
    const uint32_t warp = threadIdx.x / FL_WARP;
    const uint32_t x = (warp % 2 * WIDE + threadIdx.x % WIDE) * QUAD;
    const uint32_t y = (warp / 2 * (FL_WARP / WIDE) + threadIdx.x % FL_WARP / WIDE) * QUAD;
    constexpr uint32_t TILE_QUADS = LUD_TILE_CELLS / QUAD;
    constexpr uint32_t OWN = LUD_SLAB_CELLS / QUAD / LUD_THREADS; /* a thread's quads of a slab */
    const auto *packed = reinterpret_cast<const float4 *>(args.packed) + threadIdx.x;
    const float4 *upper = packed + uint64_t{blockIdx.x} * 2 * TILE_QUADS;
    const float4 *lower = packed + (uint64_t{blockIdx.y} * 2 + 1) * TILE_QUADS;
    auto slabs = start_tile_feed<Async, 2 * OWN, LUD_THREADS>(
        work, HELD, [&](uint32_t step, quad_source *sources) {
            FL_UNROLL
            for (uint32_t i = 0; i < 2 * OWN; i++) {
                sources[i] = {i < OWN ? lower : upper, (step * OWN + i % OWN) * LUD_THREADS, true};
            }
        });

    auto row_at = [&](uint32_t i) {
        const uint32_t row = (blockIdx.y + 1) * LUD_TILE + i / QUAD * HALF + i % QUAD + y;
        const uint32_t column = (blockIdx.x + 1) * LUD_TILE + x;
        return args.matrix + (args.corner + row) * args.order + args.corner + column;
    };
    held_tile held;
    for_held(0, [&](uint32_t i) { load_runs(held[i], row_at(i)); });
    for (uint32_t step = 0; step < HELD; step++) {
        const float *slab = slab_at(2 * slabs.next_for_block());
        FL_UNROLL
        for (size_t k = 0; k < LUD_SLAB; k++) {
            float column[HELD];
            float row[HELD];
            load_runs(column, slab + k * LUD_TILE + y);
            load_runs(row, slab + LUD_SLAB_CELLS + k * LUD_TILE + x);
            for_held(0, [&](uint32_t i) { subtract_multiple(held[i], column[i], row); });
        }
    }
    for_held(0, [&](uint32_t i) { store_runs(row_at(i), held[i]); });
}

FL_KERNEL(lud_update, LUD_THREADS, 2);
