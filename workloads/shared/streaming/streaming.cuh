/* out[i] = combine(in[0][i], in[1][i], ...), 16 bytes at a time, which keeps the memory system
 * full. A thread stages, uses and stores its own vectors of every tile, so the loop needs no
 * barrier. */
#ifndef STREAMING_CUH
#define STREAMING_CUH

#include "common/kernel.cuh"
#include "streaming.h"

/* `combine` takes a Vector from each input. The arrays hold Elements, and `out` may be an input. */
template <bool Async, typename Vector, typename Element, uint32_t Inputs, typename Combine>
__device__ __forceinline__ void stream(fl_work work, stream_tiling tiling,
                                       const Element *const (&in)[Inputs], Element *out,
                                       Combine combine) {
    constexpr uint32_t WIDTH = sizeof(Vector) / sizeof(Element);
    const uint64_t vectors = (work.end - work.first) / WIDTH;
    const uint32_t tile = tiling.tile_vectors;
    const uint64_t start = blockIdx.x * tiling.tiles_a_block * tile;
    auto *staged = fl_shared<Vector>(); /* a stage holds a tile of each input in turn */

    auto tiles =
        fl_start_pipeline<Async>(work, tiling.tiles_a_block, [&](uint64_t step, uint32_t stage) {
            const uint64_t first = start + step * tile;
            for (uint32_t i = threadIdx.x; i < tile && first + i < vectors; i += blockDim.x) {
                FL_UNROLL
                for (uint32_t input = 0; input < Inputs; input++) {
                    fl_stage<Async>(&staged[(Inputs * stage + input) * tile + i],
                                    reinterpret_cast<const Vector *>(in[input] + work.first) +
                                        first + i);
                }
            }
        });

    Vector operands[Inputs];
    for (uint64_t step = 0; step < tiling.tiles_a_block; step++) {
        const uint32_t stage = tiles.next();
        const uint64_t first = start + step * tile;
        for (uint32_t i = threadIdx.x; i < tile && first + i < vectors; i += blockDim.x) {
            FL_UNROLL
            for (uint32_t input = 0; input < Inputs; input++) {
                operands[input] = staged[(Inputs * stage + input) * tile + i];
            }
            reinterpret_cast<Vector *>(out + work.first)[first + i] = combine(operands);
        }
    }

    /* The elements after the last whole vector, a thread each, in a vector's first place. */
    const uint64_t leftover = work.first + WIDTH * vectors + threadIdx.x;
    if (blockIdx.x == 0 && leftover < work.end) {
        FL_UNROLL
        for (uint32_t input = 0; input < Inputs; input++) {
            operands[input] = Vector{};
            operands[input].x = in[input][leftover];
        }
        out[leftover] = static_cast<Element>(combine(operands).x);
    }
}

#endif
