/* What each step of a repetition costs under a policy, at a series of buffer sizes. `calibrate`
 * stores it under ceilings.costs.policies.POLICY.{once,steady}, and the predictor reads it. */
#ifndef FAULTLINE_STORE_COSTS_H
#define FAULTLINE_STORE_COSTS_H

#include "store/method.h"

/* The first round on fresh buffers, and a later one on the same buffers. */
typedef enum { ROUND_ONCE, ROUND_STEADY, ROUND_KINDS } round_kind;

typedef enum {
    /* Allocating and freeing. A steady round has none of these. */
    COST_SET_UP,        /* the policy's init() and cleanup(), by the size of the largest buffer */
    COST_INPUT_MEMORY,  /* on the host */
    COST_OUTPUT_MEMORY, /* likewise, and touching it */
    COST_DEVICE_MEMORY,
    /* The host's copy of an input, with the page faults that it takes; and of an output. */
    COST_WRITE,
    COST_READ,
    /* The call of a buffer's first transfer, of a few bytes. It may pin the whole buffer. */
    COST_FIRST_USE,
    /* With nothing else queued: the call, and the whole up to the end of the wait. Where kernels
     * use the host's memory in place, the whole is a kernel that reads it, or writes it. */
    COST_H2D_CALL,
    COST_H2D,
    COST_D2H_CALL,
    COST_D2H,
    COST_IN_PLACE, /* a kernel that reads and writes it where the policy has put it */
    /* minimal_job(), just after an input of that size has left the host's caches cold: up to the
     * end of its first transfer's call, and the whole. */
    COST_FIRST_CALL,
    COST_FIRST_ROUND,
    /* These do not depend on a size, and have one value. */
    COST_LAUNCH_CALL,
    COST_LAUNCH,
    COST_EVENT_CALL,
    COST_WAIT_CALL,
    /* SHORT_CHAIN and LONG_CHAIN launches, as the policy submits them: the calls, and the whole. */
    COST_SHORT_CHAIN_CALL,
    COST_SHORT_CHAIN,
    COST_LONG_CHAIN_CALL,
    COST_LONG_CHAIN,
    COST_COUNT
} cost;

enum { NUM_COST_SIZES = 14, SHORT_CHAIN = 2, LONG_CHAIN = 64 };

/* The driver fits buffers of up to half a block, pinned or on the device, into shared blocks. */
enum { SHARED_BLOCK_BYTES = 2 << 20, MAX_SHARING_BYTES = SHARED_BLOCK_BYTES / 2 };

extern const char *const round_keys[ROUND_KINDS];
extern const char *const cost_keys[COST_COUNT];
extern const uint64_t cost_sizes[NUM_COST_SIZES];

static inline cost first_cost_of(round_kind kind) {
    return kind == ROUND_ONCE ? COST_SET_UP : COST_WRITE;
}

static inline bool cost_has_sizes(cost which) {
    return which < COST_LAUNCH_CALL;
}

typedef struct {
    double ms[NUM_COST_SIZES];
    size_t sizes; /* the lowest so many were measured */
} cost_curve;

typedef struct {
    cost_curve of[COST_COUNT];
    double multiprocessors;
    double memory_gb_s, fp32_gflop_s, fp32_tiled_gflop_s, fp64_gflop_s, both_ways_gb_s;
} cost_profile;

/* Returns why `ceilings`, which may be NULL, holds no profile of the policy; or NULL. */
const char *costs_read(cost_profile into[ROUND_KINDS], const json_t *ceilings,
                       const char *policy_name);

/* Why the costs do not hold for times that are taken under `method`; NULL if they do, or if there
 * are none. The caller owns it. */
char *costs_mismatch(const json_t *ceilings, run_method method);

/* `ceilings` as a word for a worker, short enough for a command line. The caller owns it. */
char *ceilings_to_word(const json_t *ceilings);

/* Linear between sizes. Beyond the last, in proportion, or flat. */
double cost_ms(const cost_profile *profile, cost which, double bytes);

#endif
