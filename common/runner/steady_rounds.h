/* Rounds on buffers that have been used already. */
#ifndef FAULTLINE_COMMON_RUNNER_STEADY_ROUNDS_H
#define FAULTLINE_COMMON_RUNNER_STEADY_ROUNDS_H

#include "common/runner/checked_run.h"

typedef struct {
    variant_result *row;
    metrics sample;
} open_repetition;

/* The rows have kept their buffers. They take one round each, in a fresh order every time, and each
 * sample gets the medians of its row's rounds. A row whose results are wrong is sent. */
void run_steady_rounds(turn_context *context, open_repetition *repetitions, size_t count);

#endif
