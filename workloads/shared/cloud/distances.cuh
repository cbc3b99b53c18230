/* Staging rows of coordinates, and squared distances between them. Each lane keeps the distances
 * from two points to a whole group in registers, so ten loads feed 64 operations. */
#ifndef CLOUD_DISTANCES_CUH
#define CLOUD_DISTANCES_CUH

#include "common/kernel.cuh"
#include "tiling.h"

constexpr uint32_t CLOUD_PAIRS = CLOUD_SLAB / 2; /* the double2s of a staged row */
constexpr uint32_t CLOUD_OWN = CLOUD_TILE / FL_WARP;

/* Permuting each row's pairs lets lanes read one pair of different rows without bank conflicts. */
__device__ __forceinline__ uint32_t cloud_place(uint32_t row, uint32_t pair) {
    return row * CLOUD_PAIRS + (pair ^ row % CLOUD_PAIRS);
}

/* The pairs in the slab that starts at dimension `slab`. */
__device__ __forceinline__ uint32_t cloud_pairs(uint32_t pitch, uint32_t slab) {
    return min((pitch - slab) / 2, CLOUD_PAIRS);
}

/* `Threads` threads stage one slab of the `Rows` rows from `first` on. Past the edges they repeat
 * the last row or pair, so that no branch keeps the loads from being issued together. */
template <bool Async, uint32_t Rows, uint32_t Threads>
__device__ __forceinline__ void cloud_stage(double2 *staged, const double *rows, uint32_t pitch,
                                            uint64_t first, uint64_t end, uint32_t slab) {
    const uint32_t thread = threadIdx.x % Threads;
    const uint32_t pair = thread % CLOUD_PAIRS;
    const auto last = static_cast<uint32_t>(min(end - first, uint64_t{Rows}) - 1);
    const auto *column = reinterpret_cast<const double2 *>(rows + first * pitch + slab) +
                         min(pair, cloud_pairs(pitch, slab) - 1);
    FL_UNROLL
    for (uint32_t pass = 0; pass < Rows * CLOUD_PAIRS / Threads; pass++) {
        const uint32_t row = (pass * Threads + thread) / CLOUD_PAIRS;
        const uint32_t offset = min(row, last) * (pitch / 2);
        fl_stage<Async>(&staged[cloud_place(row, pair)], &column[offset]);
    }
}

/* Adds a slab's terms. A lane's point `own` is row own * FL_WARP + lane of the tile. */
__device__ __forceinline__ void cloud_measure(const double2 *tile, const double2 *group,
                                              uint32_t pairs,
                                              double (&squared)[CLOUD_OWN][CLOUD_GROUP]) {
    for (uint32_t pair = 0; pair < pairs; pair++) {
        double2 points[CLOUD_OWN];
        FL_UNROLL
        for (uint32_t own = 0; own < CLOUD_OWN; own++) {
            points[own] = tile[cloud_place(own * FL_WARP + threadIdx.x % FL_WARP, pair)];
        }
        FL_UNROLL
        for (uint32_t member = 0; member < CLOUD_GROUP; member++) {
            const double2 other = group[cloud_place(member, pair)];
            FL_UNROLL
            for (uint32_t own = 0; own < CLOUD_OWN; own++) {
                const double x = points[own].x - other.x;
                const double y = points[own].y - other.y;
                squared[own][member] = fma(y, y, fma(x, x, squared[own][member]));
            }
        }
    }
}

#endif
