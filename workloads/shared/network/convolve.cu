/* Convolution as an implicit matrix product: a row for each output pixel, a column for each filter.
 * The rows are never stored: they are gathered from the input as they are staged. A block makes a
 * tile of 128 pixels by 64 filters (or 32), a thread keeps 8 by 8 (or 4) of it in registers, and
 * the bias, shortcut and activation are applied on the way out.
 *
 * Late layers have too few tiles to fill a GPU, so gridDim.z cuts their sums into parts. The last
 * part of a tile to finish adds them all, in a fixed order. */
#include "convolve.cuh"
#include "workloads/shared/last_block.cuh"
#include "workloads/shared/tile_feed.cuh"

namespace {

constexpr uint32_t STEP = NETWORK_STEP_QUADS;
constexpr uint32_t ACROSS = NETWORK_NARROW_QUADS, DOWN = NETWORK_THREADS / ACROSS; /* threads */
constexpr uint32_t ROWS = NETWORK_TILE_PIXELS / DOWN; /* a thread's, DOWN apart */
constexpr uint32_t PIXEL_QUADS = NETWORK_TILE_PIXELS * STEP;
constexpr uint32_t GATHERED = PIXEL_QUADS / NETWORK_THREADS; /* by a thread in a step */

/* Where a thread's sums lie. Rows count from the group's first pixel, and columns are quads. */
struct place {
    uint64_t first_image;
    uint32_t rows, tile_row, tile_column, down, across;
};

/* Neighbouring lanes share their weights and lanes two apart their pixels, which lets shared memory
 * serve half a warp's 16-byte loads at once. */
template <uint32_t Columns>
__device__ __forceinline__ place locate(fl_work work, const network_convolve_args &args) {
    const uint32_t column_tiles = (args.out.quads + Columns * ACROSS - 1) / (Columns * ACROSS);
    const uint64_t first = work.first + uint64_t{blockIdx.y} * args.group;
    const uint64_t left = work.end - first;
    const uint32_t images = left < args.group ? static_cast<uint32_t>(left) : args.group;
    return {first,
            images * args.out.side * args.out.side,
            blockIdx.x / column_tiles * NETWORK_TILE_PIXELS,
            blockIdx.x % column_tiles * Columns * ACROSS,
            threadIdx.x / (2 * ACROSS) * 2 + threadIdx.x % 2,
            threadIdx.x / 2 % ACROSS};
}

/* The input's quad for this thread in each of its patches. */
__device__ __forceinline__ void find_pixels(const network_convolve_args &args, const float4 *input,
                                            const patch (&patches)[GATHERED], uint32_t step,
                                            quad_source *sources) {
    const patch term = term_in_window(args, step * STEP + threadIdx.x % STEP);
    FL_UNROLL
    for (uint32_t i = 0; i < GATHERED; i++) {
        sources[i] = {input, patches[i].corner + term.corner, covers(patches[i], term)};
    }
}

template <uint32_t Columns>
__device__ __forceinline__ void find_weights(const network_convolve_args &args, const place &at,
                                             uint32_t step, quad_source *sources) {
    constexpr uint32_t WIDTH = Columns * ACROSS;
    const auto *weights = static_cast<const float4 *>(args.weights);
    const uint32_t terms = network_depth(args.in, args.window) * NETWORK_QUAD;
    const uint32_t column = at.tile_column + threadIdx.x % WIDTH;
    FL_UNROLL
    for (uint32_t i = 0; i < Columns; i++) {
        const uint32_t term =
            step * STEP * NETWORK_QUAD + i * (NETWORK_THREADS / WIDTH) + threadIdx.x / WIDTH;
        sources[i] = {weights, term * args.out.quads + column,
                      term < terms && column < args.out.quads};
    }
}

template <uint32_t Columns>
__device__ __forceinline__ void accumulate(const float4 *pixels, const float4 *weights,
                                           float4 (&sums)[ROWS * Columns]) {
    FL_UNROLL
    for (uint32_t quad = 0; quad < STEP; quad++) {
        float4 values[ROWS];
        FL_UNROLL
        for (uint32_t row = 0; row < ROWS; row++) {
            values[row] = pixels[row * DOWN * STEP + quad];
        }
        FL_UNROLL
        for (uint32_t k = 0; k < NETWORK_QUAD * Columns; k++) {
            const float4 weight = weights[size_t{quad * NETWORK_QUAD * Columns + k} * ACROSS];
            FL_UNROLL
            for (uint32_t row = 0; row < ROWS; row++) {
                const float terms[] = {values[row].x, values[row].y, values[row].z, values[row].w};
                float4 &sum = sums[k % Columns * ROWS + row];
                sum = fl_multiply_add(terms[k / Columns], weight, sum);
            }
        }
    }
}

/* True in the block that finishes last, whose sums are then whole. */
template <uint32_t Count>
__device__ __forceinline__ bool add_parts(const network_convolve_args &args,
                                          float4 (&sums)[Count]) {
    bool &is_last = *fl_shared<bool>(); /* the stages are idle after the next barrier */
    const uint32_t tile = blockIdx.y * gridDim.x + blockIdx.x;
    float4 *parts = reinterpret_cast<float4 *>(args.partial_sums) +
                    uint64_t{tile} * gridDim.z * Count * NETWORK_THREADS + threadIdx.x;
    FL_UNROLL
    for (uint32_t i = 0; i < Count; i++) {
        parts[(blockIdx.z * Count + i) * uint64_t{NETWORK_THREADS}] = sums[i];
        sums[i] = float4{};
    }
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) {
        is_last = arrives_last(&args.arrivals[tile], gridDim.z);
    }
    __syncthreads();
    for (uint32_t part = 0; is_last && part < gridDim.z; part++) {
        FL_UNROLL
        for (uint32_t i = 0; i < Count; i++) {
            sums[i] =
                fl_add(sums[i], __ldcg(&parts[(uint64_t{part} * Count + i) * NETWORK_THREADS]));
        }
    }
    return is_last;
}

