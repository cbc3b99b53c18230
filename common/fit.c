/* The free-memory guard. Managed memory beyond what is free on a GPU can hang it. */
#include "common/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_BLOCK_BYTES = 2 << 20 }; /* the unit in which the driver hands out memory */

double job_footprint(const fl_job *job) {
    double bytes = 0;
    for (size_t i = 0; i < job->buffers.count; i++) {
        bytes += ceil((double)job->buffers.at[i]->bytes / DEVICE_BLOCK_BYTES) * DEVICE_BLOCK_BYTES;
    }
    return bytes;
}

/* The policy's copy of every buffer that the host sees, and the harness's inputs and outputs. */
static double host_footprint(const fl_job *job) {
    double bytes = job->own_bytes;
    for (size_t i = 0; i < job->buffers.count; i++) {
        const fl_buffer *buffer = job->buffers.at[i];
        int copies = buffer->role == FL_SCRATCH ? 0 : buffer->role == FL_INOUT ? 3 : 2;
        bytes += copies * (double)buffer->bytes;
    }
    return bytes;
}

/* The number after `prefix` on a line of a kernel file; infinite if there is none. */
static double read_limit(const char *path, const char *prefix) {
    double limit = INFINITY;
    FILE *file = fopen(path, "re");
    char line[256];
    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, prefix, strlen(prefix)) == 0) {
            char *end = NULL;
            double number = strtod(line + strlen(prefix), &end);
            limit = end > line + strlen(prefix) ? number : limit;
        }
    }
    if (file) {
        fclose(file);
    }
    return limit;
}

void job_require_fit(const fl_job *job, uint64_t device_bytes, const char *which_bytes) {
    if (job_footprint(job) > (double)device_bytes) {
        refuse("%s (%s) cannot fit: it needs %s of device memory, and the device has %s %s",
               job->workload->name, params_describe(job), readable_bytes(job_footprint(job)).text,
               readable_bytes((double)device_bytes).text, which_bytes);
    }
    double available = fmin(read_limit("/proc/meminfo", "MemAvailable:") * 1024,
                            read_limit("/sys/fs/cgroup/memory.max", ""));
    if (host_footprint(job) > available) {
        refuse("%s (%s) cannot fit: it needs %s of host memory, and %s is available",
               job->workload->name, params_describe(job), readable_bytes(host_footprint(job)).text,
               readable_bytes(available).text);
    }
}
