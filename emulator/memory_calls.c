/* The runtime's memory calls: their argument checks, and what each waits for. */
#include "emulator/emulator.h"

#include <string.h>

/* The allocation that wholly holds `bytes` at `pointer`, and where in it they lie. */
static allocation *locate(const void *pointer, uint64_t bytes, extent *range) {
    allocation *memory = allocation_at((uintptr_t)pointer, HOST);
    if (!memory) {
        return NULL;
    }
    *range = (extent){(uint64_t)((const uint8_t *)pointer - memory->view[HOST]), bytes};
    bool inside = range->offset <= memory->bytes && bytes <= memory->bytes - range->offset;
    return inside ? memory : NULL;
}

static cudaError_t allocate_managed(void **pointer, uint64_t bytes, unsigned flags) {
    if (!settings()->managed) {
        return cudaErrorNotSupported;
    }
    if (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost) {
        return cudaErrorInvalidValue;
    }
    return memory_allocate(pointer, bytes, MEMORY_MANAGED);
}

/* Where the copy engine finds one end of a copy, or NULL if that end is not what it is said to be.
 * Managed memory may stand on either side, and is paged there. */
static uint8_t *copy_end(const void *pointer, uint64_t bytes, side said) {
    if (!allocation_at((uintptr_t)pointer, HOST)) {
        return said == HOST ? (uint8_t *)pointer : NULL;
    }
    extent range;
    allocation *memory = locate(pointer, bytes, &range);
    if (!memory || (said == HOST && !memory->paging && !memory->pinned)) {
        return NULL;
    }
    return (said == DEVICE ? device_view(memory) : memory->view[HOST]) + range.offset;
}

static bool is_on_device(const void *pointer) {
    const allocation *memory = allocation_at((uintptr_t)pointer, HOST);
    return memory && !memory->pinned;
}

cudaError_t memory_copy(void *to, const void *from, uint64_t bytes, enum cudaMemcpyKind kind,
                        cudaStream_t stream, bool blocking) {
    static const CUpti_ActivityMemcpyKind recorded[2][2] = {
        {CUPTI_ACTIVITY_MEMCPY_KIND_HTOH, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD},
        {CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD}};
    if (kind > cudaMemcpyDefault) {
        return cudaErrorInvalidMemcpyDirection;
    }
    bool inferred = kind == cudaMemcpyDefault;
    bool from_device = inferred
                           ? is_on_device(from)
                           : kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
    bool to_device = inferred ? is_on_device(to)
                              : kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
    const uint8_t *source = copy_end(from, bytes, from_device ? DEVICE : HOST);
    uint8_t *target = copy_end(to, bytes, to_device ? DEVICE : HOST);
    if (!source || !target) {
        return cudaErrorInvalidValue;
    }
    operation work = {.kind = COPY,
                      .stream = stream,
                      .range = {0, bytes},
                      .target = target,
                      .source = source,
                      .copy_kind = recorded[from_device][to_device]};
    cudaError_t error = bytes > 0 ? stream_submit(&work) : cudaSuccess;
    /* The caller may reuse pageable memory as soon as the call returns. */
    bool pageable = !allocation_at((uintptr_t)from, HOST) || !allocation_at((uintptr_t)to, HOST);
    return error == cudaSuccess && (blocking || pageable) ? stream_wait(stream) : error;
}

static cudaError_t fill(void *pointer, int value, uint64_t bytes, cudaStream_t stream) {
    operation work = {.kind = FILL, .stream = stream, .value = (uint8_t)value};
    work.memory = locate(pointer, bytes, &work.range);
    return work.memory ? stream_submit(&work) : cudaErrorInvalidValue;
}

/* `where` is a device's index, or cudaCpuDeviceId. */
static cudaError_t check_processor(int where) {
    return settings()->concurrent && (where == 0 || where == cudaCpuDeviceId)
               ? cudaSuccess
               : cudaErrorInvalidDevice;
}

static cudaError_t prefetch(const void *pointer, uint64_t bytes, int where, cudaStream_t stream) {
    operation work = {.kind = PREFETCH, .stream = stream, .to = where == 0 ? DEVICE : HOST};
    work.memory = locate(pointer, bytes, &work.range);
    if (!work.memory || !work.memory->paging || bytes == 0) {
        return cudaErrorInvalidValue;
    }
    cudaError_t error = check_processor(where);
    return error != cudaSuccess ? error : stream_submit(&work);
}

