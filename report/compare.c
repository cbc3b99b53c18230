/* The unit of evidence is a process, not a repetition: repetitions within one share its luck. Each
 * side's spread between processes is pooled with a prior, so that a run of one process can be
 * compared at all and one of two or three is not trusted too far. The prior only ever
 * widens an interval: a side that is noisier than it stands on its own evidence. */
#include "report/compare.h"

#include "common/json.h"
#include "report/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double FALSE_ALARM = 0.01; /* for a whole comparison */
static const double PRIOR_SPREAD = 0.015;
static const double PRIOR_WEIGHT = 4; /* in degrees of freedom */
static const double LEAST_CHANGE = 0.01, SAME_WITHIN = 0.05;

/* In logarithms. */
typedef struct {
    double mean, variance_of_mean, freedom;
} evidence;

static evidence evidence_of(const result_row *row) {
    double count = (double)row->processes.count;
    double sum = 0;
    double squares = 0;
    double within = 0; /* the variance of a process's median that its own samples imply */
    double samples = 0;
    for (size_t i = 0; i < row->processes.count; i++) {
        number_list *own = &row->processes.at[i];
        double centre = log(median_of(own));
        double quartiles = log(own->at[own->count - 1 - own->count / 4] / own->at[own->count / 4]);
        within += pow(0.93 * quartiles, 2) / (double)own->count / count;
        sum += centre;
        squares += centre * centre;
        samples += (double)own->count;
    }
    double scatter = fmax(squares - sum * sum / count, 0);
    double prior = PRIOR_SPREAD * PRIOR_SPREAD + within;
    double weight = count > 1 && scatter / (count - 1) > prior ? 0 : PRIOR_WEIGHT;
    double freedom = weight + count - 1;
    double variance = (weight * prior + scatter) / freedom;
    return (evidence){sum / count, samples >= 3 ? variance / count : (double)NAN, freedom};
}

comparison compare_rows(const result_row *before, const result_row *after, size_t comparisons) {
    evidence a = evidence_of(before);
    evidence b = evidence_of(after);
    double change = b.mean - a.mean;
    comparison result = {exp(a.mean), exp(b.mean), {exp(change), NAN, NAN}, "unclear"};
    double variance = a.variance_of_mean + b.variance_of_mean;
    if (isnan(variance)) {
        return result;
    }
    /* Welch's degrees of freedom, and Bonferroni's share of the false alarms. */
    double freedom =
        variance * variance /
        (pow(a.variance_of_mean, 2) / a.freedom + pow(b.variance_of_mean, 2) / b.freedom);
    double margin = sqrt(variance) *
                    student_critical(FALSE_ALARM / (double)comparisons, (uint32_t)(freedom + 1e-9));
    result.ratio.low = exp(change - margin);
    result.ratio.high = exp(change + margin);
    if (fabs(change) > fmax(margin, LEAST_CHANGE)) {
        result.verdict = change > 0 ? "slower" : "faster";
    } else if (fabs(change) + margin <= SAME_WITHIN) {
        result.verdict = "same";
    }
    return result;
}

static void note_differences(const results *a, const results *b) {
    static const struct {
        const char *part, *key, *label;
    } facts[] = {{"device", "name", "GPU"},
                 {"device", "driver", "driver"},
                 {"device", "toolkit", "toolkit"},
                 {"device", "link", "link"},
                 {"host", "cpu", "CPU"},
                 {"host", "cores", "number of cores"},
                 {"host", "kernel", "Linux"},
                 {"host", "nvidia_module", "kernel module"},
                 {NULL, "commit", "commit"},
                 {NULL, "traced", "tracing"},
                 {NULL, "seed", "seed"}};
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        char *texts[2];
        for (size_t side = 0; side < 2; side++) {
            const json_t *run = side ? b->run : a->run;
            const json_t *fact = json_object_get(
                facts[i].part ? json_object_get(run, facts[i].part) : run, facts[i].key);
            texts[side] = fact ? json_dumps(fact, JSON_ENCODE_ANY) : format("unknown");
        }
        if (strcmp(texts[0], texts[1]) != 0) {
            printf("note: the %s differs: %s in A, %s in B\n", facts[i].label, texts[0], texts[1]);
        }
        free(texts[0]);
        free(texts[1]);
    }
}

