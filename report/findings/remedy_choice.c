/* People follow these to the letter, so a test applies each one that way. */
#include "report/findings/remedy_choice.h"

#include <string.h>

static const char *const texts[REMEDY_COUNT] = {
    [PIN_ONCE] = "Allocate the host buffer with cudaMallocHost. Pinning is slow, so do it once, "
                 "before the loop, and reuse the buffer.",
    [PIN_IF_REUSED] =
        "Copy from or to pinned memory. cudaMallocHost is slow, so use it only if that buffer can "
        "be reused. For a single copy, try pinning the buffer in place with cudaHostRegister, or "
        "staging it through a small pinned one.",
    [BATCH_COPIES] = "Pack the data into one buffer, and copy it with one call.",
    [OVERLAP_COPIES] = "Copy the next chunk while a kernel works on the current one. This needs "
                       "pinned memory, cudaMemcpyAsync and two or more streams.",
    [ALLOCATE_ONCE] = "Allocate once before the loop, and free once after it.",
    [PREFETCH_ONCE_TO_DEVICE] =
        "Prefetch the buffer to the device once (cudaMemPrefetchAsync, in the kernel's stream), "
        "after the host has filled it and before the launch at the call site. If that launch is in "
        "a loop, prefetch before the loop, not in it.",
    [PREFETCH_ONCE_TO_HOST] = "Prefetch the buffer to the host once (cudaMemPrefetchAsync, in the "
                              "kernel's stream), after "
                              "the launch at the call site and before the sync that lets the host "
                              "read it. If that launch "
                              "is in a loop, prefetch after the loop, not in it.",
    [PREFETCH_EACH_PART_TO_DEVICE] =
        "In each iteration, just before the launch at the call site, prefetch the part that is new "
        "to the device (cudaMemPrefetchAsync, in the kernel's stream). Do not prefetch parts that "
        "the host has yet to fill.",
    [PREFETCH_EACH_PART_TO_HOST] =
        "In each iteration, after the launch at the call site and before the sync, prefetch to the "
        "host the part that it reads next (cudaMemPrefetchAsync, in the kernel's stream). Do not "
        "prefetch parts that kernels still need.",
    [COPY_SHARED_VALUES] =
        "Keep the values that both sides use in device memory (cudaMalloc, once, before the loop). "
        "In the loop, set them with cudaMemset or cudaMemcpy, and read them with cudaMemcpy. Do "
        "not prefetch them.",
    [MOVE_HOST_STEP] =
        "Move the host's part of the loop into a kernel, so that the buffer stays on "
        "the device until the loop ends.",
    [REMOVE_SYNC] =
        "Remove the sync. A kernel in the same stream waits for the prefetch anyway, and "
        "the host can do other work meanwhile.",
    [WORK_IN_TILES] =
        "Work in tiles that fit in device memory, and finish each tile before starting the next.",
    [STOP_MIGRATING] = "Keep the data that both the CPU and the GPU use in pinned memory "
                       "(cudaMallocHost, once, before the loop), whose pages do not migrate.",
    [KEEP_GPU_BUSY] =
        "The host works before the call site while the GPU has nothing to do. If the next kernel "
        "does not need that work's result, launch it first, and sync after the work. If it does, "
        "or is launched first already, move the work into a kernel.",
};

static remedy_id prefetch_for(const finding *one) {
    if (strcmp(one->to, "host") == 0) {
        return one->occurrences > 1 ? PREFETCH_EACH_PART_TO_HOST : PREFETCH_ONCE_TO_HOST;
    }
    return one->occurrences > 1 ? PREFETCH_EACH_PART_TO_DEVICE : PREFETCH_ONCE_TO_DEVICE;
}

remedy_id remedy_for(const finding *one) {
    static const remedy_id only[FINDING_KIND_COUNT] = {
        [TINY_COPIES] = BATCH_COPIES,
        [MISSED_OVERLAP] = OVERLAP_COPIES,
        [ALLOCATION_IN_LOOP] = ALLOCATE_ONCE,
        [PREFETCH_WAITED_FOR] = REMOVE_SYNC,
        [THRASHING_BY_EVICTION] = WORK_IN_TILES,
        [THRASHING_BY_CONTENTION] = STOP_MIGRATING,
        [GPU_IDLE] = KEEP_GPU_BUSY,
    };
    switch (one->kind) {
    case PAGEABLE_COPIES:
        return one->occurrences > 1 ? PIN_ONCE : PIN_IF_REUSED;
    case DEMAND_PAGING:
        return prefetch_for(one);
    case PING_PONG:
        return one->is_small ? COPY_SHARED_VALUES : MOVE_HOST_STEP;
    default:
        return only[one->kind];
    }
}

const char *remedy_text(remedy_id which) {
    return texts[which];
}

const char *remedy_condition(remedy_id which) {
    switch (which) {
    case PIN_IF_REUSED:
    case PREFETCH_ONCE_TO_DEVICE:
    case PREFETCH_ONCE_TO_HOST:
        return ", once";
    case PIN_ONCE:
    case PREFETCH_EACH_PART_TO_DEVICE:
    case PREFETCH_EACH_PART_TO_HOST:
        return ", repeated";
    case COPY_SHARED_VALUES:
        return ", of a few values";
    default:
        return "";
    }
}
