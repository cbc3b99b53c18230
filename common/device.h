/* The device in use, and checked CUDA calls. */
#ifndef FAULTLINE_DEVICE_H
#define FAULTLINE_DEVICE_H

#include "common/base.h"
#include "common/probes.h"

#include <cuda_runtime_api.h>
#include <jansson.h>

/* CUDA(cudaFree, pointer) makes the call, and fails with its name and place if it does not work. */
#define CUDA(function, ...) cuda_require(function(__VA_ARGS__), #function, __FILE__, __LINE__)
void cuda_require(cudaError_t result, const char *function, const char *file, int line);

typedef struct {
    int index;
    struct cudaDeviceProp properties;
    char pci_address[32];
    bool emulated; /* the one place that tells the two kinds of device apart */
    bool managed_memory, concurrent_managed_access, pageable_access;
} device_facts;

/* Why the machine has no GPU, or NULL if it has. A GPU that is there but unusable is fatal. */
const char *device_absence(void);

/* Starts the driver, but creates no context. */
device_facts device_describe(int index);
json_t *device_json(const device_facts *device);

/* Creates the context. */
void device_use(const device_facts *device);
int device_in_use(void);

uint64_t device_free_bytes(void);

/* On the default stream, with at least that many threads. */
void device_launch_probe(const fl_kernel *kernel, uint64_t threads, probe_arguments arguments);
void device_launch_idle(void);

/* Launches an empty kernel and waits. The first launch after a CUPTI flush is slow. */
void device_wake(void);

#endif
