#include "driver/workers/stopping.h"

#include "store/standing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A variant this slow is retired after fewer processes, if it has clearly lost by then. */
static const double VERY_SLOW_MS = 500;
enum { MIN_PROCESSES_IF_VERY_SLOW = 3 };

/* Warming up costs as much as a repetition, and saves a few milliseconds. */
static const double ALWAYS_WARMED_UP_MS = 50;

static const double CLOSE_WITHIN = 1.5; /* beyond which no care in measuring changes a rank */

static bool has_times(const contender *row, metric_id time) {
    return samples_status(&row->found) == STATUS_OK && row->found.samples.count > 0 &&
           !isnan(row->found.samples.at[0].of[time]);
}

/* A policy is judged by its plain variant, or by its cp.async one if that is all that ran. */
static bool stands_for_policy(const contender *rows, size_t count, size_t index, metric_id time) {
    bool stands = has_times(&rows[index], time);
    for (size_t i = 0; stands && rows[index].variant->async && i < count; i++) {
        stands = rows[i].variant->async || !has_times(&rows[i], time) ||
                 strcmp(rows[i].variant->policy, rows[index].variant->policy) != 0;
    }
    return stands;
}

typedef struct {
    standing *by_row; /* STANDING_SLOWER for a row that stands for no policy */
    size_t policies, best;
} scenario_ranking;

static scenario_ranking rank_rows(const contender *rows, size_t count, metric_id time) {
    scenario_ranking ranked = {.by_row = xcalloc(count, sizeof(standing))};
    process_list *samples = xcalloc(count, sizeof *samples);
    const process_list **pointers = xcalloc(count, sizeof(const process_list *));
    size_t *row_of = xcalloc(count, sizeof *row_of);
    policy_standing *standings = xcalloc(count, sizeof *standings);
    for (size_t i = 0; i < count; i++) {
        ranked.by_row[i] = STANDING_SLOWER;
        if (stands_for_policy(rows, count, i, time)) {
            samples[ranked.policies] = samples_by_process(&rows[i].found, time);
            pointers[ranked.policies] = &samples[ranked.policies];
            row_of[ranked.policies++] = i;
        }
    }
    ranked.best = row_of[rank_policies(pointers, ranked.policies, standings)];
    for (size_t i = 0; i < ranked.policies; i++) {
        ranked.by_row[row_of[i]] = standings[i].is;
        free_processes(&samples[i]);
    }
    free(standings);
    free(row_of);
    free((void *)pointers);
    free(samples);
    return ranked;
}

static double typical_ms(const contender *row, metric_id time) {
    const variant_samples *found = &row->found;
    return metrics_median(found->samples.count > 0 ? &found->samples : &found->traced_once, time)
        .value;
}

static bool is_open(scenario_ranking ranked, const contender *rows, size_t count) {
    bool open = false;
    for (size_t i = 0; i < count; i++) {
        open |= rows[i].active &&
                (ranked.by_row[i] == STANDING_UNDECIDED ||
                 (ranked.policies == 1 && ranked.best == i && samples_are_noisy(&rows[i].found)));
    }
    return open;
}

bool retire_decided(contender *rows, size_t count, uint64_t processes) {
    scenario_ranking once = rank_rows(rows, count, TOTAL_MS);
    scenario_ranking steady = rank_rows(rows, count, STEADY_MS);
    bool once_open = is_open(once, rows, count);
    bool steady_open = is_open(steady, rows, count);
    for (size_t i = 0; i < count; i++) {
        bool contends_once = once.by_row[i] != STANDING_SLOWER;
        bool contends_steady = steady.by_row[i] != STANDING_SLOWER;
        if (processes >= MIN_PROCESSES) {
            rows[i].active &= (once_open && contends_once) || (steady_open && contends_steady);
        } else if (processes >= MIN_PROCESSES_IF_VERY_SLOW &&
                   typical_ms(&rows[i], TOTAL_MS) > VERY_SLOW_MS) {
            rows[i].active &= contends_once || contends_steady;
        }
    }
    free(once.by_row);
    free(steady.by_row);
    return once_open || steady_open;
}

bool all_are_precise(const contender *rows, size_t count) {
    bool precise = true;
    for (size_t i = 0; i < count; i++) {
        precise &= !rows[i].active || (is_precise(samples_median(&rows[i].found, TOTAL_MS)) &&
                                       (!has_times(&rows[i], STEADY_MS) ||
                                        is_precise(samples_median(&rows[i].found, STEADY_MS))));
    }
    return precise;
}

/* Infinite until a row has been timed. */
static double close_up_to_ms(const contender *rows, size_t count, metric_id time) {
    double quickest = INFINITY;
    for (size_t i = 0; i < count; i++) {
        quickest = rows[i].active ? fmin(quickest, typical_ms(&rows[i], time)) : quickest;
    }
    return CLOSE_WITHIN * quickest;
}

bool needs_warm_up(const contender *rows, size_t count, size_t index) {
    return !(typical_ms(&rows[index], TOTAL_MS) >
             fmax(ALWAYS_WARMED_UP_MS, close_up_to_ms(rows, count, TOTAL_MS)));
}

bool is_close_when_reused(const contender *rows, size_t count, size_t index) {
    return !(typical_ms(&rows[index], STEADY_MS) > close_up_to_ms(rows, count, STEADY_MS));
}

/* A gain within the noise would give a break-even count that means nothing. */
static bool gain_may_be_noise(const contender *row, const contender *rival) {
    process_list own = samples_by_process(&row->found, STEADY_MS);
    process_list other = samples_by_process(&rival->found, STEADY_MS);
    bool may_be = !isnan(paired_ratio(&other, &own).low) && !is_shown_slower(&other, &own);
    free_processes(&own);
    free_processes(&other);
    return may_be;
}

static estimate ratio_of(const contender *row, const contender *rival, metric_id time) {
    process_list own = samples_by_process(&row->found, time);
    process_list other = samples_by_process(&rival->found, time);
    estimate ratio = paired_ratio(&own, &other);
    free_processes(&own);
    free_processes(&other);
    return ratio;
}

/* As a verdict has it: the best policy's median, times the row's ratio to that policy. */
static double paired_ms(const contender *row, const contender *best, metric_id time) {
    return samples_median(&best->found, time).value * ratio_of(row, best, time).value;
}

void set_break_even_rounds(contender *rows, size_t count) {
    scenario_ranking once = rank_rows(rows, count, TOTAL_MS);
    scenario_ranking steady = rank_rows(rows, count, STEADY_MS);
    const contender *best_once = &rows[once.best];
    const contender *best_steady = &rows[steady.best];
    for (contender *row = rows; row < rows + count; row++) {
        if (has_times(row, STEADY_MS) && !gain_may_be_noise(row, best_once)) {
            row->found.break_even_rounds = break_even_rounds(
                paired_ms(row, best_once, TOTAL_MS), paired_ms(row, best_steady, STEADY_MS),
                paired_ms(best_once, best_once, TOTAL_MS),
                paired_ms(best_once, best_steady, STEADY_MS));
        }
    }
    free(once.by_row);
    free(steady.by_row);
}
