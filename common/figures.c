#include "common/figures.h"

#include <math.h>
#include <stdlib.h>

const figure_facts figure_table[FIGURE_COUNT] = {
    [TOTAL_MS] = {"total_ms", FIGURE_TIME},
    [WORK_MS] = {"work_ms", FIGURE_TIME},
    [DEVICE_MS] = {"device_ms", FIGURE_TIME},
    [KERNEL_MS] = {"kernel_ms", FIGURE_TIME},
    [H2D_BYTES] = {"h2d_bytes", FIGURE_TALLY},
    [D2H_BYTES] = {"d2h_bytes", FIGURE_TALLY},
    [GPU_FAULTS] = {"gpu_faults", FIGURE_TALLY},
    [CPU_FAULTS] = {"cpu_faults", FIGURE_TALLY},
    [EVICTED_BYTES] = {"evicted_bytes", FIGURE_TALLY},
    [KERNELS] = {"kernels", FIGURE_TALLY},
    [COPIES] = {"copies", FIGURE_TALLY},
    [THRASHING_EVENTS] = {"thrashing_events", FIGURE_TALLY},
    [THROTTLING_EVENTS] = {"throttling_events", FIGURE_TALLY},
    [REMOTE_MAPS] = {"remote_maps", FIGURE_TALLY},
    [DROPPED_RECORDS] = {"dropped_records", FIGURE_LOSS},
    [INVALID_RECORDS] = {"invalid_records", FIGURE_LOSS},
};

typedef LIST(double) number_list;

figures figures_unmeasured(void) {
    figures none;
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        none.of[i] = NAN;
    }
    return none;
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static number_list sorted_measurements(const figures *samples, size_t count, size_t which) {
    number_list values = {0};
    for (size_t i = 0; i < count; i++) {
        if (!isnan(samples[i].of[which])) {
            PUSH(values, samples[i].of[which]);
        }
    }
    if (values.count > 0) {
        qsort(values.at, values.count, sizeof(double), ascending);
    }
    return values;
}

static double summarise_one(const number_list *values, size_t which) {
    double lower = values->at[(values->count - 1) / 2];
    if (figure_table[which].kind == FIGURE_TIME) {
        return (lower + values->at[values->count / 2]) / 2;
    }
    if (figure_table[which].kind == FIGURE_TALLY) {
        return lower;
    }
    double sum = 0;
    for (size_t i = 0; i < values->count; i++) {
        sum += values->at[i];
    }
    return sum;
}

figures figures_summarise(const figures *samples, size_t count) {
    figures summary = figures_unmeasured();
    for (size_t which = 0; which < FIGURE_COUNT; which++) {
        number_list values = sorted_measurements(samples, count, which);
        if (values.count > 0) {
            summary.of[which] = summarise_one(&values, which);
        }
        free(values.at);
    }
    return summary;
}

void figures_total_interval(const figures *samples, size_t count, double *low, double *high) {
    number_list values = sorted_measurements(samples, count, TOTAL_MS);
    double n = (double)values.count;
    *low = *high = NAN;
    /* The number of samples below the median is binomial(n, 1/2): trim each end while the chance
     * that the median lies beyond it stays within 2.5%. */
    double tail = 0;
    for (size_t k = 0; k < values.count; k++) {
        tail += exp(lgamma(n + 1) - lgamma((double)k + 1) - lgamma(n - (double)k + 1) - n * M_LN2);
        if (tail > 0.025) {
            break;
        }
        *low = values.at[k];
        *high = values.at[values.count - 1 - k];
    }
    free(values.at);
}
