/* What a machine can do at best, as `faultline calibrate` measures it. */
#ifndef FAULTLINE_STORE_CEILINGS_H
#define FAULTLINE_STORE_CEILINGS_H

#include "store/metrics.h"

typedef enum {
    CEILING_DEVICE_MEMORY,
    CEILING_PAGEABLE_H2D,
    CEILING_PAGEABLE_D2H,
    CEILING_PAGEABLE_BOTH,
    CEILING_PINNED_H2D,
    CEILING_PINNED_D2H,
    CEILING_PINNED_BOTH,
    CEILING_PAGING_H2D,
    CEILING_PAGING_D2H,
    CEILING_PREFETCH_H2D,
    CEILING_PREFETCH_D2H,
    CEILING_LAUNCH,
    CEILING_QUEUED_LAUNCH,
    CEILING_FP32,
    CEILING_FP64,
    CEILING_FP32_TILED,
    CEILING_COUNT
} ceiling;

typedef struct {
    const char *key, *label, *unit;
} ceiling_facts;

extern const ceiling_facts ceiling_table[CEILING_COUNT];

/* The limit that leaves a row the least room, and how near the row comes to it. */
typedef struct {
    const char *name;    /* NULL if it cannot be told */
    double share;        /* the least time that limit allows, over work_ms */
    double kernel_share; /* the same for the kernels alone, over kernel_ms */
} bottleneck;

/* `ceilings` maps keys to values, and may be NULL. */
bottleneck find_bottleneck(const json_t *ceilings, const char *policy, const metrics *row);

#endif
