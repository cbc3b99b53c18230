/* Each block streams a few consecutive tiles. A thread stages, uses and stores its own float4 of
 * every tile, so the loop needs no barrier, and 16-byte accesses keep the memory system full. */
#include "common/kernel.cuh"
#include "saxpy.h"

constexpr uint32_t DEPTH = 3;

template <bool Async>
__device__ void saxpy(fl_range items, const saxpy_args &args) {
    __shared__ float4 x[fl_stages<Async, DEPTH>][SAXPY_THREADS];
    __shared__ float4 y[fl_stages<Async, DEPTH>][SAXPY_THREADS];
    const uint32_t t = threadIdx.x;
    const uint64_t mine =
        items.first + uint64_t{blockIdx.x} * SAXPY_TILES_PER_BLOCK * SAXPY_TILE + uint64_t{t} * 4;

    auto tiles =
        fl_start_pipeline<Async, DEPTH>(SAXPY_TILES_PER_BLOCK, [&](uint64_t tile, uint32_t stage) {
            uint64_t i = mine + tile * SAXPY_TILE;
            if (i + 4 <= items.end) {
                fl_stage<Async>(&x[stage][t], reinterpret_cast<const float4 *>(args.x + i));
                fl_stage<Async>(&y[stage][t], reinterpret_cast<const float4 *>(args.y + i));
            }
        });

    for (uint64_t tile = 0; tile < SAXPY_TILES_PER_BLOCK; tile++) {
        uint32_t stage = tiles.next();
        uint64_t i = mine + tile * SAXPY_TILE;
        if (i + 4 <= items.end) {
            float4 u = x[stage][t];
            float4 v = y[stage][t];
            *reinterpret_cast<float4 *>(args.y + i) =
                make_float4(fmaf(args.a, u.x, v.x), fmaf(args.a, u.y, v.y), fmaf(args.a, u.z, v.z),
                            fmaf(args.a, u.w, v.w));
        } else {
            for (; i < items.end; i++) { /* the last one to three elements */
                args.y[i] = fmaf(args.a, args.x[i], args.y[i]);
            }
        }
    }
}

FL_KERNEL(saxpy, SAXPY_THREADS);
