/* How far a whole run may be from another that is just like it. A shared host has slow spells of
 * every length, so a run is taken to be as uncertain as one of its processes, however many it has.
 */
#ifndef FAULTLINE_REPORT_COMPARE_UNSTEADINESS_H
#define FAULTLINE_REPORT_COMPARE_UNSTEADINESS_H

#include "store/results.h"

typedef struct {
    size_t metric; /* among those that the run was read with */
    bool of_link;  /* the metric is the steps' time, which stands in for the transfers' */
} witness;

/* For each of the run's rows, a relative deviation between processes: its own, or the median of its
 * case's rows if that is larger, since one row's few processes may all fall in one spell. NaN where
 * the case had a single process. The caller frees the array. */
double *unsteadiness_by_row(const results *run, witness from);

#endif
