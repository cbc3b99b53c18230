/* `faultline compare`. docs/method.md gives the test. */
#ifndef FAULTLINE_COMPARE_H
#define FAULTLINE_COMPARE_H

#include "report/results.h"

typedef struct {
    double before, after; /* geometric means of the processes' medians */
    estimate ratio;       /* after over before */
    const char *verdict;  /* "faster", "slower", "same" or "unclear" */
} comparison;

/* How much of a change the machine's own speed could account for, in logarithms; neither is
 * negative. */
typedef struct {
    double slower, faster;
} drift;

/* From the two rows' control tasks. `column` is the figure being compared. */
drift drift_between(const result_row *before, const result_row *after, const char *column);

/* One of `comparisons` made together; between them all, a false alarm has a small fixed chance. */
comparison compare_rows(const result_row *before, const result_row *after, drift machine,
                        size_t comparisons);

/* Prints the table. EXIT_FAILED if a row became slower, or stopped being ok. */
exit_status compare_runs(const char *folder_a, const char *folder_b, const char *column);

#endif
