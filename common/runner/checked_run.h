/* One use or steady round of a variant, announced to the driver and verified. */
#ifndef FAULTLINE_COMMON_RUNNER_CHECKED_RUN_H
#define FAULTLINE_COMMON_RUNNER_CHECKED_RUN_H

#include "common/random.h"
#include "common/runner/variant_result.h"
#include "store/process_request.h"

typedef struct {
    const process_request *request;
    const char *folder;
    fl_random random;             /* orders the variants */
    variant_result *last_managed; /* whose latest sample any late record belongs to; or NULL */
    bool has_paged; /* some variant has used managed or system memory in this process */
} turn_context;

typedef struct {
    scenario keeps;
    bool poisoned;
    bool is_sample;   /* it gives total_ms, and so may give the answers */
    const char *name; /* for the reason of a `wrong` row */
} pass_spec;

/* If the results are wrong, frees the row's buffers, sends it, and returns false. `traced` may be
 * NULL. */
bool run_checked(turn_context *context, variant_result *row, pass_spec pass, metrics *measured,
                 trace *traced);

/* Tells the driver which variant is running, so that it knows whom to blame for a crash. */
void announce_variant(const variant_result *row);

/* After the last turn. */
void collect_late_records(const turn_context *context);

#endif
