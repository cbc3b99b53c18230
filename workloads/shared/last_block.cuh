/* Lets the last of several blocks finish their common work, within one launch. */
#ifndef LAST_BLOCK_CUH
#define LAST_BLOCK_CUH

#include "common/kernel.cuh"

/* One thread of each block calls this. It is true for the last, which then sees all that the others
 * wrote before their calls. The count starts at zero, and ends there. */
__device__ __forceinline__ bool arrives_last(uint32_t *arrived, uint32_t blocks) {
#ifdef __CUDACC__
    /* Acquire and release are enough; __threadfence() would be sequentially consistent. */
    uint32_t before = 0;
    asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(arrived), "r"(blocks - 1)
                 : "memory");
#else
    __threadfence();
    const uint32_t before = atomicInc(arrived, blocks - 1);
    __threadfence();
#endif
    return before == blocks - 1;
}

#endif
