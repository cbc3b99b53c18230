#include "report/compare/compare_speed.h"

#include "lib/suggest.h"
#include "report/compare/significance.h"
#include "report/compare/unsteadiness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct speed_metric {
    const char *name;
    sample_metric samples;
    bool by_default;
    bool on_kept_buffers;  /* so that it faults in no pages, unless they are managed */
    bool traced;           /* so that the untraced steps must show how unsteady the host was */
    double process_spread; /* the prior of the deviation between processes */
    double prior_weight;   /* in degrees of freedom */
    double run_shift;      /* how far a whole run may differ even on a steady host */
    double strict_limit;   /* the slowdown that --strict needs ruled out */
};

/* The last two come from one traced process, so their priors must stand in for its peers, and
 * their intervals are wide on any host. */
static const speed_metric speed_metrics[] = {
    {"total_ms", {"total_ms", false}, true, false, false, 0.015, 4, 0, 1.05},
    {"steady_ms", {"steady_ms", false}, true, true, false, 0.015, 4, 0, 1.05},
    {"work_ms", {"work_ms", false}, false, false, false, 0.015, 4, 0, 1.05},
    {"device_ms", {"device_ms", false}, false, false, false, 0.015, 4, 0, 1.05},
    {"kernel_ms", {"kernel_ms", false}, true, false, true, 0.015, 30, 0.01, 1.15},
    {"link_gb_s", {"data_ms", true}, true, false, true, 0.05, 30, 0.05, 1.6},
};

static const double MIN_CHANGE = 1.01, SAME_WITHIN = 1.05;
static const double MAX_UNSEEN_SLOWDOWN = 2;  /* an interval that allows more has judged nothing */
static const double UNSEEN_HOST_SHIFT = 0.02; /* where no run has processes to show it */
static const double UNSTEADY_ABOVE = 0.015;
static const double TIMER_JITTER_MS = 0.00025;
static const double DRIFT_GAIN = 1.5; /* workloads feel a slow host more than the controls do */
static const double MAX_DRIFT = 1.75; /* so that a slow host never excuses twice the time */

metric_choice metrics_chosen(const char *name) {
    metric_choice chosen = {0};
    char *known = NULL;
    for (const speed_metric *m = speed_metrics; m < speed_metrics + COUNT_OF(speed_metrics); m++) {
        str_append(&known, ", ", m->name);
        if (name ? strcasecmp(name, m->name) == 0 : m->by_default) {
            PUSH(chosen, m);
        }
    }
    if (chosen.count == 0) {
        refuse("--figure is '%s'%s; it must be one of %s", name, did_you_mean(name, known).text,
               known);
    }
    free(known);
    return chosen;
}

/* The steps' time follows the chosen metrics. */
results read_for_speed(const char *folder, metric_choice metrics) {
    sample_metric wanted[COUNT_OF(speed_metrics) + 1];
    for (size_t i = 0; i < metrics.count; i++) {
        wanted[i] = metrics.at[i]->samples;
    }
    wanted[metrics.count] = (sample_metric){"steps_ms", false};
    return results_read_metrics(folder, wanted, metrics.count + 1);
}

/* Kernels do if they wait for pages, or use host memory in place. */
static bool uses_link(const result_row *row, const speed_metric *judged) {
    bool in_place = !isnan(row_number(row, "kernels")) && isnan(row_number(row, "h2d_bytes"));
    return judged->samples.as_rate || in_place || row_number(row, "gpu_faults") > 0;
}

/* The time of kernels that use no link. The host's noise does not reach it, but it differs between
 * the traced use and the steady rounds. */
static bool is_gpu_time(const result_row *row, const speed_metric *judged) {
    return judged->traced && !uses_link(row, judged);
}

/* The share of a time that depends on the host: all but that of kernels that use no link. */
static double host_share(const result_row *row, const speed_metric *judged) {
    if (uses_link(row, judged)) {
        return 1;
    }
    double in_kernels = row_number(row, "kernel_ms") / row_number(row, judged->samples.column);
    return 1 - fmin(fmax(in_kernels, 0), 1);
}

/* How far the host's own speed could have moved the metric, going by the control tasks. */
static drift host_drift(row_pair pair, const speed_metric *judged) {
    static const char *const controls[] = {"control_launch_ms", "control_memory_ms"};
    drift times = {0, 0};
    bool faults_in_pages = !judged->on_kept_buffers || row_number(pair.a, "gpu_faults") > 0;
    for (size_t i = 0; i < (faults_in_pages ? COUNT_OF(controls) : 1); i++) {
        double change = DRIFT_GAIN * host_share(pair.a, judged) *
                        log(row_number(pair.b, controls[i]) / row_number(pair.a, controls[i]));
        times = (drift){fmax(times.up, change), fmax(times.down, -change)};
    }
    times = (drift){fmin(times.up, log(MAX_DRIFT)), fmin(times.down, log(MAX_DRIFT))};
    return judged->samples.as_rate ? (drift){times.down, times.up} : times;
}

static double bytes_moved(const result_row *row) {
    return row_number(row, "h2d_bytes") + row_number(row, "d2h_bytes");
}

static void give_verdict(comparison_line *line, const speed_metric *judged, double threshold) {
    estimate ratio = line->ratio;
    estimate slowdown = judged->samples.as_rate
                            ? (estimate){1 / ratio.value, 1 / ratio.high, 1 / ratio.low}
                            : ratio;
    double allowed = 1 + threshold / 100;
    double close = fmax(allowed, SAME_WITHIN);
    if (slowdown.low > 1 && slowdown.value > allowed) {
        line->verdict = CHANGE_SLOWER;
    } else if (slowdown.high < 1 && slowdown.value < 1 / MIN_CHANGE) {
        line->verdict = CHANGE_FASTER;
    } else if (slowdown.high <= close && slowdown.low >= 1 / close) {
        line->verdict = CHANGE_SAME;
    } else {
        line->verdict = CHANGE_UNCLEAR;
        line->in_doubt = slowdown.high > fmax(allowed, judged->strict_limit);
    }
    line->speed_judged = line->verdict != CHANGE_UNCLEAR || slowdown.high < MAX_UNSEEN_SLOWDOWN;
}

