/* `faultline run`: plans the cases, gives each a worker, and records their rows. */
#include "cli/commands.h"

#include "cli/cases.h"
#include "cli/folder.h"
#include "cli/sizes.h"
#include "cli/tables.h"
#include "common/files.h"
#include "common/json.h"
#include "common/variant.h"
#include "report/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { GPU_REPS = 9 };

typedef struct {
    const options *given;
    target device;
    string_list variants;
    char *folder;
    json_t *rows;
    size_t passed, skipped;
    bool refused;
} session;

/* One case's rows as they come in, by position in the session's variants. */
typedef struct {
    const bench_case *which;
    size_t first_row;
    bool *done;
} progress;

static size_t position_of(string_list names, const char *name) {
    size_t position = 0;
    while (position < names.count && strcmp(names.at[position], name) != 0) {
        position++;
    }
    return position;
}

static string_list variants_chosen(const options *given) {
    string_list typed = split_commas(given->variants, "--variant");
    string_list chosen = {0};
    for (size_t i = 0; i < typed.count || i == 0; i++) {
        bool all = typed.count > 0 && strcasecmp(typed.at[i], "all") == 0;
        const variant *named = typed.count == 0 || all ? NULL : variant_named(typed.at[i]);
        for (const variant *v = variants; v < variants + variant_count; v++) {
            bool wanted = named ? v == named : all || v->classic;
            if (wanted && position_of(chosen, v->name) == chosen.count) {
                PUSH(chosen, v->name);
            }
        }
    }
    free((void *)typed.at);
    return chosen;
}

/* Takes over `row`. Rows stand in the order the variants were asked for, however they arrive. */
static void record(session *s, progress *p, json_t *row) {
    const char *name = json_member_text(row, "variant");
    const char *status = json_member_text(row, "status");
    size_t position = position_of(s->variants, name);
    if (position == s->variants.count || p->done[position]) {
        fail("a worker sent a row for '%s', which it was not asked for", name);
    }
    json_object_set_new(row, "workload", json_from_text(p->which->workload));
    json_object_set_new(row, "size", json_string(p->which->size));
    json_object_set_new(row, "params", json_string(p->which->params));
    json_object_set(row, "device", json_object_get(s->device.facts, "name"));
    if (json_object_get(row, "trace")) {
        json_object_set_new(
            row, "trace", json_sprintf("%s/%s", p->which->folder, json_member_text(row, "trace")));
    }
    s->passed += strcmp(status, "ok") == 0;
    s->skipped += strcmp(status, "skipped") == 0;
    if (strcmp(status, "ok") != 0) {
        say("  %s: %s: %s", name, status, json_member_text(row, "reason"));
    }
    size_t index = p->first_row;
    for (size_t i = 0; i < position; i++) {
        index += p->done[i];
    }
    p->done[position] = true;
    json_array_insert_new(s->rows, index, row);
    tables_write(s->folder, s->rows);
}

static worker start_worker(const session *s, const progress *p) {
    const options *given = s->given;
    request words = case_request("run", p->which, given->seed);
    request_add(&words, "device=%" PRIu64, s->device.index);
    request_add(&words, "reps=%" PRIu64,
                given->reps          ? given->reps
                : s->device.emulated ? 1
                                     : GPU_REPS);
    request_add(&words, "traced=%d", !given->no_trace);
    request_add(&words, "folder=%s/%s", s->folder, p->which->folder);
    for (size_t i = 0; i < s->variants.count; i++) {
        if (!p->done[i]) {
            request_add(&words, "variant=%s", s->variants.at[i]);
        }
    }
    return worker_start(s->device.program, &words, given->timeout);
}

/* If the worker dies, the variant that was running fails; if none was, all that remain do. */
static void supervise(session *s, progress *p) {
    worker w = start_worker(s, p);
    size_t running = s->variants.count;
    for (json_t *message = worker_next(&w); message; message = worker_next(&w)) {
        if (strcmp(json_member_text(message, "type"), "row") == 0) {
            record(s, p, message);
        } else {
            running = position_of(s->variants, json_member_text(message, "variant"));
            json_decref(message);
        }
    }
    char *error = worker_finish(&w);
    s->refused |= w.status == EXIT_REFUSED;
    bool blame_all = running == s->variants.count || p->done[running];
    for (size_t i = 0; i < s->variants.count; i++) {
        if (!p->done[i] && (blame_all || i == running)) {
            record(s, p,
                   json_pack("{ss ss so}", "variant", s->variants.at[i], "status",
                             w.timed_out ? "timeout" : "failed", "reason",
                             json_from_text(error ? error : "the worker sent no result")));
        }
    }
    free(error);
}

static void run_case(session *s, const bench_case *which) {
    char *folder = format("%s/%s", s->folder, which->folder);
    make_folders(folder);
    free(folder);
    progress p = {which, json_array_size(s->rows), allocate(s->variants.count, sizeof(bool))};
    while (json_array_size(s->rows) - p.first_row < s->variants.count) {
        supervise(s, &p);
    }
    free(p.done);
}

exit_status command_run(const options *given) {
    if (given->names.count == 0) {
        refuse("run needs a workload's name, or 'all'; 'faultline list' shows them");
    }
    /* Whatever can be refused without starting a driver comes first. */
    session s = {.given = given, .variants = variants_chosen(given), .rows = json_array()};
    managed_switched_off();
    string_list sizes = split_commas(given->sizes, "--size");
    for (size_t i = 0; i < sizes.count; i++) {
        size_named(sizes.at[i]);
    }
    json_t *workloads = workloads_chosen(target_catalogue(given->device), given);
    s.device = target_choose(given->device);
    case_list cases = cases_plan(workloads, given, &s.device);

    s.folder = folder_create(given, &s.device);
    tables_write(s.folder, s.rows);
    for (size_t i = 0; i < cases.count; i++) {
        say("[%zu/%zu] %s, %s (%s) on %s", i + 1, cases.count, cases.at[i].workload,
            cases.at[i].size, cases.at[i].params, json_member_text(s.device.facts, "name"));
        run_case(&s, &cases.at[i]);
    }
    report_write(s.folder, s.folder);

    if (s.passed == 0 && s.skipped == json_array_size(s.rows)) {
        say("every row was skipped, so nothing was measured");
    }
    bool all_well = s.passed > 0 && s.passed + s.skipped == json_array_size(s.rows);
    return s.refused ? EXIT_REFUSED : all_well ? EXIT_OK : EXIT_FAILED;
}
