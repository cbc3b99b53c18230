/* Intervals and verdicts, against published tables and simulated machines. */
#include "common/random.h"
#include "report/analysis/ratio.h"
#include "report/compare/significance.h"
#include "store/ceilings.h"
#include "tests/unit/support.h"

#include <math.h>
#include <stdlib.h>

static fl_random chance = {1};

static double normal(void) {
    double radius = sqrt(-2 * log(1 - fl_random_unit(&chance)));
    return radius * cos(2 * M_PI * fl_random_unit(&chance));
}

static void student_matches_the_tables(void **state) {
    (void)state;
    assert_near(student_critical(0.05, 1), 12.706, 0.001);
    assert_near(student_critical(0.05, 2), 4.303, 0.001);
    assert_near(student_critical(0.01, 9), 3.250, 0.001);
    assert_near(student_critical(0.001, 30), 3.646, 0.001);
}

static void the_medians_interval_has_the_tabled_ranks(void **state) {
    (void)state;
    static const double ranks[][3] = {{6, 1, 6}, {9, 2, 8}, {20, 6, 15}, {100, 40, 61}};
    for (size_t i = 0; i < COUNT_OF(ranks); i++) {
        number_list values = {0};
        while ((double)values.count < ranks[i][0]) {
            PUSH(values, ranks[i][0] - (double)values.count);
        }
        estimate median = median_with_interval(&values, QUOTED_CHANCE);
        assert_true(median.value == (ranks[i][0] + 1) / 2 && median.low == ranks[i][1] &&
                    median.high == ranks[i][2]);
        values.count = 5;
        assert_false(is_precise(median_with_interval(&values, QUOTED_CHANCE)));
        free(values.at);
    }
    assert_true(is_precise((estimate){100, 99.1, 100.9}));
    assert_false(is_precise((estimate){100, 99.9, 101.1}));
}

/* Each process has a level of its own, around which its samples scatter. */
static result_row simulated(double time, size_t processes, double between) {
    result_row row = {.key = "key"};
    number_list all = {0};
    while (row.processes.count < processes) {
        double level = time * exp(between * normal());
        number_list samples = {0};
        while (samples.count < 9) {
            PUSH(samples, level * exp(0.01 * normal()));
            PUSH(all, samples.at[samples.count - 1]);
        }
        PUSH(row.processes, samples);
    }
    row.cells = json_pack("{so}", "total_ms", json_sprintf("%.9f", median_of(&all)));
    free(all.at);
    return row;
}

static void forget(result_row *row) {
    for (size_t i = 0; i < row->processes.count; i++) {
        free(row->processes.at[i].at);
    }
    free(row->processes.at);
    json_decref(row->cells);
}

typedef struct {
    double slowdown_of_first;
    size_t processes_before, processes_after;
    double between;
} trial;

/* In how many of 200 comparisons, each of 30 values, some interval excludes 1. */
static int alarms(trial of) {
    enum { VALUES = 30 };
    int count = 0;
    for (int attempt = 0; attempt < 200; attempt++) {
        bool any = false;
        for (int i = 0; i < VALUES; i++) {
            result_row a = simulated(10, of.processes_before, of.between);
            result_row b =
                simulated(i == 0 ? 10 * of.slowdown_of_first : 10, of.processes_after, of.between);
            noise_model noise = {.process_spread = 0.015, .prior_weight = 4, .comparisons = VALUES};
            estimate change = measure_change(&a.processes, &b.processes, noise).ratio;
            any |= change.low > 1 || change.high < 1;
            forget(&a);
            forget(&b);
        }
        count += any;
    }
    return count;
}

static void identical_machines_are_seldom_told_apart(void **state) {
    (void)state;
    assert_in_range(alarms((trial){1, 1, 1, 0.015}), 0, 4);
    assert_in_range(alarms((trial){1, 8, 8, 0.015}), 0, 4);
    assert_in_range(alarms((trial){1, 8, 8, 0.05}), 0, 8);
    assert_in_range(alarms((trial){1, 8, 1, 0.05}), 0, 8);
}

static void five_percent_is_found_on_a_quiet_machine(void **state) {
    (void)state;
    assert_in_range(alarms((trial){1.05, 8, 8, 0.01}), 190, 200);
}

static void a_speed_ups_interval_holds_the_truth(void **state) {
    (void)state;
    int held = 0;
    for (int attempt = 0; attempt < 100; attempt++) {
        result_row slow = simulated(20, 6, 0.02);
        result_row fast = simulated(10, 6, 0.02);
        ratio both = {0};
        resampled_row rows[] = {resample_row(&slow, USED_ONCE), resample_row(&fast, USED_ONCE)};
        ratio_add(&both, &rows[0], &rows[1]);
        estimate found = ratio_estimate(&both);
        held += found.low <= 2 && 2 <= found.high;
        assert_true(found.high / found.low < 1.2);
        forget(&slow);
        forget(&fast);
    }
    assert_true(held >= 90);
}

static void the_highest_floor_binds(void **state) {
    (void)state;
    json_t *ceilings =
        json_pack("{sf sf sf sf sf}", "pageable_h2d_gb_s", 10.0, "pageable_d2h_gb_s", 5.0,
                  "device_memory_gb_s", 1000.0, "fp32_gflop_s", 100.0, "launch_us", 10.0);
    metrics row = metrics_unmeasured();
    row.of[WORK_MS] = 100;
    row.of[KERNEL_MS] = 50;
    row.of[H2D_BYTES] = row.of[D2H_BYTES] = 1e8;
    row.of[KERNEL_BYTES] = 1e10;
    bottleneck bound = find_bottleneck(ceilings, "standard", &row);
    assert_string_equal(bound.name, "pageable copies");
    assert_near(bound.share, 0.3, 1e-12);
    assert_near(bound.kernel_share, 0.2, 1e-12);
    row.of[KERNEL_FLOPS] = 4e9;
    assert_string_equal(find_bottleneck(ceilings, "standard", &row).name, "fp32 arithmetic");
    row.of[ROUND_TRIPS] = 5000;
    assert_near(find_bottleneck(ceilings, "standard", &row).share, 0.5, 1e-12);
    assert_null(find_bottleneck(ceilings, "uvm", &row).name);
    json_decref(ceilings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(student_matches_the_tables),
        cmocka_unit_test(the_medians_interval_has_the_tabled_ranks),
        cmocka_unit_test(identical_machines_are_seldom_told_apart),
        cmocka_unit_test(five_percent_is_found_on_a_quiet_machine),
        cmocka_unit_test(a_speed_ups_interval_holds_the_truth),
        cmocka_unit_test(the_highest_floor_binds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
