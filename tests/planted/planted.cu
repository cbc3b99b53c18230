#include "common/kernel.cuh"
#include "planted.h"

#include <csignal>
#include <unistd.h>

/* Compiled for the emulator only, which is why it can call the C library. */
template <bool Async>
__device__ void planted(fl_work items, const planted_args &args) {
    __shared__ float tile[PLANTED_THREADS];
    const uint64_t i = items.first + uint64_t{blockIdx.x} * PLANTED_THREADS + threadIdx.x;
    const kernel_bug bug = args.bug;
    if (Async && bug == KERNEL_ASYNC_CRASHES) {
        raise(SIGKILL);
    }
    if (Async && bug == KERNEL_ASYNC_HANGS) {
        pause();
    }
    fl_stage<Async>(&tile[threadIdx.x], &args.in[i]);
    __pipeline_commit();
    if (bug != KERNEL_MISSING_COPY_WAIT) {
        __pipeline_wait_prior(0);
    }
    if (bug != KERNEL_MISSING_BARRIER) {
        __syncthreads();
    }
    float value = 2 * tile[threadIdx.x ^ 1];
    if (i != PLANTED_VICTIM) {
        args.out[i] = value;
    } else if (bug != KERNEL_UNWRITTEN) {
        args.out[bug == KERNEL_OUT_OF_BOUNDS ? sysconf(_SC_PAGESIZE) / 4 : +PLANTED_VICTIM] =
            bug == KERNEL_NAN ? NAN : value + (bug == KERNEL_WRONG_ELEMENT ? 1.0F : 0.0F);
    }
}

FL_KERNEL(planted, PLANTED_THREADS);
