/* A variant's turn in a round: one repetition, with its steady rounds, all of them verified. */
#ifndef FAULTLINE_COMMON_RUNNER_TURN_H
#define FAULTLINE_COMMON_RUNNER_TURN_H

#include "common/runner/checked_run.h"

typedef enum { TURN_POISONED, TURN_WARM_UP, TURN_TIMED } turn_kind;

/* A timed turn adds a sample to the row. One whose results are wrong sends the row. */
void take_turn(turn_context *context, variant_result *row, turn_kind kind);

/* A timed, untraced turn of each row. Several all hold their buffers, and their steady rounds
 * are interleaved. The machine's speed then has less time to change between one and the next. */
void take_untraced_turns(turn_context *context, variant_result *const *rows, size_t count);

#endif
