#include "dense_kernels.h"
#include "matvec.cuh"
#include "strided.cuh"

/* A block makes DENSE_ROWS elements of y; matvec.cuh says how. */
template <bool Async>
__device__ void dense_rows(fl_work work, const dense_rows_args &args) {
    const uint64_t first = work.first + uint64_t{blockIdx.x} * DENSE_ROWS;
    const bool stores = threadIdx.x < DENSE_ROWS && first + threadIdx.x < work.end;
    float sum = stores && args.adds ? args.y[first + threadIdx.x] : 0;
    const uint32_t matrices = args.beta != 0 ? 2 : 1;
    FL_UNROLL_BY(1)
    for (uint32_t i = 0; i < matrices; i++) {
        if (i > 0) {
            __syncthreads(); /* the first matrix's totals have been read */
        }
        const float product = matvec_rows<Async, DENSE_ROWS>(
            work, {i == 0 ? args.a : args.b, args.x, args.item_step, first, work.end});
        sum = fmaf(i == 0 ? args.alpha : args.beta, product, sum);
    }
    if (stores) {
        args.y[first + threadIdx.x] = sum;
    }
}

/* At 64 registers, eight blocks of the usual size are resident. With seven, 8,192 rows leave a few
 * blocks to run alone at the end, which costs the plain kernel a tenth of its time. */
FL_KERNEL(dense_rows, DENSE_MAX_THREADS, 2);

/* A block sums one band of a strip that is a warp's float4s wide. Its warps take DENSE_ROWS rows
 * each in turn, and meet only at the end. No atomics are used, so the order of sums is fixed. */
template <bool Async>
__device__ void dense_columns(fl_work work, const dense_columns_args &args) {
    const uint32_t band = static_cast<uint32_t>(work.first) + blockIdx.y;
    const uint32_t end = min((band + 1) * args.band, args.rows);
    const uint32_t top = band * args.band + threadIdx.x / FL_WARP * DENSE_ROWS;
    const uint32_t leap = blockDim.x / FL_WARP * DENSE_ROWS;
    const uint32_t steps = top < end ? (end - top + leap - 1) / leap : 0;
    const uint32_t quad = blockIdx.x * FL_WARP + threadIdx.x % FL_WARP;
    const auto *column = reinterpret_cast<const float4 *>(args.a) + min(quad, args.quads - 1);
    float4 *staged = fl_shared<float4>() + threadIdx.x;

    /* Past the band's end the last row repeats, with a weight of zero. */
    auto tiles = fl_start_pipeline<Async>(work, steps, [&](uint64_t step, uint32_t stage) {
        FL_UNROLL
        for (uint32_t i = 0; i < DENSE_ROWS; i++) {
            const uint64_t row = min(top + static_cast<uint32_t>(step) * leap + i, end - 1);
            const uint32_t to = (stage * DENSE_ROWS + i) * blockDim.x;
            fl_stage<Async>(&staged[to], &column[row * args.quads]);
        }
    });
    float4 sum = {};
    for (uint32_t step = 0; step < steps; step++) {
        float weights[DENSE_ROWS];
        FL_UNROLL
        for (uint32_t i = 0; i < DENSE_ROWS; i++) {
            const uint32_t row = top + step * leap + i;
            weights[i] = row < end ? 1 : 0;
            if (row < end && args.weighted) {
                weights[i] = __ldg(&args.x[row]);
            }
        }
        const uint32_t stage = tiles.next();
        FL_UNROLL
        for (uint32_t i = 0; i < DENSE_ROWS; i++) {
            const uint32_t at = (stage * DENSE_ROWS + i) * blockDim.x;
            sum = fl_multiply_add(weights[i], staged[at], sum);
        }
    }

    *staged = sum;
    __syncthreads();
    if (threadIdx.x < FL_WARP && quad < args.quads) {
        for (uint32_t other = FL_WARP; other < blockDim.x; other += FL_WARP) {
            sum = fl_add(sum, staged[other]);
        }
        float4 *to = reinterpret_cast<float4 *>(args.sums) + uint64_t{band} * args.quads + quad;
        *to = fl_multiply_add(args.alpha, sum, args.adds ? *to : float4{});
    }
}

FL_KERNEL(dense_columns, DENSE_MAX_THREADS, 2);

/* A thread makes one element of y. */
template <bool Async>
__device__ void dense_strided(fl_work work, const dense_strided_args &args) {
    const uint64_t item = work.first + uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (item >= work.end) {
        return;
    }
    const float *a = args.a + item * args.item_step;
    const float *b = args.beta != 0 ? args.b + item * args.item_step : a;
    float of_a = 0;
    float of_b = 0;
    strided_walk<Async>(work, strided_lines{a, b, args.stride, args.length},
                        [&](uint32_t k, float in_a, float in_b) {
                            const float x = args.x ? __ldg(&args.x[k]) : 1;
                            of_a = fmaf(in_a, x, of_a);
                            of_b = fmaf(in_b, x, of_b);
                        });
    args.y[item] = fmaf(args.beta, of_b, fmaf(args.alpha, of_a, args.adds ? args.y[item] : 0));
}

FL_KERNEL(dense_strided, DENSE_MAX_THREADS);
