#include "common/runner/steady_rounds.h"

#include <stdlib.h>

/* Beyond the least number, rounds stop once they have taken this long for each variant. Interleaved
 * ones get longer, since they alone cancel the machine's drift. */
static const double STEADY_ROUNDS_MS = 100, INTERLEAVED_ROUNDS_MS = 250;

/* Returns how long it took. */
static double take_round(turn_context *context, variant_result *row, bool follows_one) {
    metrics round;
    if (row->sent ||
        !run_checked(context, row, (pass_spec){SCENARIO_STEADY, .name = "steady"}, &round, NULL)) {
        return 0;
    }
    if (follows_one && row->latest_was_late) {
        clear_um_counters(&row->steady_rounds.at[row->steady_rounds.count - 1]);
    }
    PUSH(row->steady_rounds, round);
    return round.of[TOTAL_MS];
}

static void summarise_last(const sample_list *all, size_t rounds, metrics *sample) {
    metrics median = metrics_summarise(&(sample_list){all->at + all->count - rounds, rounds, 0});
    sample->of[STEADY_MS] = median.of[TOTAL_MS];
    sample->of[STEADY_HOST_IO_MS] = median.of[HOST_IO_MS];
    sample->of[STEADY_STEPS_MS] = median.of[TOTAL_MS] - median.of[HOST_IO_MS];
    sample->of[STEADY_H2D_BYTES] = median.of[H2D_BYTES];
    sample->of[STEADY_D2H_BYTES] = median.of[D2H_BYTES];
}

static bool has_paged_buffer(const fl_run *run) {
    bool paged = false;
    for (size_t i = 0; i < run->job->buffers.count; i++) {
        paged |= run->buffers[i].paged;
    }
    return paged;
}

/* Poison moves the pages of managed inputs and scratch, so timed rounds go without. One more round
 * has it. */
static void check_paged_round(turn_context *context, variant_result *row) {
    if (!has_paged_buffer(&row->run) || row->samples.count > 0) {
        return;
    }
    metrics ignored;
    bool saw_remote_map = row->saw_remote_map; /* one made in this round affects no count */
    run_checked(context, row,
                (pass_spec){SCENARIO_STEADY, .poisoned = true, .name = "poisoned steady"}, &ignored,
                NULL);
    row->saw_remote_map = saw_remote_map;
}

void run_steady_rounds(turn_context *context, open_repetition *repetitions, size_t count) {
    const process_request *request = context->request;
    uint32_t *order = xcalloc(count, sizeof *order);
    double left_ms = count > 1 ? INTERLEAVED_ROUNDS_MS * (double)count : STEADY_ROUNDS_MS;
    uint64_t rounds = 0;
    for (; rounds < request->max_steady_rounds &&
           (rounds < request->min_steady_rounds || left_ms > 0);
         rounds++) {
        fl_random_order(&context->random, order, (uint32_t)count);
        for (size_t i = 0; i < count; i++) {
            left_ms -= take_round(context, repetitions[order[i]].row, rounds > 0);
        }
    }
    for (open_repetition *each = repetitions; each < repetitions + count; each++) {
        if (!each->row->sent) {
            summarise_last(&each->row->steady_rounds, rounds, &each->sample);
            check_paged_round(context, each->row);
        }
    }
    free(order);
}
