/* The ranking rule and the stopping rule, on made-up samples whose true times are known. */
#include "tests/unit/support.h"

#include "common/random.h"
#include "driver/workers/stopping.h"
#include "store/standing.h"

#include <math.h>
#include <stdlib.h>

enum { ROUNDS = 3, TRIALS = 400, MAX_ROWS = 4, MAX_PROCESSES = 30 };

typedef struct {
    const char *variant;
    double once_ms, steady_ms;
    double spread; /* the deviation of a process's times from those, as a fraction */
} truth;

typedef struct {
    contender rows[MAX_ROWS];
    size_t count;
    uint64_t processes;
} made_up_case;

static fl_random noise = {1};
static double host_spread; /* of a factor that falls on all of a process's variants alike */

static double scatter(double spread) {
    double normal =
        sqrt(-2 * log(1 - fl_random_unit(&noise))) * cos(2 * M_PI * fl_random_unit(&noise));
    return exp(spread * normal);
}

static void add_process(made_up_case *to, const truth *truths) {
    double host = scatter(host_spread);
    for (size_t i = 0; i < to->count; i++) {
        variant_samples *found = &to->rows[i].found;
        double once = truths[i].once_ms * host * scatter(truths[i].spread);
        double steady = truths[i].steady_ms * host * scatter(truths[i].spread);
        for (int round = 0; to->rows[i].active && round < ROUNDS; round++) {
            metrics sample = metrics_unmeasured();
            sample.of[TOTAL_MS] = once * scatter(truths[i].spread / 2);
            sample.of[STEADY_MS] = steady * scatter(truths[i].spread / 2);
            PUSH(found->samples, sample);
        }
        if (to->rows[i].active) {
            PUSH(found->process_ends, found->samples.count);
        }
    }
    to->processes++;
}

/* As a default run does, with a budget of MAX_PROCESSES. `truths` ends with an empty entry. */
static made_up_case measure(const truth *truths) {
    made_up_case made = {0};
    for (; truths[made.count].variant; made.count++) {
        made.rows[made.count] = (contender){variant_named(truths[made.count].variant),
                                            {.message = row_message(STATUS_OK, "")},
                                            .active = true};
    }
    bool open = true;
    while (made.processes < MIN_PROCESSES || (open && made.processes < MAX_PROCESSES)) {
        add_process(&made, truths);
        open = retire_decided(made.rows, made.count, made.processes);
    }
    return made;
}

static void release(made_up_case *made) {
    for (size_t i = 0; i < made->count; i++) {
        samples_free(&made->rows[i].found);
    }
}

static uint64_t processes_of(const made_up_case *made, size_t row) {
    return made->rows[row].found.process_ends.count;
}

static void rank_when_reused(const made_up_case *made, policy_standing *found) {
    process_list samples[MAX_ROWS];
    const process_list *pointers[MAX_ROWS];
    for (size_t i = 0; i < made->count; i++) {
        samples[i] = samples_by_process(&made->rows[i].found, STEADY_MS);
        pointers[i] = &samples[i];
    }
    rank_policies(pointers, made->count, found);
    for (size_t i = 0; i < made->count; i++) {
        free_processes(&samples[i]);
    }
}

typedef struct {
    unsigned first[STANDING_UNDECIDED + 1], second[STANDING_UNDECIDED + 1];
} standing_counts;

/* Of two policies when reused, over TRIALS cases. */
static standing_counts count_standings(double second_over_first, double spread) {
    standing_counts counts = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        made_up_case made = measure((truth[]){
            {"standard", 30, 10, spread}, {"pinned", 30, 10 * second_over_first, spread}, {0}});
        policy_standing found[2];
        rank_when_reused(&made, found);
        counts.first[found[0].is]++;
        counts.second[found[1].is]++;
        release(&made);
    }
    return counts;
}

/* The first policy was the best when the third was retired, and is only tied at the end. */
static void a_policy_that_lost_to_a_tied_one_is_slower(void **state) {
    (void)state;
    static const double times[][8] = {{100, 100, 100, 100, 100, 102, 102, 102},
                                      {103, 98, 103, 98, 101, 99, 99, 99},
                                      {103, 103, 103, 103, 103}};
    process_list samples[COUNT_OF(times)] = {0};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        for (size_t j = 0; j < COUNT_OF(times[i]) && times[i][j] > 0; j++) {
            number_list process = {0};
            PUSH(process, times[i][j]);
            PUSH(samples[i], process);
        }
    }
    policy_standing found[COUNT_OF(times)];
    rank_policies((const process_list *[]){&samples[0], &samples[1], &samples[2]}, 3, found);
    assert_int_equal(found[1].is, STANDING_BEST);
    assert_int_equal(found[0].is, STANDING_TIED);
    assert_true(found[2].over_best.low < 1 && found[2].over_best.high > TIE_MARGIN);
    assert_int_equal(found[2].is, STANDING_SLOWER);
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        free_processes(&samples[i]);
    }
}

