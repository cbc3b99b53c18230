#include "driver/workers/supervisor.h"

#include "driver/plan/input_files.h"
#include "driver/workers/estimates.h"
#include "driver/workers/progress.h"
#include "lib/files.h"
#include "lib/json.h"
#include "store/environment.h"
#include "store/process_request.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUDGET_SHARES = 45, /* a process's timed rounds get one */
    MAX_REPS = 10000,
    MAX_REPS_AMONG_MANY = 50, /* beyond which another process tells more */
    MAX_STEADY_ROUNDS = 5,
    TRACED_STEADY_ROUNDS = 2, /* with the repetition, three samples of the kernels' time */
};

typedef struct {
    experiment_run *s;
    const bench_case *which;
    const char *folder; /* for its traces and files; NULL if it is to write none */
    contender *rows;
    size_t count;
    worker server;
    bool serving;
    uint64_t started;   /* processes, traced or timed; a restart after a crash does not count */
    uint64_t processes; /* the timed ones; 0 during the traced one */
} measurement;

/* Whether the current process has yet to send this row. */
static bool is_pending(const measurement *m, size_t i) {
    return m->rows[i].active && m->rows[i].reports < m->started;
}

static size_t position_of(const measurement *m, const json_t *message) {
    const char *name = json_member_text(message, "variant");
    for (size_t i = 0; i < m->count; i++) {
        if (strcmp(m->rows[i].variant->name, name) == 0 && is_pending(m, i)) {
            return i;
        }
    }
    fail("a worker reported on '%s', which it was not asked to run", name);
}

/* A variant that is skipped is often skipped in every case, for the same reason. */
static void stop_if_not_ok(experiment_run *s, contender *row) {
    row_status status = samples_status(&row->found);
    if (status == STATUS_OK) {
        return;
    }
    row->active = false;
    char *line = xasprintf("%s: %s: %s", row->variant->name, status_name(status),
                           json_member_text(row->found.message, "reason"));
    if (!strings_include(&s->skips_told, line)) {
        progress_clear();
        log_info("  %s", line);
    }
    if (status != STATUS_SKIPPED || !strings_add_once(&s->skips_told, line)) {
        free(line);
    }
}

/* Takes over `message`. */
static void receive(measurement *m, size_t i, json_t *message) {
    samples_add(&m->rows[i].found, message, m->processes > 0);
    m->rows[i].reports = m->started;
    stop_if_not_ok(m->s, &m->rows[i]);
}

static void start_server(measurement *m) {
    const experiment_run *s = m->s;
    request words = case_request("run", m->which, s->given->seed);
    request_add(&words, "device=%" PRIu64, s->device.index);
    request_add(&words, "folder=%s", m->folder ? m->folder : "");
    request_host_side(&words, s->method, &s->device);
    m->server = worker_start(s->device.program, &words, s->given->timeout);
    m->serving = true;
}

static uint64_t max_steady_rounds(const experiment_run *s, bool timed) {
    if (!s->method.steady) {
        return 0;
    }
    if (!timed) {
        return TRACED_STEADY_ROUNDS;
    }
    return s->device.emulated ? 1 : MAX_STEADY_ROUNDS;
}

static void list_variants(const measurement *m, process_request *next, bool fixed_warm_ups) {
    const experiment_run *s = m->s;
    /* A traced turn with steady rounds warms itself up, and has a poisoned round. */
    bool turn_warms_up =
        next->traced && s->method.steady && !(fixed_warm_ups && next->warm_ups > 0);
    for (size_t i = 0; i < m->count; i++) {
        if (!is_pending(m, i)) {
            continue;
        }
        PUSH(next->variants, m->rows[i].variant->name);
        if (!turn_warms_up &&
            (fixed_warm_ups || !s->method.steady || needs_warm_up(m->rows, m->count, i))) {
            PUSH(next->warmed_up, m->rows[i].variant->name);
        }
        if (!next->traced && s->method.steady && is_close_when_reused(m->rows, m->count, i)) {
            PUSH(next->close_when_reused, m->rows[i].variant->name);
        }
    }
}

