/* Turns whose steady rounds are interleaved: their order, and what each timed part runs beside. */
#include "tests/unit/support.h"

#include "common/runner/turn.h"
#include "store/protocol.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

enum { ROWS = 3, ROUNDS = 5, FIRST_ROUND = 5, ALL_RUNS = FIRST_ROUND + ROUNDS * ROWS };
enum { PINNED, STAGED, UVM };

static const device_info *device;
static const fl_workload *sound_workload;
static variant_result rows[ROWS];

/* Each time that the workload's steps ran: for which row, and how many rows held buffers. */
static struct { size_t row, holders; } runs[2 * ALL_RUNS];
static size_t run_count;
static size_t idle_from; /* from this run on, `staged` computes nothing */

static void watched_steps(fl_run *run, fl_state *state) {
    assert_true(run_count < COUNT_OF(runs));
    runs[run_count].holders = 0;
    for (size_t i = 0; i < ROWS; i++) {
        runs[run_count].row = run == &rows[i].run ? i : runs[run_count].row;
        runs[run_count].holders += rows[i].run.allocated;
    }
    if (run_count++ < idle_from || run != &rows[STAGED].run) {
        sound_workload->steps(run, state);
    }
}

/* `staged` and `uvm` are those near the best when used once. */
static void take_turns(size_t staged_is_idle_from) {
    static const char *names[] = {"pinned", "staged", "uvm"};
    static fl_workload watched;
    fl_job *job = prepared_job("saxpy", (const char *[]){"n=1000", NULL});
    sound_workload = job->workload;
    watched = *sound_workload;
    watched.steps = watched_steps;
    job->workload = &watched;
    run_count = 0;
    idle_from = staged_is_idle_from;
    variant_result *in_order[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        rows[i] = (variant_result){
            .variant = variant_named(names[i]),
            .run = {.job = job, .device = device, .policy = policy_named(names[i])}};
        run_open_on_device(&rows[i].run);
        in_order[i] = &rows[i];
    }
    process_request request = {.warmed_up = {&names[STAGED], 2, 0},
                               .min_steady_rounds = ROUNDS,
                               .max_steady_rounds = ROUNDS};
    take_untraced_turns(&(turn_context){.request = &request, .random = {1}}, in_order, ROWS);
    for (size_t i = 0; i < ROWS; i++) {
        assert_false(rows[i].run.allocated);
        run_close(&rows[i].run);
    }
}

static void a_close_policys_one_use_is_timed_with_no_other_buffers_held(void **state) {
    (void)state;
    take_turns(SIZE_MAX);
    static const size_t whose[] = {STAGED, UVM, PINNED, STAGED, UVM};
    static const size_t holders[] = {1, 1, 1, 2, 3};
    for (size_t i = 0; i < FIRST_ROUND; i++) {
        assert_int_equal(runs[i].row, whose[i]);
        assert_int_equal(runs[i].holders, holders[i]);
    }
}

static void every_policy_has_a_round_before_any_has_another(void **state) {
    (void)state;
    take_turns(SIZE_MAX);
    bool order_changes = false;
    for (size_t first = FIRST_ROUND; first < ALL_RUNS; first += ROWS) {
        unsigned seen = 0;
        for (size_t i = first; i < first + ROWS; i++) {
            seen |= 1U << runs[i].row;
        }
        assert_int_equal(seen, (1U << ROWS) - 1);
        order_changes |= runs[first].row != runs[FIRST_ROUND].row;
    }
    assert_true(order_changes);
    assert_int_equal(run_count, ALL_RUNS + 1); /* the poisoned round that managed buffers need */
    assert_int_equal(runs[ALL_RUNS].row, UVM);
}

static void each_sample_is_of_its_own_rounds(void **state) {
    (void)state;
    take_turns(SIZE_MAX);
    for (size_t i = 0; i < ROWS; i++) {
        assert_int_equal(rows[i].samples.count, 1);
        assert_int_equal(rows[i].steady_rounds.count, ROUNDS);
        assert_near(rows[i].samples.at[0].of[STEADY_MS],
                    metrics_median(&rows[i].steady_rounds, TOTAL_MS).value, 0);
    }
}

static void a_wrong_policy_leaves_at_any_point_and_the_others_finish(void **state) {
    (void)state;
    for (size_t from = 0; from <= ALL_RUNS - ROWS; from++) {
        take_turns(from);
        assert_true(rows[STAGED].sent);
        assert_false(rows[PINNED].sent || rows[UVM].sent);
        assert_int_equal(rows[PINNED].steady_rounds.count, ROUNDS);
        assert_int_equal(rows[UVM].samples.count, 1);
    }
}

int main(void) {
    dup2(open("/dev/null", O_WRONLY), CHANNEL_DESCRIPTOR);
    channel_open();
    device = start_device("pageable=1");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_close_policys_one_use_is_timed_with_no_other_buffers_held),
        cmocka_unit_test(every_policy_has_a_round_before_any_has_another),
        cmocka_unit_test(each_sample_is_of_its_own_rounds),
        cmocka_unit_test(a_wrong_policy_leaves_at_any_point_and_the_others_finish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
