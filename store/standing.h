/* Where each policy stands against the best, in one scenario. The driver uses this to decide when
 * to stop measuring, and the report to give its verdicts. docs/verdicts.md describes the rule. */
#ifndef FAULTLINE_STORE_STANDING_H
#define FAULTLINE_STORE_STANDING_H

#include "lib/stats.h"

#define TIE_MARGIN 1.05

typedef enum {
    STANDING_BEST,
    STANDING_TIED,      /* shown to be within TIE_MARGIN of the best */
    STANDING_SLOWER,    /* not that, and shown to be slower than the best or a tied one */
    STANDING_UNDECIDED, /* neither was shown */
} standing;

typedef struct {
    standing is;
    estimate over_best; /* its time over the best's */
} policy_standing;

/* The time of `a` over that of `b`, with a 95% interval. Both ran in the same processes, in the
 * same rounds, so these are paired; if one ran in more processes, its later ones are not used. The
 * interval is Student's, on the logarithms of each process's ratio. With a single process it comes
 * from that one's rounds, and says nothing of other processes. */
estimate paired_ratio(const process_list *a, const process_list *b);

/* Whether that interval lies above TIE_MARGIN, or a much wider one above 1. */
bool is_shown_slower(const process_list *a, const process_list *b);

/* Fills in a standing for each of `count` policies, all of which have samples. Returns the best. */
size_t rank_policies(const process_list *const *samples, size_t count, policy_standing *standings);

/* How many uses, the first included, a policy that costs more once needs before its quicker later
 * rounds have made up for it; NaN if they never do. */
double break_even_rounds(double once_ms, double steady_ms, double rival_once_ms,
                         double rival_steady_ms);

#endif
