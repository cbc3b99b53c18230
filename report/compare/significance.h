/* Whether two sets of samples differ by more than noise. docs/compare.md gives the test. */
#ifndef FAULTLINE_REPORT_COMPARE_SIGNIFICANCE_H
#define FAULTLINE_REPORT_COMPARE_SIGNIFICANCE_H

#include "store/results.h"

/* How far the machine alone could have moved a value each way, in logarithms; neither is negative.
 */
typedef struct {
    double up, down;
} drift;

typedef struct {
    double process_spread; /* the relative deviation between processes, before any is seen */
    double prior_weight;   /* how far that is trusted, in degrees of freedom */
    double run_spread;     /* of the ratio of two whole runs, which more processes do not narrow */
    bool has_odd_round; /* one of a process's samples differs by design, and is no sign of noise */
    drift machine;
    size_t comparisons; /* made together; between them all, a false alarm has a chance of 1% */
} noise_model;

typedef struct {
    double before, after; /* geometric means of the processes' medians */
    estimate ratio;       /* after over before */
    bool too_few_samples; /* to estimate the noise, so the interval is very wide */
} measured_change;

/* The deviation of the logarithms of the processes' medians; NaN without two. Sorts the samples. */
double spread_between(const process_list *processes);

/* Each side has at least one sample. Sorts each process's samples. */
measured_change measure_change(const process_list *before, const process_list *after,
                               noise_model noise);

#endif