static void a_slowdown_of_5_percent_is_found_on_an_unsteady_host(void **state) {
    (void)state;
    host_spread = 0.3;
    standing_counts counts = count_standings(1.05, 0.01);
    assert_int_equal(counts.first[STANDING_BEST], TRIALS);
    assert_in_range(counts.second[STANDING_SLOWER], TRIALS * 9 / 10, TRIALS);
    assert_int_equal(count_standings(1.1, 0.01).second[STANDING_SLOWER], TRIALS);
}

static void equal_policies_are_tied(void **state) {
    (void)state;
    host_spread = 0.3;
    standing_counts counts = count_standings(1, 0.01);
    assert_int_equal(counts.first[STANDING_TIED] + counts.second[STANDING_TIED], TRIALS);
    counts = count_standings(1, 0.02);
    assert_in_range(counts.first[STANDING_SLOWER] + counts.second[STANDING_SLOWER], 0, TRIALS / 20);
}

/* The best of several looks better than it is, and every process is another chance to be wrong. */
static void few_verdicts_among_equal_policies_call_any_slower(void **state) {
    (void)state;
    host_spread = 0;
    unsigned wrong = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        made_up_case made = measure((truth[]){{"pinned", 300, 25, 0.04},
                                              {"pipelined", 300, 25, 0.04},
                                              {"graph", 300, 25, 0.04},
                                              {"registered", 60, 25, 0.04},
                                              {0}});
        policy_standing found[MAX_ROWS];
        rank_when_reused(&made, found);
        bool any = false;
        for (size_t i = 0; i < made.count; i++) {
            any |= found[i].is == STANDING_SLOWER;
        }
        wrong += any;
        release(&made);
    }
    assert_in_range(wrong, 0, TRIALS / 10);
}

/* Of a policy whose time is that many times its rival's, in each process. */
static policy_standing standing_with(const double *ratios, size_t count) {
    process_list rival = {0};
    process_list own = {0};
    for (size_t i = 0; i < count; i++) {
        PUSH(rival, (number_list){0});
        PUSH(own, (number_list){0});
        PUSH(rival.at[i], 10.0 + (double)i);
        PUSH(own.at[i], (10.0 + (double)i) * ratios[i]);
    }
    policy_standing found[2];
    rank_policies((const process_list *[]){&rival, &own}, 2, found);
    free_processes(&rival);
    free_processes(&own);
    return found[1];
}

static void each_standing_follows_from_the_interval(void **state) {
    (void)state;
    assert_int_equal(standing_with((double[]){1, 1, 1}, 3).is, STANDING_TIED);
    assert_int_equal(standing_with((double[]){1.04, 1.041, 1.039}, 3).is, STANDING_TIED);
    assert_int_equal(standing_with((double[]){1.06, 1.061, 1.059}, 3).is, STANDING_SLOWER);
    assert_int_equal(standing_with((double[]){0.9, 1.3, 1.1}, 3).is, STANDING_UNDECIDED);
    assert_int_equal(standing_with((double[]){0.9, 0.99, 1.01}, 3).is, STANDING_BEST);
    assert_int_equal(standing_with((double[]){3}, 1).is, STANDING_UNDECIDED);
    /* An H200 gave these for `graph` over `pinned`, which did the same work in the same memory. */
    policy_standing lucky = standing_with((double[]){1.079, 1.034, 1.007, 1.033, 1.037}, 5);
    assert_true(lucky.over_best.low > 1);
    assert_int_equal(lucky.is, STANDING_UNDECIDED);
    /* The logarithms have mean 0.2 and deviation 0.1, and t is 4.3027 at two degrees of freedom. */
    estimate ratio = standing_with((double[]){exp(0.1), exp(0.2), exp(0.3)}, 3).over_best;
    assert_near(log(ratio.value), 0.2, 1e-9);
    assert_near(log(ratio.high), 0.2 + 0.43027 / sqrt(3), 1e-4);
}

static void processes_go_to_the_policies_that_are_undecided(void **state) {
    (void)state;
    host_spread = 0;
    made_up_case made = measure((truth[]){{"standard", 30, 10, 0.001},
                                          {"pinned", 60, 10, 0.4}, /* loses only when used once */
                                          {"uvm", 90, 90, 0.001},
                                          {"async", 30, 10, 0.4},
                                          {0}});
    assert_true(made.processes > MIN_PROCESSES);
    assert_int_equal(processes_of(&made, 0), made.processes);
    assert_int_equal(processes_of(&made, 1), made.processes);
    assert_int_equal(processes_of(&made, 2), MIN_PROCESSES);
    assert_int_equal(processes_of(&made, 3), MIN_PROCESSES);
    release(&made);
}

