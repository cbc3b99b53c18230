/* Comparing two runs: which rows match, and what became of their status, answers and speed. */
#include "report/compare/compare.h"

#include "lib/json.h"
#include "lib/str.h"
#include "report/analysis/run_info.h"
#include "report/compare/compare_speed.h"

#include <stdlib.h>
#include <string.h>

/* The beginnings, "WORKLOAD, SIZE", of the reasons for the cases that `all` could not run. */
static json_t *cases_left_out(const results *run) {
    json_t *cases = json_object();
    const json_t *reasons = json_object_get(run->run, "left_out");
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        const char *why = json_string_value(json_array_get(reasons, i));
        if (why) {
            char *name = xasprintf("%.*s", (int)strcspn(why, ":"), why);
            json_object_set_new(cases, name, json_true());
            free(name);
        }
    }
    return cases;
}

/* Why `b` lacks a row that its command asked for; NULL if it was not asked for. */
static const char *why_absent(const results *b, const json_t *left_out, const result_row *row) {
    const json_t *variants = json_object_get(b->run, "variants");
    bool variant_asked = false;
    for (size_t i = 0; i < json_array_size(variants); i++) {
        const char *name = json_string_value(json_array_get(variants, i));
        variant_asked |= name && strcmp(name, row_text(row, "variant")) == 0;
    }
    char *name = xasprintf("%s, %s", row_text(row, "workload"), row_text(row, "size"));
    bool could_not_run = json_object_get(left_out, name) != NULL;
    free(name);
    if (variant_asked && planned_case(b, row)) {
        return "B stopped before this row";
    }
    return variant_asked && could_not_run ? "B could not run this case" : NULL;
}

static bool same_input(const results *a, const results *b, const result_row *row) {
    return strcmp(json_member_text(planned_case(a, row), "input_hash"),
                  json_member_text(planned_case(b, row), "input_hash")) == 0;
}

/* Adds a line for each row of `a` that cannot be measured against `b`, and returns the others. */
static row_pairs match_rows(comparison *found, const results *a, const results *b) {
    row_pairs pairs = {0};
    json_t *left_out = cases_left_out(b);
    for (size_t i = 0; i < a->rows.count; i++) {
        const result_row *row = &a->rows.at[i];
        const result_row *other = results_find(b, row->key);
        comparison_line line = comparison_line_of(CHANGE_NOT_JUDGED, "status", row);
        line.text_a = row_text(row, "status");
        line.text_b = other ? row_text(other, "status") : "absent";
        if (!other) {
            line.reason = why_absent(b, left_out, row);
            if (!line.reason) {
                continue;
            }
            line.verdict = row_is_ok(row) ? CHANGE_MISSING : CHANGE_NOT_JUDGED;
        } else if (!row_is_ok(row)) {
            if (row->status == STATUS_SKIPPED && other->status == STATUS_SKIPPED) {
                continue;
            }
        } else if (!row_is_ok(other)) {
            line.verdict = CHANGE_BROKEN;
        } else if (!same_input(a, b, row)) {
            line.reason = "the input files differ";
            line.in_doubt = true;
        } else {
            PUSH(pairs, (row_pair){row, other});
            continue;
        }
        PUSH(found->lines, line);
    }
    json_decref(left_out);
    return pairs;
}

static void list_unmatched(comparison *found, const results *a, const results *b) {
    json_t *left_out = cases_left_out(b);
    for (size_t i = 0; i < a->rows.count; i++) {
        const result_row *row = &a->rows.at[i];
        if (!results_find(b, row->key) && !why_absent(b, left_out, row)) {
            comparison_line line = comparison_line_of(CHANGE_ONLY_IN_A, "row", row);
            line.in_doubt = true;
            PUSH(found->lines, line);
        }
    }
    json_decref(left_out);
    for (size_t i = 0; i < b->rows.count; i++) {
        if (!results_find(a, b->rows.at[i].key)) {
            PUSH(found->lines, comparison_line_of(CHANGE_ONLY_IN_B, "row", &b->rows.at[i]));
        }
    }
}

/* A finished shard is a deliberate subset, so it lacks nothing. */
static string_list what_it_lacks(const results *run) {
    if (run->rows.count < planned_rows(run->run) ||
        json_array_size(json_object_get(run->run, "missing_shards")) > 0) {
        return run_gaps(run);
    }
    string_list lacks = {0};
    if (run_in_progress(run->run)) {
        PUSH(lacks, xasprintf("%s", "The run is still going, or was stopped."));
    }
    return lacks;
}

static void compare_all_answers(comparison *found, const results *a, const results *b,
                                row_pairs pairs) {
    if (a->traced_program || b->traced_program) { /* its only answer is a process id */
        return;
    }
    if (!json_equal(json_object_get(a->run, "seed"), json_object_get(b->run, "seed"))) {
        PUSH(found->notes, "answers are not compared, since the seeds differ");
        return;
    }
    for (size_t i = 0; i < pairs.count; i++) {
        compare_answers(found, pairs.at[i].a, pairs.at[i].b);
    }
}

void compare_runs(comparison *found, const char *only_metric) {
    static results a; /* `found` points into both */
    static results b;
    metric_choice metrics = metrics_chosen(only_metric);
    a = read_for_speed(found->name_a, metrics);
    b = read_for_speed(found->name_b, metrics);
    conditions alike = compare_conditions(found, a.run, b.run);
    string_list a_lacks = what_it_lacks(&a);
    for (size_t i = 0; i < a_lacks.count; i++) {
        PUSH(found->notes, xasprintf("A is incomplete. %s", a_lacks.at[i]));
    }
    free_strings(&a_lacks);
    found->failures = what_it_lacks(&b);

    row_pairs pairs = match_rows(found, &a, &b);
    compare_all_answers(found, &a, &b, pairs);
    compare_speed(found, &a, &b, pairs, metrics, alike);
    list_unmatched(found, &a, &b);
    free(pairs.at);
    free((void *)metrics.at);
}
