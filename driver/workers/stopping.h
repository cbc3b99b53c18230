/* Which of a case's variants need another process. Times differ between processes by more than they
 * do within one, with the pages and cores that a process happens to get, so the process is the unit
 * of evidence; and once a policy is known to lose, time spent on it decides nothing. */
#ifndef FAULTLINE_DRIVER_WORKERS_STOPPING_H
#define FAULTLINE_DRIVER_WORKERS_STOPPING_H

#include "store/variant.h"
#include "store/variant_samples.h"

enum { MIN_PROCESSES = 5 };

typedef struct {
    const variant *variant;
    variant_samples found;
    bool active;      /* it is to run in the next process */
    uint64_t reports; /* processes that have sent its row */
} contender;

/* After `processes` timed ones: deactivates the variants that have no part in an open verdict.
 * Returns whether any is still open, or a lone policy's time still noisy. */
bool retire_decided(contender *rows, size_t count, uint64_t processes);

/* Whether every active variant's times are known to PRECISION_WANTED. */
bool all_are_precise(const contender *rows, size_t count);

/* Whether a first repetition's extra costs could change which policy is best used once. */
bool needs_warm_up(const contender *rows, size_t count, size_t index);

/* Whether it is near enough to the best steady_ms for the machine's drift to change its rank. */
bool is_close_when_reused(const contender *rows, size_t count, size_t index);

/* Against the policy that is best used once. */
void set_break_even_rounds(contender *rows, size_t count);

#endif