static process_request next_request(const measurement *m) {
    const experiment_run *s = m->s;
    const sampling *how = &s->how;
    bool timed = m->processes > 0;
    bool fixed_warm_ups = s->given->warm_ups != NOT_GIVEN || s->given->warm;
    double shares = timed && how->processes ? (double)how->processes : BUDGET_SHARES;
    uint64_t max_reps = timed && how->processes ? MAX_REPS : MAX_REPS_AMONG_MANY;
    uint64_t min_reps = how->processes == 1 && timed ? MIN_FOR_INTERVAL : s->method.steady ? 1 : 3;
    process_request next = {.process = m->processes,
                            .warm_ups = how->warm_ups,
                            .long_runs_warm_up = !fixed_warm_ups,
                            .min_reps = how->reps && timed ? how->reps : min_reps,
                            .max_reps = !how->reps ? max_reps
                                        : timed    ? how->reps
                                                   : min_reps,
                            .budget_ms = (uint64_t)(1000 * how->budget / shares),
                            .min_steady_rounds = timed ? 1 : TRACED_STEADY_ROUNDS,
                            .max_steady_rounds = max_steady_rounds(s, timed),
                            .traced = !timed || s->method.timed_with_tracing,
                            .warm = s->given->warm,
                            .writes_files = m->folder && m->started == 1};
    list_variants(m, &next, fixed_warm_ups);
    return next;
}

static void send_request(measurement *m) {
    if (!m->serving) {
        start_server(m);
    }
    process_request next = next_request(m);
    m->server.status = EXIT_FAILED;
    worker_send(&m->server, process_request_to_json(&next));
    free((void *)next.variants.at);
    free((void *)next.warmed_up.at);
    free((void *)next.close_when_reused.at);
}

/* Takes the process's rows until it ends. Returns what went wrong, or NULL; and in `*running` the
 * variant that it last began. */
static char *follow_process(measurement *m, size_t *running) {
    for (json_t *message = worker_next(&m->server); message; message = worker_next(&m->server)) {
        const char *type = json_member_text(message, "type");
        if (strcmp(type, "exited") == 0) {
            program_end end = {.signal = (int)json_member_number(message, "signal"),
                               .status = (int)json_member_number(message, "status")};
            json_decref(message);
            return worker_child_error(&m->server, end);
        }
        size_t i = position_of(m, message);
        if (strcmp(type, "row") == 0) {
            receive(m, i, message);
        } else {
            *running = i;
            progress_repetition(m->rows[i].variant->name, m->started,
                                (uint64_t)json_member_number(message, "reps"));
            json_decref(message);
        }
    }
    m->serving = false;
    return worker_finish(&m->server);
}

/* If the process dies, the variant that was running fails; if none was, all that remain do. */
static void supervise(measurement *m) {
    send_request(m);
    size_t running = m->count;
    char *error = follow_process(m, &running);
    m->s->refused |= m->server.status == EXIT_REFUSED;
    row_status status = m->server.timed_out                ? STATUS_TIMEOUT
                        : m->server.status == EXIT_SKIPPED ? STATUS_SKIPPED
                                                           : STATUS_FAILED;
    bool all_fail = running == m->count || !is_pending(m, running);
    for (size_t i = 0; i < m->count; i++) {
        if (is_pending(m, i) && (all_fail || i == running)) {
            receive(m, i, row_message(status, error ? error : "the worker sent no result"));
        }
    }
    free(error);
}

/* Returns whether any variant is still active. */
static bool run_process(measurement *m) {
    m->started++;
    bool any_active = false;
    for (size_t i = 0; i < m->count; i++) {
        while (is_pending(m, i)) {
            supervise(m);
        }
        any_active |= m->rows[i].active;
    }
    return any_active;
}

/* With --budget, every time is wanted precisely. Without it, only the verdicts are. */
static bool wants_another_process(measurement *m, double seconds_after_it) {
    const sampling *how = &m->s->how;
    if (how->processes) {
        return m->processes < how->processes;
    }
    bool in_budget = seconds_after_it <= how->budget;
    if (m->s->given->budget > 0) {
        return m->processes < MIN_PROCESSES || (in_budget && !all_are_precise(m->rows, m->count));
    }
    bool undecided = retire_decided(m->rows, m->count, m->processes);
    return m->processes < MIN_PROCESSES || (undecided && in_budget);
}

