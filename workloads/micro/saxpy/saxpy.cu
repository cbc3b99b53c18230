/* Each block streams a run of consecutive tiles. A thread stages, uses and stores its own float4s
 * of every tile, so the loop needs no barrier, and 16-byte accesses keep the memory system full. */
#include "common/kernel.cuh"
#include "saxpy.h"

template <bool Async>
__device__ void saxpy(fl_work work, const saxpy_args &args) {
    const auto *x = reinterpret_cast<const float4 *>(args.x + work.first);
    auto *y = reinterpret_cast<float4 *>(args.y + work.first);
    const uint64_t quads = (work.end - work.first) / 4;
    const uint32_t tile = args.tile / 4;
    const uint64_t start = blockIdx.x * args.tiles_a_block * tile;
    auto *staged = fl_shared<float4>(); /* a stage holds a tile of x, then one of y */

    auto tiles =
        fl_start_pipeline<Async>(work, args.tiles_a_block, [&](uint64_t step, uint32_t stage) {
            const uint64_t first = start + step * tile;
            for (uint32_t i = threadIdx.x; i < tile && first + i < quads; i += blockDim.x) {
                fl_stage<Async>(&staged[2 * stage * tile + i], &x[first + i]);
                fl_stage<Async>(&staged[(2 * stage + 1) * tile + i], &y[first + i]);
            }
        });

    for (uint64_t step = 0; step < args.tiles_a_block; step++) {
        const uint32_t stage = tiles.next();
        const uint64_t first = start + step * tile;
        for (uint32_t i = threadIdx.x; i < tile && first + i < quads; i += blockDim.x) {
            float4 u = staged[2 * stage * tile + i];
            float4 v = staged[(2 * stage + 1) * tile + i];
            y[first + i] = make_float4(fmaf(args.a, u.x, v.x), fmaf(args.a, u.y, v.y),
                                       fmaf(args.a, u.z, v.z), fmaf(args.a, u.w, v.w));
        }
    }

    const uint64_t leftover = work.first + 4 * quads + threadIdx.x; /* the last one to three */
    if (blockIdx.x == 0 && leftover < work.end) {
        args.y[leftover] = fmaf(args.a, args.x[leftover], args.y[leftover]);
    }
}

FL_KERNEL(saxpy, SAXPY_MOST_THREADS);