static cudaError_t advise(const void *pointer, uint64_t bytes, enum cudaMemoryAdvise advice,
                          int where) {
    extent range;
    allocation *memory = locate(pointer, bytes, &range);
    if (!memory || !memory->paging || bytes == 0 || advice < cudaMemAdviseSetReadMostly ||
        advice > cudaMemAdviseUnsetAccessedBy) {
        return cudaErrorInvalidValue;
    }
    /* The enumeration lists each kind of advice twice: set, then unset. */
    unsigned position = (unsigned)advice - cudaMemAdviseSetReadMostly;
    advice_kind kind = (advice_kind)(position / 2);
    bool set = position % 2 == 0;
    bool names_processor = kind == ADVISE_ACCESSED_BY || (kind == ADVISE_PREFERRED && set);
    if (names_processor && where != cudaCpuDeviceId && check_processor(where) != cudaSuccess) {
        return cudaErrorInvalidDevice;
    }
    pager_advise(memory, range, kind, where == 0 ? DEVICE : HOST, set);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    RETURN_FROM(cudaMalloc_v3020, true, memory_allocate(devPtr, size, MEMORY_DEVICE));
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned int flags) {
    RETURN_FROM(cudaMallocManaged_v6000, true, allocate_managed(devPtr, size, flags));
}

cudaError_t cudaFree(void *devPtr) {
    RETURN_GIVEN(cudaFree_v3020, (const void *)&devPtr, true, memory_release(devPtr, false));
}

cudaError_t cudaMallocHost(void **ptr, size_t size) {
    RETURN_FROM(cudaMallocHost_v3020, true, memory_allocate(ptr, size, MEMORY_PINNED));
}

static cudaError_t allocate_pinned(void **pointer, uint64_t bytes, unsigned flags) {
    if (flags > (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined)) {
        return cudaErrorInvalidValue;
    }
    return flags & cudaHostAllocMapped && !settings()->maps_host
               ? cudaErrorNotSupported
               : memory_allocate(pointer, bytes, MEMORY_PINNED);
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned int flags) {
    RETURN_FROM(cudaHostAlloc_v3020, true, allocate_pinned(pHost, size, flags));
}

cudaError_t cudaFreeHost(void *ptr) {
    RETURN_GIVEN(cudaFreeHost_v3020, (const void *)&ptr, true, memory_release(ptr, true));
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    cudaMemcpyAsync_v3020_params given = {dst, src, count, kind, stream};
    RETURN_GIVEN(cudaMemcpyAsync_v3020, &given, true,
                 memory_copy(dst, src, count, kind, stream, false));
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind) {
    cudaMemcpy_v3020_params given = {dst, src, count, kind};
    RETURN_GIVEN(cudaMemcpy_v3020, &given, true, memory_copy(dst, src, count, kind, NULL, true));
}

/* It holds the host up only where the host could see the result. */
static cudaError_t fill_in_legacy_stream(void *pointer, int value, uint64_t bytes) {
    cudaError_t error = fill(pointer, value, bytes, NULL);
    const allocation *memory = allocation_at((uintptr_t)pointer, HOST);
    return error == cudaSuccess && (memory->paging || memory->pinned) ? stream_wait(NULL) : error;
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count) {
    RETURN_GIVEN(cudaMemset_v3020, (const void *)&devPtr, true,
                 fill_in_legacy_stream(devPtr, value, count));
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    RETURN_GIVEN(cudaMemsetAsync_v3020, (const void *)&devPtr, true,
                 fill(devPtr, value, count, stream));
}

#if CUDART_VERSION >= 13000
static int processor_of(struct cudaMemLocation location) {
    if (location.type == cudaMemLocationTypeDevice) {
        return location.id >= 0 ? location.id : cudaInvalidDeviceId;
    }
    return location.type == cudaMemLocationTypeInvalid ? cudaInvalidDeviceId : cudaCpuDeviceId;
}

cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, struct cudaMemLocation location,
                                 unsigned int flags, cudaStream_t stream) {
    RETURN_GIVEN(cudaMemPrefetchAsync_v8000, (const void *)&devPtr, true,
                 flags ? cudaErrorInvalidValue
                       : prefetch(devPtr, count, processor_of(location), stream));
}

cudaError_t cudaMemAdvise(const void *devPtr, size_t count, enum cudaMemoryAdvise advice,
                          struct cudaMemLocation location) {
    RETURN_GIVEN(cudaMemAdvise_v8000, (const void *)&devPtr, true,
                 advise(devPtr, count, advice, processor_of(location)));
}
#else
cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, int dstDevice,
                                 cudaStream_t stream) {
    RETURN_GIVEN(cudaMemPrefetchAsync_v8000, (const void *)&devPtr, true,
                 prefetch(devPtr, count, dstDevice, stream));
}

cudaError_t cudaMemAdvise(const void *devPtr, size_t count, enum cudaMemoryAdvise advice,
                          int device) {
    RETURN_GIVEN(cudaMemAdvise_v8000, (const void *)&devPtr, true,
                 advise(devPtr, count, advice, device));
}
#endif