static void run_processes(measurement *m) {
    double start = seconds_now();
    bool go_on = !m->s->tables.with_traced || run_process(m);
    while (go_on) {
        double before = seconds_now();
        m->processes++;
        go_on = run_process(m) && wants_another_process(m, 2 * seconds_now() - before - start);
    }
    if (m->serving) {
        free(worker_finish(&m->server));
    }
}

static void discard_for_changed_input(measurement *m, const table_row *rows, const char *path) {
    char *reason = xasprintf(
        "%s was changed during the run; put it back and use --resume, or start a new run", path);
    for (size_t i = 0; i < m->count; i++) {
        if (rows[i].status == STATUS_NONE) {
            samples_discard(&m->rows[i].found, row_message(STATUS_FAILED, reason));
            stop_if_not_ok(m->s, &m->rows[i]);
        }
    }
    free(reason);
}

/* After --resume, the policy that is best used once may be a stored row or a new one. Returns
 * whether a stored row's count has changed. */
static bool find_break_even_rounds(measurement *m, table_row *rows) {
    for (size_t i = 0; i < m->count; i++) {
        if (rows[i].status == STATUS_OK) {
            m->rows[i].found = rows[i].stored;
            rows[i].stored = (variant_samples){0};
        }
    }
    set_break_even_rounds(m->rows, m->count);
    bool changed = false;
    for (size_t i = 0; i < m->count; i++) {
        changed |= rows[i].status == STATUS_OK &&
                   tables_set_break_even(&rows[i], m->rows[i].found.break_even_rounds);
    }
    return changed;
}

/* Frees what was found. */
static void store_rows(measurement *m, table_row *rows) {
    bool ranked = !m->s->device.emulated && !serializing_variable_here();
    bool stored_changed = ranked && find_break_even_rounds(m, rows);
    LIST(const table_row *) measured = {0};
    for (size_t i = 0; i < m->count; i++) {
        if (rows[i].status == STATUS_NONE) {
            tables_record(&m->s->tables, &rows[i], &m->rows[i].found);
            PUSH(measured, &rows[i]);
        }
        samples_free(&m->rows[i].found);
    }
    if (stored_changed) {
        tables_write(&m->s->tables);
    } else {
        tables_append(&m->s->tables, measured.at, measured.count);
    }
    free((void *)measured.at);
    free(m->rows);
}

void measure_contenders(experiment_run *s, const bench_case *which, contender *rows, size_t count) {
    run_processes(&(measurement){.s = s, .which = which, .rows = rows, .count = count});
    progress_clear();
}

void measure_case(experiment_run *s, const bench_case *which, table_row *rows) {
    char *folder = xasprintf("%s/%s", s->tables.folder, which->folder);
    make_folders(folder);
    measurement m = {.s = s,
                     .which = which,
                     .folder = folder,
                     .rows = xcalloc(s->variants.count, sizeof(contender)),
                     .count = s->variants.count};
    /* The model is of repetitions that move every input. */
    json_t *estimates =
        json_object_get(s->tables.ceilings, "costs") && !s->given->warm
            ? estimates_for(which, s->given, &s->device, s->tables.ceilings, s->method)
            : NULL;
    for (size_t i = 0; i < m.count; i++) {
        const variant *chosen = s->variants.at[i];
        m.rows[i] = (contender){.variant = chosen,
                                .found = {.id = rows[i].id,
                                          .policy = chosen->policy,
                                          .device = json_member_text(s->device.facts, "name"),
                                          .folder = which->folder,
                                          .predicted = json_object_get(estimates, chosen->policy)},
                                .active = rows[i].status == STATUS_NONE};
    }
    const char *changed = inputs_changed(which->files);
    if (!changed) {
        run_processes(&m);
        changed = inputs_touched(which->files);
    }
    if (changed) {
        discard_for_changed_input(&m, rows, changed);
    }
    store_rows(&m, rows);
    json_decref(estimates);
    free(folder);
    progress_clear();
}
