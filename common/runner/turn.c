#include "common/runner/turn.h"

#include "common/runner/steady_rounds.h"

#include <stdlib.h>

static pass_spec timed_use(scenario keeps) {
    return (pass_spec){keeps, .is_sample = true, .name = "timed"};
}

static void add_sample(turn_context *context, variant_result *row, const metrics *sample,
                       trace *traced) {
    result_add_sample(row, sample, traced);
    context->last_managed = row->variant->managed ? row : context->last_managed;
}

/* Allocates the buffers of the steady rounds, and uses them once. */
static bool warm_up_kept(turn_context *context, variant_result *row) {
    metrics ignored;
    return run_checked(context, row, (pass_spec){SCENARIO_STEADY, .name = "warm-up"}, &ignored,
                       NULL);
}

/* A timeline must be unbroken, so here the steady rounds get an allocation of their own. */
static void measure_traced(turn_context *context, variant_result *row) {
    open_repetition steady = {.row = row};
    if (warm_up_kept(context, row)) {
        run_steady_rounds(context, &steady, 1);
    }
    if (row->sent) {
        return;
    }
    run_free_buffers(&row->run);
    metrics sample;
    trace traced;
    if (run_checked(context, row, timed_use(SCENARIO_ONCE), &sample, &traced)) {
        for (metric_id which = STEADY_MS; which <= STEADY_D2H_BYTES; which++) {
            sample.of[which] = steady.sample.of[which];
        }
        add_sample(context, row, &sample, &traced);
    }
}

void take_turn(turn_context *context, variant_result *row, turn_kind kind) {
    const process_request *request = context->request;
    scenario keeps = request->warm ? SCENARIO_WARM : SCENARIO_ONCE;
    metrics sample;
    trace traced;
    if (kind != TURN_TIMED) {
        bool poisoned = kind == TURN_POISONED;
        run_checked(context, row,
                    (pass_spec){keeps, poisoned, .name = poisoned ? "poisoned" : "warm-up"},
                    &sample, NULL);
    } else if (request->max_steady_rounds == 0) {
        if (run_checked(context, row, timed_use(keeps), &sample, &traced)) {
            add_sample(context, row, &sample, &traced);
        }
    } else if (request->traced) {
        measure_traced(context, row);
    } else {
        take_untraced_turns(context, &row, 1);
    }
}

/* Buffers that others hold could change what allocating costs. So among several rows, one that is
 * near enough to the best to need a warm-up has its one use timed first, and allocates again. */
static bool is_timed_first(const turn_context *context, const variant_result *row, size_t rows) {
    return rows > 1 && strings_include(&context->request->warmed_up, row->variant->name);
}

/* Allocating is most of a turn's time, so otherwise one allocation serves both scenarios: the clock
 * of total_ms stops for the steady rounds, and runs again for the freeing. */
void take_untraced_turns(turn_context *context, variant_result *const *rows, size_t count) {
    open_repetition *open = xcalloc(count, sizeof *open);
    for (size_t i = 0; i < count; i++) {
        open[i].row = rows[i];
        if (is_timed_first(context, rows[i], count)) {
            run_checked(context, rows[i], timed_use(SCENARIO_ONCE), &open[i].sample, NULL);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!is_timed_first(context, rows[i], count)) {
            run_checked(context, rows[i], timed_use(SCENARIO_STEADY), &open[i].sample, NULL);
        } else if (!rows[i]->sent) {
            warm_up_kept(context, rows[i]);
        }
    }
    run_steady_rounds(context, open, count);
    for (size_t i = 0; i < count; i++) {
        if (rows[i]->sent) {
            continue;
        }
        announce_variant(rows[i]);
        metrics ignored = metrics_unmeasured();
        finish_repetition(&rows[i]->run,
                          is_timed_first(context, rows[i], count) ? &ignored : &open[i].sample);
        add_sample(context, rows[i], &open[i].sample, &(trace){0});
    }
    free(open);
}
