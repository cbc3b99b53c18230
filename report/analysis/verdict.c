#include "report/analysis/verdict.h"

#include "store/variant.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *policy_of_row(const result_row *row) {
    const policy_info *policy = variant_policy(row_text(row, "variant"));
    return policy ? policy->name : row_text(row, "variant");
}

static bool uses_cp_async(const result_row *row) {
    return strcmp(policy_of_row(row), row_text(row, "variant")) != 0;
}

static bool can_be_ranked(const result_row *row, scenario_id scenario) {
    return row_has_scenario(row, scenario) && scenario_samples(row, scenario)->count > 0;
}

static int fastest_first(const void *left, const void *right) {
    const ranked_policy *a = left;
    const ranked_policy *b = right;
    if (a->standing.is == STANDING_BEST || b->standing.is == STANDING_BEST) {
        return (b->standing.is == STANDING_BEST) - (a->standing.is == STANDING_BEST);
    }
    double difference = a->standing.over_best.value - b->standing.over_best.value;
    return difference > 0 ? 1 : difference < 0 ? -1 : strcmp(a->policy, b->policy);
}

static void rank(scenario_verdict *verdict) {
    size_t count = verdict->policies.count;
    const process_list **samples = xcalloc(count, sizeof(const process_list *));
    policy_standing *standings = xcalloc(count, sizeof *standings);
    for (size_t i = 0; i < count; i++) {
        samples[i] = scenario_samples(verdict->policies.at[i].row, verdict->scenario);
    }
    const result_row *best = verdict->policies.at[rank_policies(samples, count, standings)].row;
    for (size_t i = 0; i < count; i++) {
        verdict->policies.at[i].standing = standings[i];
        verdict->policies.at[i].ms =
            scenario_time(best, verdict->scenario).value * standings[i].over_best.value;
    }
    free(standings);
    free((void *)samples);
    qsort(verdict->policies.at, count, sizeof(ranked_policy), fastest_first);
    verdict->best = &verdict->policies.at[0];
    for (size_t i = 0; i < count && !verdict->rival; i++) {
        if (verdict->policies.at[i].standing.is == STANDING_SLOWER) {
            verdict->rival = &verdict->policies.at[i];
        }
    }
}

static scenario_verdict judge(const result_case *which, scenario_id scenario) {
    scenario_verdict verdict = {.scenario = scenario};
    for (size_t i = 0; i < which->rows.count; i++) {
        const result_row *row = which->rows.at[i];
        const result_row *plain = case_row(which, policy_of_row(row));
        if (can_be_ranked(row, scenario) && (row == plain || !can_be_ranked(plain, scenario))) {
            PUSH(verdict.policies, (ranked_policy){.policy = policy_of_row(row), .row = row});
        }
    }
    if (verdict.policies.count > 1) {
        rank(&verdict);
    }
    return verdict;
}

static estimate kernel_ratio(const result_row *with, const result_row *without) {
    if (kernel_samples(with)->count > 0 && kernel_samples(without)->count > 0) {
        return paired_ratio(kernel_samples(with), kernel_samples(without));
    }
    return (estimate){row_number(with, "kernel_ms") / row_number(without, "kernel_ms"), NAN, NAN};
}

case_verdict verdict_of(const result_case *which) {
    case_verdict verdict = {.in = {judge(which, USED_ONCE), judge(which, REUSED)}};
    for (size_t i = 0; i < which->rows.count; i++) {
        const result_row *row = which->rows.at[i];
        const result_row *plain = case_row(which, policy_of_row(row));
        if (uses_cp_async(row) && row_is_ok(row) && plain && row_is_ok(plain)) {
            estimate effect = kernel_ratio(row, plain);
            if (isfinite(effect.value)) {
                PUSH(verdict.cp_async, (cp_async_effect){policy_of_row(row), effect});
            }
        }
    }
    return verdict;
}

const ranked_policy *verdict_find(const scenario_verdict *verdict, const char *policy) {
    for (size_t i = 0; verdict->best && i < verdict->policies.count; i++) {
        if (strcmp(verdict->policies.at[i].policy, policy) == 0) {
            return &verdict->policies.at[i];
        }
    }
    return NULL;
}

size_t verdict_count(const scenario_verdict *verdict, standing is) {
    size_t count = 0;
    for (size_t i = 0; verdict->best && i < verdict->policies.count; i++) {
        count += verdict->policies.at[i].standing.is == is;
    }
    return count;
}

/* Over many uses, a chance difference between rounds would outweigh a real one in allocation. */
static double steady_ms_beyond_noise(const scenario_verdict *reused, const ranked_policy *policy) {
    bool may_be_equal = policy->standing.is != STANDING_SLOWER &&
                        policy->standing.over_best.value <= TIE_MARGIN &&
                        !is_shown_slower(scenario_samples(policy->row, reused->scenario),
                                         scenario_samples(reused->best->row, reused->scenario));
    return may_be_equal ? reused->best->ms : policy->ms;
}

const char *fastest_over_uses(const case_verdict *verdict, double uses) {
    const char *fastest = NULL;
    double least = INFINITY;
    for (size_t i = 0; verdict->in[REUSED].best && i < verdict->in[REUSED].policies.count; i++) {
        const ranked_policy *reused = &verdict->in[REUSED].policies.at[i];
        const ranked_policy *once = verdict_find(&verdict->in[USED_ONCE], reused->policy);
        double later_ms = (uses - 1) * steady_ms_beyond_noise(&verdict->in[REUSED], reused);
        if (once && once->ms + later_ms < least) {
            least = once->ms + later_ms;
            fastest = reused->policy;
        }
    }
    return fastest;
}

static size_t processes_of(const scenario_verdict *verdict, size_t place) {
    return scenario_samples(verdict->policies.at[place].row, verdict->scenario)->count;
}

bool verdict_is_from_one_process(const scenario_verdict *verdict) {
    return verdict->best && (processes_of(verdict, 0) == 1 || processes_of(verdict, 1) == 1);
}

bool verdict_differs_from_medians(const scenario_verdict *verdict) {
    for (size_t i = 1; verdict->best && i < verdict->policies.count; i++) {
        if (scenario_time(verdict->policies.at[i].row, verdict->scenario).value <
            scenario_time(verdict->best->row, verdict->scenario).value) {
            return true;
        }
    }
    return false;
}
