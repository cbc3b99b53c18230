/* Both staging modes from one kernel source.
 *
 * A kernel is a device function `template <bool Async> void NAME(fl_range, const NAME_args &)`,
 * followed by FL_KERNEL(NAME, threads). It moves data to shared memory only through fl_stage(). */
#ifndef FAULTLINE_KERNEL_CUH
#define FAULTLINE_KERNEL_CUH

#include "common/kernel.h"

#include <cuda_pipeline_primitives.h>

#ifndef FL_KERNEL_ADDRESS
#define FL_KERNEL_ADDRESS(function, max_threads) reinterpret_cast<const void *>(function)
#endif

#define FL_KERNEL(name, max_threads)                                                               \
    extern "C" __global__ void __launch_bounds__(max_threads)                                      \
        name##_plain(fl_range items, name##_args arguments) {                                      \
        name<false>(items, arguments); /* NOLINT(bugprone-macro-parentheses): a template */        \
    }                                                                                              \
    extern "C" __global__ void __launch_bounds__(max_threads)                                      \
        name##_async(fl_range items, name##_args arguments) {                                      \
        name<true>(items, arguments); /* NOLINT(bugprone-macro-parentheses): a template */         \
    }                                                                                              \
    extern "C" const fl_kernel name##_kernel = {                                                   \
        #name, FL_KERNEL_ADDRESS(name##_plain, max_threads),                                       \
        FL_KERNEL_ADDRESS(name##_async, max_threads), sizeof(name##_args)}

/* Copies one aligned value of 4, 8 or 16 bytes from global to shared memory. */
template <bool Async, typename T>
__device__ __forceinline__ void fl_stage(T *shared, const T *global) {
    static_assert(sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16, "cp.async's sizes");
    if constexpr (Async) {
        __pipeline_memcpy_async(shared, global, sizeof(T));
    } else {
        *shared = *global;
    }
}

/* How many tiles of shared memory a pipeline needs. Ordinary loads cannot run ahead, so they get
 * one, and the occupancy that goes with it. */
template <bool Async, uint32_t Depth>
constexpr uint32_t fl_stages = Async ? Depth : 1;

constexpr uint64_t FL_ENDLESS = UINT64_MAX;

/* Feeds `steps` tiles through shared memory. `load(step, stage)` stages one tile with fl_stage();
 * next() returns the stage in which this thread's part of the next tile has landed.
 *
 * A thread that reads only what it staged needs no barrier. One that reads its neighbours' parts
 * needs __syncthreads() after next(), and again before the following next(). */
template <bool Async, uint32_t Depth, typename Load>
class fl_pipeline {
  public:
    __device__ __forceinline__ fl_pipeline(uint64_t steps, Load load) : steps_(steps), load_(load) {
        for (uint32_t stage = 0; stage + 1 < stages; stage++) {
            issue(stage);
        }
    }

    __device__ __forceinline__ uint32_t next() {
        uint32_t landed = stage_;
        issue(landed == 0 ? stages - 1 : landed - 1);
        stage_ = landed + 1 == stages ? 0 : landed + 1;
        if constexpr (Async) {
            __pipeline_wait_prior(stages - 1);
        }
        return landed;
    }

    __device__ __forceinline__ ~fl_pipeline() {
        if constexpr (Async) {
            __pipeline_wait_prior(0);
        }
    }

  private:
    static constexpr uint32_t stages = fl_stages<Async, Depth>;

    /* Past the last step it commits empty groups, which keeps the count in next() right. */
    __device__ __forceinline__ void issue(uint32_t stage) {
        if (issued_ < steps_) {
            load_(issued_++, stage);
        }
        if constexpr (Async) {
            __pipeline_commit();
        }
    }

    uint64_t steps_, issued_ = 0;
    uint32_t stage_ = 0;
    Load load_;
};

template <bool Async, uint32_t Depth, typename Load>
__device__ __forceinline__ fl_pipeline<Async, Depth, Load> fl_start_pipeline(uint64_t steps,
                                                                             Load load) {
    return {steps, load};
}

#endif
