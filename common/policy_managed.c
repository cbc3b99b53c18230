/* `uvm` and `uvm_prefetch`. No other file calls a managed-memory function, and MANAGED=0 leaves
 * this one out of everything linked for a GPU. */
#include "common/policy.h"

#include "trace/trace.h"

static const char *lacks_managed_memory(const device_facts *device) {
    return device->managed_memory ? NULL : "this device has no managed memory";
}

static const char *lacks_prefetch(const device_facts *device) {
    return device->concurrent_managed_access
               ? NULL
               : "prefetch needs concurrent managed access, which this device lacks";
}

static void allocate_managed(fl_buffer *buffer) {
    trace_mark(buffer->name, EVENT_CALL);
    CUDA(cudaMallocManaged, (void **)&buffer->now.device, buffer->bytes, cudaMemAttachGlobal);
    buffer->now.host = buffer->role == FL_SCRATCH ? NULL : buffer->now.device;
}

static void release_managed(fl_buffer *buffer) {
    trace_mark(buffer->name, EVENT_CALL);
    CUDA(cudaFree, buffer->now.device);
}

static move_outcome prefetch(const fl_buffer *buffer, int processor) {
    trace_mark(buffer->name, EVENT_CALL);
#if CUDART_VERSION >= 13000
    struct cudaMemLocation where = {.type = cudaMemLocationTypeDevice, .id = processor};
    if (processor == cudaCpuDeviceId) {
        where = (struct cudaMemLocation){.type = cudaMemLocationTypeHost};
    }
    CUDA(cudaMemPrefetchAsync, buffer->now.device, buffer->bytes, where, 0, NULL);
#else
    CUDA(cudaMemPrefetchAsync, buffer->now.device, buffer->bytes, processor, NULL);
#endif
    return MOVE_QUEUED;
}

/* Pages must be where they are used even if their contents do not matter, or the use faults. */
static move_outcome prefetch_to_device(const fl_buffer *buffer, bool needs_data) {
    (void)needs_data;
    return prefetch(buffer, device_in_use());
}

static move_outcome prefetch_to_host(const fl_buffer *buffer, bool needs_data) {
    (void)needs_data;
    return prefetch(buffer, cudaCpuDeviceId);
}

static const policy on_demand = {.name = "uvm",
                                 .obstacle = lacks_managed_memory,
                                 .allocate = allocate_managed,
                                 .release = release_managed};

static const policy prefetched = {.name = "uvm_prefetch",
                                  .obstacle = lacks_prefetch,
                                  .allocate = allocate_managed,
                                  .release = release_managed,
                                  .to_device = prefetch_to_device,
                                  .to_host = prefetch_to_host};

const policy *const managed_policies[] = {&on_demand, &prefetched, NULL};
