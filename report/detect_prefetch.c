/* A prefetch that is waited for at once: a thread prefetches to the device, waits, and only then
 * launches. A wait for pages that come to the host is needed, and is left alone. */
#include "report/detector.h"

typedef struct {
    bool open, waited;
    bool behind_a_kernel; /* which the wait may really be for */
    happening call;
    double last_call_end, wait_ms;
    uint64_t bytes[DOWN + 1];
} prefetch;

typedef struct {
    prefetch latest;
    bool launched_since_a_wait;
} prefetch_state;

static void see_launch(inquiry *in, prefetch *before) {
    before->open = false;
    if (!before->waited || before->bytes[UP] == 0 || before->bytes[DOWN] > 0) {
        return;
    }
    tally *sum = tally_for(in, PREFETCH_WAITED_FOR, UP, before->call.buffer, before->call.site);
    sum->count++;
    sum->bytes += before->bytes[UP];
    sum->ms += before->wait_ms;
    sum->at_most = true;
    sum->holds |= !before->behind_a_kernel && sum->bytes >= BULK_BYTES;
}

/* A host that spent longer between the two calls than in the wait had work of its own to do. */
static void see_wait(const inquiry *in, prefetch *before, const happening *wait) {
    double ms = wait->end - wait->start;
    if (in->emulated || wait->start - before->last_call_end < ms) {
        before->waited = true;
        before->wait_ms += ms;
    }
}

static void see(inquiry *in, void *memory, const happening *event) {
    prefetch_state *state = memory;
    prefetch *latest = &state->latest;
    if (event->kind == CALLED_LAUNCH || event->kind == CALLED_WAIT) {
        state->launched_since_a_wait = event->kind == CALLED_LAUNCH;
    }
    if (event->kind == CALLED_PREFETCH && (!latest->open || latest->bytes[DOWN] > 0)) {
        *latest = (prefetch){
            .open = true, .behind_a_kernel = state->launched_since_a_wait, .call = *event};
    }
    bool other_thread = event->kind != PREFETCHED && event->lane != latest->call.lane;
    if (!latest->open || other_thread) {
        return;
    }
    if (event->kind == PREFETCHED) {
        latest->bytes[event->way] += event->bytes;
        latest->call.buffer = latest->call.buffer == NO_NAME ? event->buffer : latest->call.buffer;
    } else if (event->kind == CALLED_PREFETCH) {
        latest->last_call_end = event->end;
    } else if (event->kind == CALLED_WAIT) {
        see_wait(in, latest, event);
    } else if (event->kind == CALLED_LAUNCH) {
        see_launch(in, latest);
    }
}

const detector prefetch_detector = {sizeof(prefetch_state), see, NULL};
