/* Streams. Work runs as late as CUDA's ordering rules allow, so a missing wait reads stale data. */
#include "emulator/emulator.h"

#include <stdlib.h>
#include <string.h>

enum { LEGACY_STREAM_ID = 7 }; /* the number CUPTI gives it */

struct CUstream_st {
    uint32_t id;
    bool blocking; /* ordered against the legacy stream */
    struct CUstream_st *next;
};

static struct CUstream_st *streams;
static operation *queue, **queue_end = &queue; /* all streams' work, in the order submitted */

uint32_t stream_id(cudaStream_t stream) {
    return stream ? stream->id : LEGACY_STREAM_ID;
}

bool stream_exists(cudaStream_t stream) {
    const struct CUstream_st *known = streams;
    while (known && known != stream) {
        known = known->next;
    }
    return known == stream;
}

cudaError_t stream_submit(const operation *work) {
    if (!stream_exists(work->stream)) {
        return cudaErrorInvalidResourceHandle;
    }
    operation *queued = allocate(1, sizeof *queued);
    *queued = *work;
    queued->correlation = current_correlation();
    *queue_end = queued;
    queue_end = &queued->next;
    return cudaSuccess;
}

static cudaError_t perform(const operation *work) {
    if (work->kind == PREFETCH) {
        pager_prefetch(work->memory, work->range, work->to);
        return cudaSuccess;
    }
    if (work->kind == COPY) {
        uint64_t start = timestamp();
        memmove(work->target, work->source, work->range.bytes);
        record_copy(work, start);
        return cudaSuccess;
    }
    if (work->kind == FILL) {
        if (work->memory->paging) {
            pager_populate(work->memory, work->range);
        }
        uint64_t start = timestamp();
        memset(work->memory->view[DEVICE] + work->range.offset, work->value, work->range.bytes);
        record_fill(work, start);
        return cudaSuccess;
    }
    faults_install();
    pager_before_kernel();
    uint64_t start = timestamp();
    cudaError_t error = threads_run(work);
    record_kernel(work, start);
    return error;
}

/* Runs, in order, the queued work that `stream` must follow, or all of it. The legacy stream
 * follows every blocking stream; a blocking stream follows the legacy work submitted before its
 * own last operation, and so everything which that work follows. */
static cudaError_t drain(cudaStream_t stream, bool everything) {
    const operation *last_legacy = NULL;
    const operation *barrier = NULL;
    for (const operation *work = queue; work && stream && stream->blocking; work = work->next) {
        last_legacy = work->stream ? last_legacy : work;
        barrier = work->stream == stream ? last_legacy : barrier;
    }
    cudaError_t error = cudaSuccess;
    operation **link = &queue;
    while (*link) {
        operation *work = *link;
        bool blocking = !work->stream || work->stream->blocking;
        if (!everything && work->stream != stream && !(blocking && (!stream || barrier))) {
            link = &work->next;
            continue;
        }
        barrier = work == barrier ? NULL : barrier;
        error = error != cudaSuccess ? error : perform(work);
        *link = work->next;
        for (size_t i = 0; i < COUNT_OF(work->arguments); i++) {
            free(work->arguments[i]);
        }
        free(work);
    }
    queue_end = link;
    if (!queue) {
        paging_lock_host_out(false);
    }
    if (error != cudaSuccess) {
        poison_context(error);
    }
    return error;
}

cudaError_t stream_wait(cudaStream_t stream) {
    return stream_exists(stream) ? drain(stream, false) : cudaErrorInvalidResourceHandle;
}

cudaError_t stream_wait_all(void) {
    return drain(NULL, true);
}

static cudaError_t create(cudaStream_t *stream, unsigned flags) {
    static uint32_t last_id = LEGACY_STREAM_ID;
    if (!stream || flags > cudaStreamNonBlocking) {
        return cudaErrorInvalidValue;
    }
    *stream = allocate(1, sizeof **stream);
    **stream = (struct CUstream_st){++last_id, flags != cudaStreamNonBlocking, streams};
    streams = *stream;
    return cudaSuccess;
}

static cudaError_t destroy(cudaStream_t stream) {
    if (!stream || !stream_exists(stream)) {
        return cudaErrorInvalidResourceHandle;
    }
    cudaError_t error = stream_wait(stream);
    struct CUstream_st **link = &streams;
    while (*link != stream) {
        link = &(*link)->next;
    }
    *link = stream->next;
    free(stream);
    return error;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags) {
    RETURN_FROM(cudaStreamCreateWithFlags_v5000, true, create(pStream, flags));
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    RETURN_FROM(cudaStreamDestroy_v5050, true, destroy(stream));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    RETURN_FROM(cudaStreamSynchronize_v3020, true, stream_wait(stream));
}

cudaError_t cudaDeviceSynchronize(void) {
    RETURN_FROM(cudaDeviceSynchronize_v3020, true, stream_wait_all());
}
