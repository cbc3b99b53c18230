/* The runtime's questions about the device. */
#include "emulator/emulator.h"

#include <string.h>

static cudaError_t answer(int *to, uint64_t value) {
    if (!to) {
        return cudaErrorInvalidValue;
    }
    *to = (int)value;
    return cudaSuccess;
}

static cudaError_t attribute(int *value, enum cudaDeviceAttr which, int device) {
    if (device != 0) {
        return cudaErrorInvalidDevice;
    }
    switch (which) {
    case cudaDevAttrManagedMemory:
        return answer(value, settings()->managed);
    case cudaDevAttrConcurrentManagedAccess:
        return answer(value, settings()->managed && settings()->concurrent);
    case cudaDevAttrPageableMemoryAccess:
        return answer(value, settings()->pageable);
    default:
        return cudaErrorInvalidValue;
    }
}

static cudaError_t properties(struct cudaDeviceProp *facts, int device) {
    if (device != 0) {
        return cudaErrorInvalidDevice;
    }
    memset(facts, 0, sizeof *facts);
    snprintf(facts->name, sizeof facts->name, "%s",
             settings()->pose_as_gpu ? "emulated, posing as a GPU" : "emulated");
    facts->totalGlobalMem = settings()->memory;
    facts->major = (int)settings()->compute_major;
    facts->multiProcessorCount = 1;
    facts->warpSize = EMU_WARP;
    facts->asyncEngineCount = (int)settings()->copy_engines;
    facts->canMapHostMemory = settings()->maps_host != 0;
    facts->unifiedAddressing = 1;
    return cudaSuccess;
}

static cudaError_t memory_facts(size_t *free_bytes, size_t *total_bytes) {
    *free_bytes = device_bytes_free();
    *total_bytes = settings()->memory;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    RETURN_FROM(cudaGetDeviceCount_v3020, false, answer(count, 1));
}

cudaError_t cudaDriverGetVersion(int *driverVersion) {
    RETURN_FROM(cudaDriverGetVersion_v3020, false, answer(driverVersion, CUDART_VERSION));
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion) {
    RETURN_FROM(cudaRuntimeGetVersion_v3020, false, answer(runtimeVersion, CUDART_VERSION));
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device) {
    RETURN_FROM(cudaDeviceGetAttribute_v5000, false, attribute(value, attr, device));
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
    RETURN_FROM(cudaGetDeviceProperties_v3020, false, properties(prop, device));
}

cudaError_t cudaGetDevice(int *device) {
    RETURN_FROM(cudaGetDevice_v3020, false, answer(device, 0));
}

cudaError_t cudaSetDevice(int device) {
    RETURN_FROM(cudaSetDevice_v3020, true, device == 0 ? cudaSuccess : cudaErrorInvalidDevice);
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    RETURN_FROM(cudaMemGetInfo_v3020, true, memory_facts(free, total));
}
