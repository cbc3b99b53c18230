/* The unit of evidence is a process, not a repetition: repetitions within one share its luck. Each
 * side's spread between processes is pooled with a prior, so that a run of one process can be
 * compared at all and one of two or three is not trusted too far. A side that is noisier than the
 * prior keeps its own spread, with no fewer degrees of freedom than the prior's. */
#include "report/compare/significance.h"

#include <math.h>
#include <stdlib.h>

static const double FALSE_ALARM = 0.01;
static const double MIN_SAMPLES = 3;
enum { RUN_FREEDOM = 100 }; /* of run_spread, which rests on a whole case in both runs */

/* No row of tests/fixtures/h200-0.1.0 has two repetitions that differ by more than 1.6 times. */
static const double FACTOR_BEYOND_NOISE = 4;

/* Of the logarithms of the processes' medians. */
typedef struct {
    double processes, samples, mean, min, max;
    double observed; /* their variance; 0 for one process */
    double within;   /* the variance of a process's median that its own samples imply */
} evidence;

/* Each estimates the standard deviation of the logarithms of sorted samples. */
static double deviation_by_quartiles(const number_list *sorted) {
    size_t quarter = sorted->count / 4;
    return log(sorted->at[sorted->count - 1 - quarter] / sorted->at[quarter]) / 1.349;
}

/* From the median absolute deviation, which one sample in three cannot raise. It is too low in a
 * small sample, by about n / (n - 0.8). */
static double deviation_by_median(const number_list *sorted, double centre) {
    number_list distances = {0};
    for (size_t i = 0; i < sorted->count; i++) {
        PUSH(distances, fabs(log(sorted->at[i]) - centre));
    }
    double count = (double)sorted->count;
    double deviation = 1.483 * median_of(&distances) * count / (count - 0.8);
    free(distances.at);
    return deviation;
}

static evidence evidence_of(const process_list *side, bool has_odd_round) {
    evidence found = {.processes = (double)side->count, .min = INFINITY, .max = -INFINITY};
    double squares = 0;
    for (size_t i = 0; i < side->count; i++) {
        number_list *own = &side->at[i];
        double centre = log(median_of(own));
        double deviation =
            has_odd_round ? deviation_by_median(own, centre) : deviation_by_quartiles(own);
        found.within += M_PI_2 * pow(deviation, 2) / (double)own->count / found.processes;
        found.mean += centre / found.processes;
        found.min = fmin(found.min, centre);
        found.max = fmax(found.max, centre);
        found.samples += (double)own->count;
        squares += centre * centre;
    }
    if (side->count > 1) {
        found.observed =
            fmax(squares - found.mean * found.mean * found.processes, 0) / (found.processes - 1);
    }
    return found;
}

double spread_between(const process_list *processes) {
    return processes->count > 1 ? sqrt(evidence_of(processes, false).observed) : (double)NAN;
}

typedef struct {
    double variance, freedom;
} mean_error;

static mean_error error_of(evidence side, evidence other, noise_model noise) {
    double prior = noise.process_spread * noise.process_spread + side.within;
    if (side.processes == 1) { /* the other side's processes show how much this one's luck can be */
        prior = fmax(prior, other.observed);
    }
    double seen = side.processes - 1;
    if (side.observed > prior) {
        return (mean_error){side.observed / side.processes, fmax(seen, noise.prior_weight)};
    }
    double pooled =
        (noise.prior_weight * prior + seen * side.observed) / (noise.prior_weight + seen);
    return (mean_error){pooled / side.processes, noise.prior_weight + seen};
}

/* Welch's degrees of freedom, and Bonferroni's share of the false alarms. */
static double margin_between(mean_error a, mean_error b, size_t comparisons) {
    double variance = a.variance + b.variance;
    double freedom =
        variance * variance / (pow(a.variance, 2) / a.freedom + pow(b.variance, 2) / b.freedom);
    return sqrt(variance) *
           student_critical(FALSE_ALARM / (double)comparisons, (uint32_t)(freedom + 1e-9));
}

measured_change measure_change(const process_list *before, const process_list *after,
                               noise_model noise) {
    evidence a = evidence_of(before, noise.has_odd_round);
    evidence b = evidence_of(after, noise.has_odd_round);
    double margin = hypot(
        margin_between(error_of(a, b, noise), error_of(b, a, noise), noise.comparisons),
        noise.run_spread * student_critical(FALSE_ALARM / (double)noise.comparisons, RUN_FREEDOM));
    double change = b.mean - a.mean;
    /* However few or scattered the samples, noise explains no more than this. */
    double low = b.min - a.max - log(FACTOR_BEYOND_NOISE);
    double high = b.max - a.min + log(FACTOR_BEYOND_NOISE);
    bool too_few = fmin(a.samples, b.samples) < MIN_SAMPLES;
    if (!too_few) {
        low = fmax(low, change - margin - noise.machine.up);
        high = fmin(high, change + margin + noise.machine.down);
    }
    return (measured_change){exp(a.mean), exp(b.mean), {exp(change), exp(low), exp(high)}, too_few};
}
