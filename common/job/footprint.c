/* The memory that a job needs, the room that --oversubscribe leaves it, and the free-memory guard.
 * Managed memory beyond what is free on a GPU can hang it. */
#include "common/job/job.h"

#include "lib/meminfo.h"

#include <math.h>
#include <unistd.h>

enum { MAX_PACKED_BYTES = 1 << 20 }; /* allocations up to this size share a block */

/* How far the factor that results may be from the one asked for. */
static const double FACTOR_TOLERANCE = 0.1;

static double whole_blocks(double bytes) {
    return ceil(bytes / DEVICE_BLOCK_BYTES) * DEVICE_BLOCK_BYTES;
}

/* The device memory that the buffers take. The driver packs small ones into shared blocks. */
static double allocated_bytes(const fl_job *job, bool scratch_only) {
    uint64_t page = (uint64_t)getpagesize();
    uint64_t left_in_block = 0;
    double total = 0;
    for (size_t i = 0; i < job->buffers.count; i++) {
        const fl_buffer *buffer = job->buffers.at[i];
        if (scratch_only && buffer->host_visible) {
            continue;
        }
        if (buffer->bytes > MAX_PACKED_BYTES) {
            total += whole_blocks((double)buffer->bytes);
            continue;
        }
        uint64_t bytes = fl_divide_up(buffer->bytes, page) * page;
        if (bytes > left_in_block) {
            total += DEVICE_BLOCK_BYTES;
            left_in_block = DEVICE_BLOCK_BYTES;
        }
        left_in_block -= bytes;
    }
    return total;
}

static double footprint(const fl_job *job) {
    double bytes = 0;
    for (size_t i = 0; i < job->buffers.count; i++) {
        bytes += (double)job->buffers.at[i]->bytes;
    }
    return bytes;
}

double job_scratch_footprint(const fl_job *job) {
    return allocated_bytes(job, true);
}

double job_oversubscription(const fl_job *job) {
    return footprint(job) / job_device_bytes(job);
}

/* Up to a factor of 1 the buffers must fit, and above it they must not. */
double job_device_bytes(const fl_job *job) {
    double factor = job->oversubscription;
    double bytes = footprint(job);
    if (factor <= 1) {
        return fmax(allocated_bytes(job, false), factor > 0 ? whole_blocks(bytes / factor) : 0);
    }
    double nearest = round(bytes / factor / DEVICE_BLOCK_BYTES) * DEVICE_BLOCK_BYTES;
    return nearest < bytes ? nearest : fmax(whole_blocks(bytes) - DEVICE_BLOCK_BYTES, 0);
}

void job_require_factor_reached(const fl_job *job) {
    double factor = job->oversubscription;
    if (factor > 1 && (job_device_bytes(job) == 0 ||
                       fabs(job_oversubscription(job) / factor - 1) > FACTOR_TOLERANCE)) {
        double enough = factor * DEVICE_BLOCK_BYTES * (1 / FACTOR_TOLERANCE + 1);
        refuse("%s (%s) is too small to reach a factor of %g: its buffers take %s, and device "
               "memory comes in blocks of 2 MiB. Use a larger size; %s is always enough",
               job->workload->name, params_describe(job), factor,
               readable_bytes(footprint(job)).text, readable_bytes(enough).text);
    }
}

/* The policy's copy of every buffer that the host sees, and the harness's inputs and outputs.
 * What prepare() has filled is already missing from the memory available. */
double job_host_bytes(const fl_job *job, uint64_t sets, bool with_scratch) {
    double bytes = job->prepared ? 0 : job->own_bytes;
    for (size_t i = 0; i < job->buffers.count; i++) {
        const fl_buffer *buffer = job->buffers.at[i];
        uint64_t copies = (buffer->host_visible || with_scratch ? sets : 0) +
                          (buffer->role & FL_IN && !job->prepared) + ((buffer->role & FL_OUT) != 0);
        bytes += (double)copies * (double)buffer->bytes;
    }
    return bytes;
}

/* CUDA's own figure will not do: it counts the system's file cache as in use. */
uint64_t job_integrated_room(const fl_job *job, uint64_t sets) {
    return (uint64_t)fmax(host_memory_available("") - job_host_bytes(job, sets, false), 0);
}

bool job_suits_interleaving(const fl_job *job, uint64_t sets, double needed,
                            uint64_t device_bytes) {
    /* A smaller set could stay in the host's caches between a program's rounds. */
    const double least_set_bytes = 128 << 20;
    const double numa_nodes = 8; /* every set must fit on the GPU's, of this many at most */
    double set_bytes = job_host_bytes(job, 1, false) - job_host_bytes(job, 0, false);
    return !(job->oversubscription > 0) && set_bytes >= least_set_bytes &&
           2 * needed <= (double)device_bytes &&
           numa_nodes * job_host_bytes(job, sets, false) <= host_memory_available("");
}

char *job_misfit(const fl_job *job, double needed, uint64_t sets, uint64_t device_bytes,
                 const char *which_bytes) {
    const char *why = sets > 1 ? " (under --warm every variant keeps its own buffers)" : "";
    if (needed > (double)device_bytes) {
        return xasprintf("it needs %s of device memory, and the device has %s %s%s",
                         readable_bytes(needed).text, readable_bytes((double)device_bytes).text,
                         which_bytes, why);
    }
    needed = job_host_bytes(job, sets, job->oversubscription > 1);
    double available = host_memory_available("");
    return needed > available
               ? xasprintf("it needs %s of host memory, and %s is available%s",
                           readable_bytes(needed).text, readable_bytes(available).text, why)
               : NULL;
}

void job_require_fit(const fl_job *job, double needed, uint64_t sets, uint64_t device_bytes,
                     const char *which_bytes) {
    char *why = job_misfit(job, needed, sets, device_bytes, which_bytes);
    if (why) {
        next_error.does_not_fit = true;
        refuse("%s (%s) cannot fit: %s", job->workload->name, params_describe(job), why);
    }
}
