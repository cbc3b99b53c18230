/* Feeds a block's tiles through shared memory, for kernels that compute for long on each. Both
 * staging modes load a tile while the one before it is in use: with cp.async into another stage,
 * and without it into registers. So neither gains merely by overlapping its loads. */
#ifndef TILE_FEED_CUH
#define TILE_FEED_CUH

#include "common/kernel.cuh"

/* Four floats to stage; zeros if they do not exist. */
struct quad_source {
    const float4 *array;
    uint32_t index;
    bool exists;
};

/* `find(step, sources)` gives a thread's `Count` quads of a tile. They land `Threads` apart. */
template <uint32_t Count, uint32_t Threads, typename Find>
class register_feed {
  public:
    __device__ __forceinline__ register_feed(uint32_t steps, Find find)
        : steps_(steps), find_(find) {
        load();
    }

    /* Returns the stage that holds the next tile, as fl_pipeline does. */
    __device__ __forceinline__ uint32_t next_for_block() {
        __syncthreads();
        FL_UNROLL
        for (uint32_t i = 0; i < Count; i++) {
            fl_shared<float4>()[i * Threads + threadIdx.x] = quads_[i];
        }
        __syncthreads();
        load();
        return 0;
    }

  private:
    __device__ __forceinline__ void load() {
        if (loaded_ == steps_) {
            return;
        }
        quad_source from[Count];
        find_(loaded_++, from);
        FL_UNROLL
        for (uint32_t i = 0; i < Count; i++) {
            quads_[i] = from[i].exists ? from[i].array[from[i].index] : float4{};
        }
    }

    float4 quads_[Count] = {};
    uint32_t steps_, loaded_ = 0;
    Find find_;
};

template <bool Async, uint32_t Count, uint32_t Threads, typename Find>
__device__ __forceinline__ auto start_tile_feed(fl_work work, uint32_t steps, Find find) {
    if constexpr (Async) {
        return fl_start_pipeline<Async>(work, steps, [=](uint64_t step, uint32_t stage) {
            quad_source from[Count];
            find(static_cast<uint32_t>(step), from);
            float4 *staged = &fl_shared<float4>()[size_t{stage} * Count * Threads];
            FL_UNROLL
            for (uint32_t i = 0; i < Count; i++) {
                float4 *to = &staged[i * Threads + threadIdx.x];
                if (from[i].exists) {
                    fl_stage<Async>(to, &from[i].array[from[i].index]);
                } else {
                    *to = float4{};
                }
            }
        });
    } else {
        return register_feed<Count, Threads, Find>(steps, find);
    }
}

#endif
