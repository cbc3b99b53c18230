/* `standard`: pageable host memory, cudaMalloc and cudaMemcpy. */
#include "common/policy.h"

#include "trace/trace.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Fresh pages every time, as managed memory gets. malloc() would hand back pages that an earlier
 * repetition had already paid to fault in. */
static uint8_t *map_host_pages(const fl_buffer *buffer) {
    uint8_t *pages =
        mmap(NULL, buffer->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        fail("cannot allocate %s of host memory for '%s': %s",
             readable_bytes((double)buffer->bytes).text, buffer->name, strerror(errno));
    }
    /* Inputs are first touched by being written; outputs here, so that the copy does not pay. */
    uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    for (uint64_t at = 0; buffer->role == FL_OUT && at < buffer->bytes; at += page_bytes) {
        pages[at] = 0;
    }
    return pages;
}

static void allocate_both(fl_buffer *buffer) {
    buffer->now.host = buffer->role == FL_SCRATCH ? NULL : map_host_pages(buffer);
    trace_mark(buffer->name, EVENT_CALL);
    CUDA(cudaMalloc, (void **)&buffer->now.device, buffer->bytes);
}

static void release_both(fl_buffer *buffer) {
    trace_mark(buffer->name, EVENT_CALL);
    CUDA(cudaFree, buffer->now.device);
    if (buffer->now.host) {
        munmap(buffer->now.host, buffer->bytes);
    }
}

static move_outcome upload(const fl_buffer *buffer, bool needs_data) {
    if (!needs_data) {
        return MOVED_NOTHING;
    }
    trace_mark(buffer->name, EVENT_COPY);
    CUDA(cudaMemcpy, buffer->now.device, buffer->now.host, buffer->bytes, cudaMemcpyHostToDevice);
    return MOVE_QUEUED; /* the call returns once the data is staged, perhaps before it arrives */
}

static move_outcome download(const fl_buffer *buffer, bool needs_data) {
    if (!needs_data) {
        return MOVED_NOTHING;
    }
    trace_mark(buffer->name, EVENT_COPY);
    CUDA(cudaMemcpy, buffer->now.host, buffer->now.device, buffer->bytes, cudaMemcpyDeviceToHost);
    return MOVE_FINISHED;
}

const policy standard_policy = {.name = "standard",
                                .allocate = allocate_both,
                                .release = release_both,
                                .to_device = upload,
                                .to_host = download};
