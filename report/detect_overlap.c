/* Copies that could overlap and do not. A round is some kernels and the copies that follow them, up
 * to the next kernel. It counts if the program itself made each of them wait for the one before. */
#include "report/detector.h"

#include <math.h>

enum { LEAST_ROUNDS = 2 };

typedef struct {
    double kernel_ms, copy_ms[DOWN + 1];
    uint64_t bytes;
    happening largest, last_download;
    bool ruled_out;
} round_of_work;

typedef struct {
    round_of_work now, before_any_kernel;
    bool started, ran;
    uint32_t stream;
    double busy_until, wait_end;
} overlap_state;

/* The emulator runs everything in turn, and only at a wait, so there the stream alone decides. */
static bool made_to_wait(const inquiry *in, const overlap_state *state, const happening *work) {
    bool host_waited = state->busy_until <= state->wait_end && state->wait_end <= work->start;
    return !state->started || work->lane == state->stream || (host_waited && !in->emulated);
}

static void count_round(inquiry *in, const round_of_work *done) {
    if (done->ruled_out || done->bytes < BULK_BYTES || done->largest.bytes < SMALL_BYTES) {
        return;
    }
    double up = done->copy_ms[UP];
    double down = done->copy_ms[DOWN];
    double least = fmax(fmax(done->kernel_ms, fmax(up, down)),
                        ms_at_ceiling(in, CEILING_PINNED_BOTH, done->bytes));
    tally *sum = tally_for(in, MISSED_OVERLAP, NO_WAY, NO_NAME, done->largest.site);
    tally_name(sum, done->largest.buffer, done->largest.site);
    sum->count++;
    sum->bytes += done->bytes;
    sum->ms += fmax(done->kernel_ms + up + down - least, 0);
    sum->at_most = true;
    sum->holds = sum->count >= LEAST_ROUNDS || in->cut_into_slices;
}

static void see_kernel(inquiry *in, overlap_state *state, const happening *kernel, bool waited) {
    state->now.ruled_out |= !waited;
    if (state->now.bytes > 0) {
        if (state->ran) {
            count_round(in, &state->now);
        } else {
            state->before_any_kernel = state->now;
        }
        state->now = (round_of_work){0};
    }
    state->ran = true;
    state->now.kernel_ms += kernel->end - kernel->start;
}

/* What goes back to where it has just come from has probably been worked on by the host. */
static bool sends_back(const happening *download, const happening *upload) {
    return upload->buffer != NO_NAME && upload->buffer == download->buffer &&
           upload->offset < download->offset + download->bytes &&
           download->offset < upload->offset + upload->bytes;
}

static void see_copy(round_of_work *now, const happening *copy, bool waited) {
    now->ruled_out |= !waited || (copy->way == UP && sends_back(&now->last_download, copy));
    now->copy_ms[copy->way] += copy->end - copy->start;
    now->bytes += copy->bytes;
    now->largest = copy->bytes > now->largest.bytes ? *copy : now->largest;
    now->last_download = copy->way == DOWN ? *copy : now->last_download;
}

static void see(inquiry *in, void *memory, const happening *event) {
    overlap_state *state = memory;
    if (event->kind == CALLED_WAIT) {
        state->wait_end = event->end;
    }
    if (event->kind != RAN && (event->kind != COPIED || event->way == NO_WAY)) {
        return;
    }
    bool waited = made_to_wait(in, state, event);
    if (event->kind == RAN) {
        see_kernel(in, state, event, waited);
    } else {
        see_copy(&state->now, event, waited);
    }
    state->started = true;
    state->stream = event->lane;
    state->busy_until = fmax(state->busy_until, event->end);
}

/* The first uploads and the last downloads can overlap with kernels only if these can be cut up. */
static void finish(inquiry *in, void *memory) {
    overlap_state *state = memory;
    const round_of_work *first = &state->before_any_kernel;
    round_of_work *last = &state->now;
    if (in->cut_into_slices && state->ran) {
        last->copy_ms[UP] += first->copy_ms[UP];
        last->bytes += first->bytes;
        last->largest = first->largest.bytes >= SMALL_BYTES ? first->largest : last->largest;
        last->ruled_out |= first->ruled_out;
        count_round(in, last);
    }
}

const detector overlap_detector = {sizeof(overlap_state), see, finish};
