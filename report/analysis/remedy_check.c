#include "report/analysis/remedy_check.h"

enum { MAX_REMEDY_POLICIES = 5 };

/* The policies that apply a finding's remedy, the most direct first. */
static const char *const remedy_policies[FINDING_KIND_COUNT][MAX_REMEDY_POLICIES] = {
    [PAGEABLE_COPIES] = {"pinned", "registered", "staged", "pipelined", "graph"},
    [MISSED_OVERLAP] = {"pipelined", "uvm_pipelined", "registered"},
    [DEMAND_PAGING] = {"uvm_prefetch", "uvm_advise", "uvm_pipelined"},
};

/* From the worst to the best. */
typedef enum { NOT_TIMED, DOES_NOT_PAY, NOT_SHOWN, PAYS } outcome;

static outcome outcome_of(const scenario_verdict *verdict, const char *policy, const char *remedy) {
    const ranked_policy *before = verdict_find(verdict, policy);
    const ranked_policy *after = verdict_find(verdict, remedy);
    if (!before || !after || before == after) {
        return NOT_TIMED;
    }
    const process_list *without = scenario_samples(before->row, verdict->scenario);
    const process_list *with = scenario_samples(after->row, verdict->scenario);
    return paired_ratio(without, with).high <= TIE_MARGIN ? DOES_NOT_PAY
           : is_shown_slower(without, with)               ? PAYS
                                                          : NOT_SHOWN;
}

static void check_remedy(const results *run, const case_verdict *verdict, finding *one) {
    static const char *const verbs[] = {
        [DOES_NOT_PAY] = "does not pay", [NOT_SHOWN] = "was not shown to pay", [PAYS] = "pays"};
    const char *chosen = NULL;
    outcome once = NOT_TIMED;
    outcome reused = NOT_TIMED;
    for (size_t i = 0; i < MAX_REMEDY_POLICIES && remedy_policies[one->kind][i]; i++) {
        const char *remedy = remedy_policies[one->kind][i];
        outcome its_once = outcome_of(&verdict->in[USED_ONCE], policy_of_row(one->row), remedy);
        outcome its_reused = outcome_of(&verdict->in[REUSED], policy_of_row(one->row), remedy);
        if (its_once != NOT_TIMED && its_once + its_reused > once + reused) {
            chosen = remedy;
            once = its_once;
            reused = its_reused;
        }
    }
    if (!chosen) {
        return;
    }
    one->refuted = once == DOES_NOT_PAY && reused <= DOES_NOT_PAY;
    const char *first = scenario_phrase(run, USED_ONCE);
    const char *second = scenario_phrase(run, REUSED);
    if (reused == NOT_TIMED) {
        one->measured = xasprintf("%s %s when %s", chosen, verbs[once], first);
    } else if (once == reused) {
        one->measured = xasprintf("%s %s, %s or %s", chosen, verbs[once], first, second);
    } else {
        one->measured = xasprintf("%s %s when %s, but %s when %s", chosen, verbs[once], first,
                                  verbs[reused], second);
    }
}

void check_remedies(const results *run, const case_verdict *verdict, finding_list *found) {
    for (size_t i = 0; i < found->count; i++) {
        check_remedy(run, verdict, &found->at[i]);
    }
}