static void print_key(const result_row *row) {
    printf("%s %s %s ", row_text(row, "workload"), row_text(row, "variant"), row_text(row, "size"));
    print_plain(stdout, row_text(row, "params"));
    putchar('\n');
}

static void list_unmatched(const results *one, const results *other, const char *side) {
    for (const result_row *row = one->rows.at; row < one->rows.at + one->rows.count; row++) {
        if (!results_find(other, row->key)) {
            printf("only in %s: ", side);
            print_key(row);
        }
    }
}

static bool comparable(const result_row *a, const result_row *b) {
    return b && row_is_ok(a) && row_is_ok(b) && a->processes.count > 0 && b->processes.count > 0;
}

/* Returns whether it is a regression. */
static bool print_pair(const result_row *a, const result_row *b, size_t comparisons) {
    if (comparable(a, b)) {
        comparison found = compare_rows(a, b, comparisons);
        printf("%-8s %9s %9s  %-26s ", found.verdict, time_text(found.before).text,
               time_text(found.after).text, ratio_text(found.ratio).text);
        print_key(a);
        return strcmp(found.verdict, "slower") == 0;
    }
    bool skipped = strcmp(row_text(b, "status"), "skipped") == 0;
    bool broken = row_is_ok(a) && !row_is_ok(b) && !skipped;
    if (!skipped || strcmp(row_text(a, "status"), "skipped") != 0) {
        printf("%-8s %9s %9s  %-26s ", broken ? "broken" : "-", row_text(a, "status"),
               row_text(b, "status"), row_is_ok(a) && row_is_ok(b) ? "not measured" : "");
        print_key(a);
    }
    return broken;
}

static results read_side(const char *folder, const char *column) {
    results run = results_read(folder, column);
    if (run.emulated) {
        refuse("%s was run on the emulated device, whose times are not GPU times and are never "
               "compared",
               folder);
    }
    return run;
}

exit_status compare_runs(const char *folder_a, const char *folder_b, const char *column) {
    static const char *const times[] = {"total_ms", "work_ms", "device_ms", "kernel_ms"};
    size_t known = 0;
    while (known < COUNT_OF(times) && strcasecmp(times[known], column) != 0) {
        known++;
    }
    if (known == COUNT_OF(times)) {
        refuse("--figure is '%s'; it must be total_ms, work_ms, device_ms or kernel_ms", column);
    }
    static results a;
    static results b;
    a = read_side(folder_a, column);
    b = read_side(folder_b, column);
    size_t comparisons = 0;
    size_t shared = 0;
    for (size_t i = 0; i < a.rows.count; i++) {
        const result_row *other = results_find(&b, a.rows.at[i].key);
        shared += other != NULL;
        comparisons += comparable(&a.rows.at[i], other);
    }
    printf("A: %s\nB: %s\n", folder_a, folder_b);
    note_differences(&a, &b);
    printf("\n%-8s %9s %9s  %-26s %s, by row\n", "verdict", "A", "B", "B / A (interval)",
           times[known]);
    bool regressed = false;
    for (size_t i = 0; i < a.rows.count; i++) {
        const result_row *other = results_find(&b, a.rows.at[i].key);
        regressed |= other && print_pair(&a.rows.at[i], other, comparisons);
    }
    list_unmatched(&a, &b, "A");
    list_unmatched(&b, &a, "B");
    fflush(stdout);
    if (shared == 0) {
        refuse("the two runs have no row in common");
    }
    return regressed ? EXIT_FAILED : EXIT_OK;
}
