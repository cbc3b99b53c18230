/* What one repetition measures, and how repetitions are summarised. docs/method.md defines each. */
#ifndef FAULTLINE_FIGURES_H
#define FAULTLINE_FIGURES_H

#include "common/base.h"

typedef enum {
    TOTAL_MS,
    WORK_MS,
    DEVICE_MS,
    KERNEL_MS,
    H2D_BYTES,
    D2H_BYTES,
    GPU_FAULTS,
    CPU_FAULTS,
    EVICTED_BYTES,
    KERNELS,
    COPIES,
    THRASHING_EVENTS,
    THROTTLING_EVENTS,
    REMOTE_MAPS,
    DROPPED_RECORDS,
    INVALID_RECORDS,
    FIGURE_COUNT
} figure;

/* NaN stands for "could not be measured". */
typedef struct {
    double of[FIGURE_COUNT];
} figures;

typedef struct {
    const char *column;
    enum { FIGURE_TIME, FIGURE_TALLY, FIGURE_LOSS } kind;
} figure_facts;

extern const figure_facts figure_table[FIGURE_COUNT];

figures figures_unmeasured(void);

/* Over the repetitions that measured it: a time's median, a tally's lower median, a loss's sum. */
figures figures_summarise(const figures *samples, size_t count);

/* A distribution-free interval that holds the median of total_ms with at least 95% confidence.
 * Both ends are NaN below six samples, where none exists. */
void figures_total_interval(const figures *samples, size_t count, double *low, double *high);

#endif
