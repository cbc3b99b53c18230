#include "common/kernel.cuh"
#include "tests/unit/kernels.h"

template <bool Async>
__device__ void walk(fl_work items, const walk_args &args) {
    volatile uint32_t *data = args.data;
    for (uint64_t i = items.first; i < items.end; i++) {
        uint32_t value = data[i];
        if (args.add) {
            data[i] = value + args.add;
        }
    }
}

FL_KERNEL(walk, 1);

template <bool Async>
__device__ void probe(fl_work /*items*/, const probe_args &args) {
    __shared__ uint32_t tile[64];
    const uint32_t t = threadIdx.x;
    uint32_t sum = t;
    for (int lanes = 16; lanes > 0; lanes /= 2) {
        sum += __shfl_xor_sync(~0U, sum, lanes);
    }
    args.out[t] = sum;
    fl_stage<Async>(&tile[t], &args.in[t]);
    __pipeline_commit();
    __pipeline_wait_prior(1);
    args.out[64 + t] = tile[t];
    __pipeline_wait_prior(0);
    args.out[128 + t] = tile[t];
}

FL_KERNEL(probe, 64);
