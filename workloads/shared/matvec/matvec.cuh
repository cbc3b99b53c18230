/* A block multiplies a few rows of a row-major matrix by a vector.
 *
 * Its threads lie side by side along the rows. At each step a thread stages one float4 of every
 * row, so it has several loads in flight, fetches each piece of the vector once for all the rows,
 * and needs no barrier until the sums meet. The vector is read in place: every block wants the
 * same one, so it stays in cache. */
#ifndef MATVEC_CUH
#define MATVEC_CUH

#include "common/kernel.cuh"

#include <math.h>

struct matvec_operands {
    const float *matrix, *vector;
    uint32_t columns;        /* a multiple of 4 */
    uint64_t first, end;     /* the block's first row, and the end of the launch's rows */
    const float *gains = {}; /* these two are for a vector that is to be normalised */
    float epsilon = {};
};

__device__ __forceinline__ float matvec_add_dot(float sum, float4 a, float4 b) {
    return fmaf(a.w, b.w, fmaf(a.z, b.z, fmaf(a.y, b.y, fmaf(a.x, b.x, sum))));
}

/* Thread i below Count gets the block's total of sums[i]. */
template <uint32_t Count>
__device__ __forceinline__ float matvec_totals(const float (&sums)[Count]) {
    __shared__ float by_warp[FL_WARP][Count];
    FL_UNROLL
    for (uint32_t i = 0; i < Count; i++) {
        const float sum = fl_warp_sum(sums[i]);
        if (threadIdx.x % FL_WARP == 0) {
            by_warp[threadIdx.x / FL_WARP][i] = sum;
        }
    }
    __syncthreads();
    float total = 0;
    for (uint32_t warp = 0; threadIdx.x < Count && warp < blockDim.x / FL_WARP; warp++) {
        total += by_warp[warp][threadIdx.x];
    }
    return total;
}

/* Thread r below Rows gets the product of row `first` + r. With Normalised, the vector is first
 * divided by its root mean square and multiplied by the gains. That divisor is a scalar, so it can
 * be found during the same pass, and applied at the end. */
template <bool Async, uint32_t Rows, bool Normalised = false>
__device__ __forceinline__ float matvec_rows(fl_work work, const matvec_operands &of) {
    const uint32_t quads = of.columns / 4;
    const uint32_t steps = (quads + blockDim.x - 1 - threadIdx.x) / blockDim.x;
    const auto last = static_cast<uint32_t>(min(of.end - of.first, uint64_t{Rows})) - 1;
    const auto *matrix = reinterpret_cast<const float4 *>(of.matrix) + of.first * quads;
    float4 *staged = fl_shared<float4>() + threadIdx.x;

    auto tiles = fl_start_pipeline<Async>(work, steps, [&](uint64_t step, uint32_t stage) {
        const uint32_t quad = static_cast<uint32_t>(step) * blockDim.x + threadIdx.x;
        FL_UNROLL
        for (uint32_t row = 0; row < Rows; row++) {
            /* Repeating the last row, in place of a branch, lets the loads issue together. */
            const uint32_t from = min(row, last) * quads + quad;
            const uint32_t to = (stage * Rows + row) * blockDim.x;
            fl_stage<Async>(&staged[to], &matrix[from]);
        }
    });

    float sums[Rows + (Normalised ? 1 : 0)] = {}; /* the extra one is of the vector's squares */
    for (uint32_t quad = threadIdx.x; quad < quads; quad += blockDim.x) {
        float4 x = __ldg(reinterpret_cast<const float4 *>(of.vector) + quad);
        [[maybe_unused]] const float4 gain =
            Normalised ? __ldg(reinterpret_cast<const float4 *>(of.gains) + quad) : float4{};
        const uint32_t stage = tiles.next();
        if constexpr (Normalised) {
            sums[Rows] = matvec_add_dot(sums[Rows], x, x);
            x = make_float4(x.x * gain.x, x.y * gain.y, x.z * gain.z, x.w * gain.w);
        }
        FL_UNROLL
        for (uint32_t row = 0; row < Rows; row++) {
            const uint32_t at = (stage * Rows + row) * blockDim.x;
            sums[row] = matvec_add_dot(sums[row], staged[at], x);
        }
    }

    float total = matvec_totals(sums);
    if constexpr (Normalised) {
        if (threadIdx.x < FL_WARP) {
            const float squares = __shfl_sync(~0U, total, Rows);
            total *= __frsqrt_rn(squares / static_cast<float>(of.columns) + of.epsilon);
        }
    }
    return total;
}

#endif