static void the_winner_of_a_decided_scenario_is_not_run_for_the_other(void **state) {
    (void)state;
    host_spread = 0;
    made_up_case made = measure((truth[]){
        {"staged", 30, 90, 0.001}, {"pinned", 900, 10, 0.2}, {"registered", 300, 10, 0.2}, {0}});
    assert_true(made.processes > MIN_PROCESSES);
    assert_int_equal(processes_of(&made, 0), MIN_PROCESSES);
    assert_int_equal(processes_of(&made, 1), made.processes);
    assert_int_equal(processes_of(&made, 2), made.processes);
    release(&made);
}

static void a_clear_case_stops_at_once_and_a_very_slow_loser_sooner(void **state) {
    (void)state;
    host_spread = 0;
    made_up_case made = measure((truth[]){{"standard", 3000, 900, 0.01},
                                          {"pinned", 9000, 300, 0.01},
                                          {"uvm", 9000, 9000, 0.01},
                                          {0}});
    assert_int_equal(made.processes, MIN_PROCESSES);
    assert_int_equal(processes_of(&made, 1), MIN_PROCESSES);
    assert_int_equal(processes_of(&made, 2), 3);
    release(&made);
}

static void a_lone_policy_runs_while_it_is_noisy(void **state) {
    (void)state;
    host_spread = 0;
    made_up_case quiet = measure((truth[]){{"async", 30, 10, 0.001}, {0}});
    made_up_case noisy = measure((truth[]){{"async", 30, 10, 0.4}, {0}});
    assert_int_equal(quiet.processes, MIN_PROCESSES);
    assert_int_equal(noisy.processes, MAX_PROCESSES);
    assert_true(all_are_precise(quiet.rows, 1));
    assert_false(all_are_precise(noisy.rows, 1));
    release(&quiet);
    release(&noisy);
}

static void break_even_is_against_the_policy_that_is_best_once(void **state) {
    (void)state;
    host_spread = 0;
    static const truth truths[] = {{"pinned", 195, 20, 0},
                                   {"standard", 100, 80, 0},
                                   {"uvm", 150, 90, 0},
                                   {"staged", 120, 60, 0},
                                   {0}};
    made_up_case made = measure(truths);
    /* The host then speeds up, which the policies that have lost are not there to see. */
    for (int i = 0; i < 8; i++) {
        add_process(&made, (truth[MAX_ROWS]){{"pinned", 97.5, 10, 0}, {"standard", 50, 40, 0}});
    }
    set_break_even_rounds(made.rows, made.count);
    /* 235 ms against 260; not 215 against 180. */
    assert_near(made.rows[0].found.break_even_rounds, 3, 0);
    assert_false(made.rows[1].found.break_even_rounds > 0);
    assert_false(made.rows[2].found.break_even_rounds > 0);
    assert_near(made.rows[3].found.break_even_rounds, 2, 0); /* level at 180 ms */
    release(&made);
}

static void only_policies_near_the_best_are_warmed_up_or_interleaved(void **state) {
    (void)state;
    made_up_case made = measure(
        (truth[]){{"staged", 60, 40, 0}, {"pinned", 400, 30, 0}, {"standard", 85, 50, 0}, {0}});
    for (size_t i = 0; i < made.count; i++) {
        made.rows[i].active = true;
    }
    for (size_t i = 0; i < made.count; i++) {
        assert_int_equal(needs_warm_up(made.rows, made.count, i), i != 1);
        assert_int_equal(is_close_when_reused(made.rows, made.count, i), i != 2);
    }
    release(&made);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_policy_that_lost_to_a_tied_one_is_slower),
        cmocka_unit_test(a_slowdown_of_5_percent_is_found_on_an_unsteady_host),
        cmocka_unit_test(equal_policies_are_tied),
        cmocka_unit_test(few_verdicts_among_equal_policies_call_any_slower),
        cmocka_unit_test(each_standing_follows_from_the_interval),
        cmocka_unit_test(processes_go_to_the_policies_that_are_undecided),
        cmocka_unit_test(the_winner_of_a_decided_scenario_is_not_run_for_the_other),
        cmocka_unit_test(a_clear_case_stops_at_once_and_a_very_slow_loser_sooner),
        cmocka_unit_test(a_lone_policy_runs_while_it_is_noisy),
        cmocka_unit_test(break_even_is_against_the_policy_that_is_best_once),
        cmocka_unit_test(only_policies_near_the_best_are_warmed_up_or_interleaved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
