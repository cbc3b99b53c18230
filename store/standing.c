#include "store/standing.h"

#include "lib/interval.h"

#include <math.h>
#include <stdlib.h>

/* A verdict compares several policies with one that luck helped to choose, and does so again after
 * every process. At this chance, a few percent of verdicts call an equal policy slower. */
static const double FALSE_LOSS_CHANCE = 0.002;

static number_list round_log_ratios(const number_list *a, const number_list *b) {
    number_list ratios = {0};
    for (size_t i = 0; i < min_u64(a->count, b->count); i++) {
        PUSH(ratios, log(a->at[i] / b->at[i]));
    }
    return ratios;
}

static estimate exponential(estimate of) {
    return (estimate){exp(of.value), exp(of.low), exp(of.high)};
}

static estimate ratio_with_interval(const process_list *a, const process_list *b, double chance) {
    size_t processes = min_u64(a->count, b->count);
    number_list by_process = {0};
    estimate ratio = {NAN, NAN, NAN};
    for (size_t i = 0; i < processes; i++) {
        number_list rounds = round_log_ratios(&a->at[i], &b->at[i]);
        ratio = median_with_interval(&rounds, chance);
        PUSH(by_process, ratio.value);
        free(rounds.at);
    }
    if (processes > 1) {
        ratio = mean_with_interval(&by_process, chance);
    }
    free(by_process.at);
    return exponential(ratio);
}

estimate paired_ratio(const process_list *a, const process_list *b) {
    return ratio_with_interval(a, b, QUOTED_CHANCE);
}

bool is_shown_slower(const process_list *a, const process_list *b) {
    return paired_ratio(a, b).low > TIE_MARGIN ||
           ratio_with_interval(a, b, FALSE_LOSS_CHANCE).low > 1;
}

static policy_standing standing_against(const process_list *own, const process_list *best) {
    estimate ratio = paired_ratio(own, best);
    standing is = ratio.high <= TIE_MARGIN     ? STANDING_TIED
                  : is_shown_slower(own, best) ? STANDING_SLOWER
                                               : STANDING_UNDECIDED;
    return (policy_standing){is, ratio};
}

/* A policy stops being measured once it has lost, perhaps to one that is later only tied. */
static bool lost_to_a_tied_policy(const process_list *const *samples, size_t count,
                                  const policy_standing *standings, size_t index) {
    bool lost = false;
    for (size_t i = 0; i < count && !lost; i++) {
        lost = standings[i].is == STANDING_TIED && is_shown_slower(samples[index], samples[i]);
    }
    return lost;
}

size_t rank_policies(const process_list *const *samples, size_t count, policy_standing *standings) {
    size_t best = 0;
    /* Ratios over different processes need not be transitive, so the search is bounded. */
    bool changed = true;
    for (size_t pass = 0; changed && pass < count; pass++) {
        changed = false;
        for (size_t i = 0; i < count; i++) {
            if (paired_ratio(samples[i], samples[best]).value < 1) {
                best = i;
                changed = true;
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        standings[i] = i == best ? (policy_standing){STANDING_BEST, {1, 1, 1}}
                                 : standing_against(samples[i], samples[best]);
    }
    for (size_t i = 0; i < count; i++) {
        if (standings[i].is == STANDING_UNDECIDED &&
            lost_to_a_tied_policy(samples, count, standings, i)) {
            standings[i].is = STANDING_SLOWER;
        }
    }
    return best;
}

double break_even_rounds(double once_ms, double steady_ms, double rival_once_ms,
                         double rival_steady_ms) {
    if (!(once_ms > rival_once_ms && steady_ms < rival_steady_ms)) {
        return NAN;
    }
    double rounds = (once_ms - rival_once_ms) / (rival_steady_ms - steady_ms);
    return 1 + ceil(rounds * (1 - 1e-12)); /* a rounding error adds no use */
}