/* One quad of filters for each of a thread's rows. Every shortcut is loaded before any store. */
__device__ __forceinline__ void finish(const network_convolve_args &args, const place &at,
                                       uint32_t column, float4 *sums) {
    const uint64_t start = at.first_image * args.out.side * args.out.side * args.out.quads + column;
    const uint32_t first_row = at.tile_row + at.down, filter = column * NETWORK_QUAD;
    const float4 bias = static_cast<const float4 *>(
        args.weights)[network_depth(args.in, args.window) * NETWORK_QUAD * args.out.quads + column];
    const auto *shortcut = static_cast<const float4 *>(args.shortcut);
    float4 shortcuts[ROWS];
    FL_UNROLL
    for (uint32_t i = 0; i < ROWS; i++) {
        const uint64_t row = min(first_row + i * DOWN, at.rows - 1);
        shortcuts[i] = shortcut ? shortcut[start + row * args.out.quads] : float4{};
    }
    FL_UNROLL
    for (uint32_t i = 0; i < ROWS; i++) {
        const float4 v = fl_add(sums[i], bias), s = shortcuts[i];
        sums[i] = {activate(args, v.x, s.x), activate(args, v.y, s.y), activate(args, v.z, s.z),
                   activate(args, v.w, s.w)};
    }
    FL_UNROLL
    for (uint32_t i = 0; i < ROWS && args.makes_boxes; i++) {
        sums[i] = {box_value(sums[i].x, filter), box_value(sums[i].y, filter + 1),
                   box_value(sums[i].z, filter + 2), box_value(sums[i].w, filter + 3)};
    }
    FL_UNROLL
    for (uint32_t i = 0; i < ROWS; i++) {
        const uint64_t row = first_row + i * DOWN;
        if (row < at.rows) {
            static_cast<float4 *>(args.output)[start + row * args.out.quads] = sums[i];
        }
    }
}

template <bool Async, uint32_t Columns>
__device__ __forceinline__ void convolve(fl_work work, const network_convolve_args &args) {
    constexpr uint32_t STAGE_QUADS = PIXEL_QUADS + Columns * NETWORK_THREADS;
    const place at = locate<Columns>(work, args);
    if (at.tile_row >= at.rows) {
        return;
    }
    const float4 *input = static_cast<const float4 *>(args.input) +
                          at.first_image * args.in.side * args.in.side * args.in.quads;
    patch patches[GATHERED];
    FL_UNROLL
    for (uint32_t i = 0; i < GATHERED; i++) {
        const uint32_t row = at.tile_row + (i * NETWORK_THREADS + threadIdx.x) / STEP;
        patches[i] = row < at.rows ? patch_of(args, row) : patch{};
    }

    const uint32_t first_step = blockIdx.z * args.part_steps;
    const uint32_t steps =
        min(args.part_steps, (network_depth(args.in, args.window) + STEP - 1) / STEP - first_step);
    auto tiles = start_tile_feed<Async, GATHERED + Columns, NETWORK_THREADS>(
        work, steps, [&](uint32_t done, quad_source *sources) {
            const uint32_t step = first_step + done;
            find_pixels(args, input, patches, step, sources);
            find_weights<Columns>(args, at, step, sources + GATHERED);
        });

    const uint32_t column = at.tile_column + at.across;
    const bool has_sums = at.tile_row + at.down < at.rows && column < args.out.quads;
    float4 sums[ROWS * Columns] = {};
    for (uint32_t step = 0; step < steps; step++) {
        const float4 *staged = &fl_shared<float4>()[size_t{tiles.next_for_block()} * STAGE_QUADS];
        if (has_sums) {
            accumulate<Columns>(&staged[size_t{at.down} * STEP], &staged[PIXEL_QUADS + at.across],
                                sums);
        }
    }

    if (gridDim.z > 1 && !add_parts(args, sums)) {
        return;
    }
    FL_UNROLL
    for (uint32_t i = 0; i < Columns; i++) {
        if (has_sums && column + i * ACROSS < args.out.quads) {
            finish(args, at, column + i * ACROSS, &sums[size_t{i} * ROWS]);
        }
    }
}

template <bool Async>
__device__ __forceinline__ void network_convolve_wide(fl_work work,
                                                      const network_convolve_args &args) {
    convolve<Async, NETWORK_WIDE_QUADS / ACROSS>(work, args);
}

template <bool Async>
__device__ __forceinline__ void network_convolve_narrow(fl_work work,
                                                        const network_convolve_args &args) {
    convolve<Async, 1>(work, args);
}

} // namespace

FL_KERNEL(network_convolve_wide, NETWORK_THREADS, 3);
FL_KERNEL(network_convolve_narrow, NETWORK_THREADS, 4);
