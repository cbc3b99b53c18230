/* An event of a stored trace, reduced to what the findings depend on. */
#ifndef FAULTLINE_HAPPENING_H
#define FAULTLINE_HAPPENING_H

#include "common/base.h"

/* From RAN on, it is the device's work; from PAGED on, a migration. */
typedef enum {
    CALLED_MEMORY, /* to allocate or free, other than from a pool */
    CALLED_COPY,
    CALLED_PREFETCH,
    CALLED_LAUNCH,
    CALLED_WAIT,
    ALLOCATED,
    RELEASED,
    RAN, /* a kernel */
    COPIED,
    GPU_FAULTED,
    CPU_FAULTED,
    CONTENDED, /* the driver saw thrashing, or throttled it */
    PAGED,     /* on demand, or by the driver's guess around a fault */
    PREFETCHED,
    EVICTED,
    NOTHING_OF_NOTE
} happening_kind;

typedef enum { NO_WAY, UP, DOWN } link_way; /* up is to the device */
typedef enum { MEMORY_UNSAID, MEMORY_PAGEABLE, MEMORY_NOT_PAGEABLE } host_memory;

enum { NO_NAME = 0 };

typedef struct {
    double start, end; /* milliseconds */
    uint64_t bytes, offset;
    uint32_t buffer, site; /* among the replay's names */
    uint32_t lane;         /* the stream of device work; the track of a call */
    happening_kind kind;
    link_way way;
    host_memory memory;
} happening;

#endif
