/* The harness's own kernels. They stage nothing, so only `plain` is set. */
#ifndef FAULTLINE_COMMON_DEVICE_PROBES_H
#define FAULTLINE_COMMON_DEVICE_PROBES_H

#include "common/kernel.h"

#include <vector_types.h>

enum { PROBE_THREADS = 256, PROBE_CHAINS = 8, PROBE_UNROLL = 32 };
enum { PROBE_TILE_DEPTH = 8, PROBE_TILE_SUMS = 64 /* of a thread */ };

/* Every thread works on the element with its own number. */
typedef struct {
    float4 *a;
    const float4 *b, *c;
    uint64_t count;
    uint32_t rounds, pattern;
} probe_arguments;

FL_DECLARE_KERNEL(idle);     /* nothing, and takes no arguments */
FL_DECLARE_KERNEL(scramble); /* a = values that no memory system can compress */
FL_DECLARE_KERNEL(triad);    /* a = b + 3 c */
FL_DECLARE_KERNEL(fill);     /* the first `count` of a = pattern */

/* a = b, rotated. It takes an fl_work first, as a workload's kernels do. */
FL_DECLARE_KERNEL(relay);

/* rounds * PROBE_UNROLL * PROBE_CHAINS multiply-adds */
FL_DECLARE_KERNEL(arithmetic_fp32);
FL_DECLARE_KERNEL(arithmetic_fp64);

/* rounds * PROBE_TILE_DEPTH * PROBE_TILE_SUMS multiply-adds, of tiles of b and c */
FL_DECLARE_KERNEL(tiled_product);

#endif