typedef struct {
    comparison *found;
    const results *a, *b;
    double *unsteady_a, *unsteady_b; /* by row, for the metric in hand */
    conditions alike;
    size_t comparisons;
    double most_drift;
    number_list wall_spreads; /* run_spread() of each wall time that has one */
    bool too_few_samples;
} speed_judge;

/* NaN if both runs had a single process. If one had, the other speaks for it. */
static double run_spread(const speed_judge *judge, row_pair pair, const speed_metric *judged) {
    if (is_gpu_time(pair.a, judged)) {
        return 0;
    }
    double a = judge->unsteady_a[pair.a - judge->a->rows.at];
    double b = judge->unsteady_b[pair.b - judge->b->rows.at];
    return hypot(isnan(a) ? b : a, isnan(b) ? a : b);
}

static void measure_line(speed_judge *judge, comparison_line *line, row_pair pair,
                         const speed_metric *judged, size_t index) {
    drift host = judge->alike.same_machine ? host_drift(pair, judged) : (drift){0, 0};
    double jitter = fmax(TIMER_JITTER_MS / row_number(pair.a, judged->samples.column), 0);
    double spread = run_spread(judge, pair, judged);
    if (!judged->traced && !isnan(spread)) {
        PUSH(judge->wall_spreads, spread);
    }
    bool unseen = isnan(spread) && !judged->traced;
    double shift =
        judged->run_shift + (unseen ? UNSEEN_HOST_SHIFT * host_share(pair.a, judged) : 0);
    noise_model noise = {hypot(judged->process_spread, fmin(jitter, 1)),
                         judged->prior_weight,
                         fmax(spread, 0),
                         is_gpu_time(pair.a, judged),
                         {host.up + shift, host.down + shift},
                         judge->comparisons};
    measured_change change =
        measure_change(&pair.a->metrics.at[index], &pair.b->metrics.at[index], noise);
    line->a = change.before;
    line->b = change.after;
    line->ratio = change.ratio;
    give_verdict(line, judged, judge->found->threshold);
    if (change.too_few_samples) {
        line->reason = "fewer than three samples";
        judge->too_few_samples = true;
    } else {
        judge->most_drift = fmax(judge->most_drift, fmax(host.up, host.down));
    }
}

static void compare_metric(speed_judge *judge, row_pair pair, const speed_metric *judged,
                           size_t index) {
    bool in_a = pair.a->metrics.at[index].count > 0;
    bool in_b = pair.b->metrics.at[index].count > 0;
    if (!in_a && !in_b) {
        return;
    }
    comparison_line line = comparison_line_of(CHANGE_NOT_JUDGED, judged->name, pair.a);
    if (!in_a || !in_b) {
        line.reason = in_a ? "not measured in B" : "not measured in A";
        line.in_doubt = in_a;
    } else if (judge->alike.obstacle) {
        line.reason = "see the note";
        line.in_doubt = true;
    } else if (judged->samples.as_rate && bytes_moved(pair.b) < 0.9 * bytes_moved(pair.a)) {
        line.reason = "B moves fewer bytes"; /* which lowers the rate, and is no regression */
    } else {
        measure_line(judge, &line, pair, judged, index);
    }
    PUSH(judge->found->lines, line);
}

void compare_speed(comparison *found, const results *a, const results *b, row_pairs pairs,
                   metric_choice metrics, conditions alike) {
    speed_judge judge = {.found = found, .a = a, .b = b, .alike = alike};
    for (size_t m = 0; m < metrics.count; m++) {
        for (size_t i = 0; i < pairs.count; i++) {
            judge.comparisons +=
                pairs.at[i].a->metrics.at[m].count > 0 && pairs.at[i].b->metrics.at[m].count > 0;
        }
    }
    for (size_t m = 0; m < metrics.count; m++) {
        witness from = {metrics.at[m]->traced ? metrics.count : m, metrics.at[m]->samples.as_rate};
        judge.unsteady_a = unsteadiness_by_row(a, from);
        judge.unsteady_b = unsteadiness_by_row(b, from);
        for (size_t i = 0; i < pairs.count; i++) {
            compare_metric(&judge, pairs.at[i], metrics.at[m], m);
        }
        free(judge.unsteady_a);
        free(judge.unsteady_b);
    }
    double usual_spread =
        judge.wall_spreads.count > 0 ? median_of(&judge.wall_spreads) / M_SQRT2 : 0;
    if (usual_spread > UNSTEADY_ABOVE) {
        PUSH(found->notes,
             xasprintf("the host was unsteady: times differ by %.0f%% from process to process, and "
                       "the intervals allow whole runs to differ as much",
                       100 * usual_spread));
    }
    free(judge.wall_spreads.at);
    if (judge.most_drift > log(MIN_CHANGE)) {
        PUSH(found->notes,
             xasprintf("the machine's own speed changed between the runs, which could "
                       "account for up to %.0f%%; the intervals allow for it",
                       100 * expm1(judge.most_drift)));
    }
    if (judge.too_few_samples) {
        PUSH(found->notes, "with fewer than three samples only a gross change can be told from "
                           "noise; run more repetitions");
    }
}
