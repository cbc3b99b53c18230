#include "common/device.h"

#include "common/json.h"

#include <stdlib.h>
#include <string.h>

void cuda_require(cudaError_t result, const char *function, const char *file, int line) {
    if (result != cudaSuccess) {
        fail("%s failed at %s:%d: %s (%s)", function, file, line, cudaGetErrorString(result),
             cudaGetErrorName(result));
    }
}

const char *device_absence(void) {
    int driver = 0;
    CUDA(cudaDriverGetVersion, &driver);
    if (driver == 0) {
        return "no NVIDIA driver is installed";
    }
    int count = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaErrorNoDevice || result == cudaErrorStubLibrary) {
        return "the NVIDIA driver shows no GPU";
    }
    if (result != cudaSuccess) {
        fail("the GPU cannot be used: %s (the driver supports CUDA %d.%d; this build uses %d.%d)",
             cudaGetErrorString(result), driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000,
             CUDART_VERSION % 1000 / 10);
    }
    return NULL;
}

static bool has(enum cudaDeviceAttr attribute, int index) {
    int value = 0;
    CUDA(cudaDeviceGetAttribute, &value, attribute, index);
    return value != 0;
}

device_facts device_describe(int index) {
    int count = 0;
    CUDA(cudaGetDeviceCount, &count);
    if (index >= count) {
        refuse("there is no GPU %d: this machine shows %d, numbered from 0", index, count);
    }
    device_facts device = {.index = index};
    CUDA(cudaGetDeviceProperties, &device.properties, index);
    device.emulated = strcmp(device.properties.name, "emulated") == 0;
    snprintf(device.pci_address, sizeof device.pci_address, "%04x:%02x:%02x.0",
             (unsigned)device.properties.pciDomainID, (unsigned)device.properties.pciBusID,
             (unsigned)device.properties.pciDeviceID);
    device.managed_memory = has(cudaDevAttrManagedMemory, index);
    device.concurrent_managed_access = has(cudaDevAttrConcurrentManagedAccess, index);
    device.pageable_access = has(cudaDevAttrPageableMemoryAccess, index);
    return device;
}

/* One line of what the kernel says about the GPU's PCI slot, or null. */
static json_t *pci_fact(const device_facts *device, const char *name) {
    char *path = format("/sys/bus/pci/devices/%s/%s", device->pci_address, name);
    FILE *file = fopen(path, "re");
    free(path);
    char line[64];
    bool known = file && fgets(line, sizeof line, file);
    if (file) {
        fclose(file);
    }
    return known ? json_stringn(line, strcspn(line, "\n")) : json_null();
}

static json_t *version_json(int version) {
    return json_sprintf("%d.%d", version / 1000, version % 1000 / 10);
}

json_t *device_json(const device_facts *device) {
    const struct cudaDeviceProp *gpu = &device->properties;
    int driver = 0;
    int runtime = 0;
    CUDA(cudaDriverGetVersion, &driver);
    CUDA(cudaRuntimeGetVersion, &runtime);
    json_t *facts = json_object();
    json_object_set_new(facts, "name", json_from_text(gpu->name));
    json_object_set_new(facts, "emulated", json_boolean(device->emulated));
    json_object_set_new(facts, "index", json_integer(device->index));
    json_object_set_new(facts, "compute_capability", json_sprintf("%d.%d", gpu->major, gpu->minor));
    json_object_set_new(facts, "memory_bytes", json_integer((json_int_t)gpu->totalGlobalMem));
    json_object_set_new(facts, "multiprocessors", json_integer(gpu->multiProcessorCount));
    json_object_set_new(facts, "l2_bytes", json_integer(gpu->l2CacheSize));
    json_object_set_new(facts, "driver", version_json(driver));
    json_object_set_new(facts, "toolkit", version_json(runtime));
    json_object_set_new(facts, "link",
                        device->emulated
                            ? json_null()
                            : json_pack("{so so}", "speed", pci_fact(device, "max_link_speed"),
                                        "width", pci_fact(device, "current_link_width")));
    return facts;
}

static int index_in_use;

void device_use(const device_facts *device) {
    CUDA(cudaSetDevice, device->index);
    index_in_use = device->index;
}

int device_in_use(void) {
    return index_in_use;
}

uint64_t device_free_bytes(void) {
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    CUDA(cudaMemGetInfo, &free_bytes, &total_bytes);
    return free_bytes;
}

void device_launch_probe(const fl_kernel *kernel, uint64_t threads, probe_arguments arguments) {
    dim3 grid = {(unsigned)((threads + PROBE_THREADS - 1) / PROBE_THREADS), 1, 1};
    void *parameters[] = {&arguments};
    CUDA(cudaLaunchKernel, kernel->plain, grid, (dim3){PROBE_THREADS, 1, 1}, parameters, 0, NULL);
}

void device_launch_idle(void) {
    dim3 one = {1, 1, 1};
    CUDA(cudaLaunchKernel, idle_kernel.plain, one, one, NULL, 0, NULL);
}

void device_wake(void) {
    device_launch_idle();
    CUDA(cudaStreamSynchronize, NULL);
}
