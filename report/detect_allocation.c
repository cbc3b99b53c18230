/* Allocation inside a loop: a call site allocates again after what it allocated has been freed. */
#include "report/detector.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_REPEATS = 4 };

typedef struct {
    uint32_t site_of_buffer; /* if this name is a buffer's */
    uint64_t freed;          /* if a site's: releases that no allocation has followed yet */
    double freeing_ms;       /* and what they took */
} named;

typedef struct {
    LIST(named) names;
    bool in_call;
    happening call, change; /* the allocation or release that the call has made, if any */
    double busy_until;
} allocation_state;

static named *facts_of(allocation_state *state, uint32_t name) {
    REACH(state->names, name);
    return &state->names.at[name];
}

static void count_allocation(inquiry *in, allocation_state *state, double ms) {
    const happening *made = &state->change;
    uint32_t where = made->site != NO_NAME ? made->site : state->call.site;
    facts_of(state, made->buffer)->site_of_buffer = where;
    named *site = facts_of(state, where);
    if (site->freed == 0) {
        return;
    }
    double freeing_ms = site->freeing_ms / (double)site->freed--;
    site->freeing_ms -= freeing_ms;
    tally *sum = tally_for(in, ALLOCATION_IN_LOOP, NO_WAY, NO_NAME, where);
    tally_name(sum, made->buffer, where);
    sum->count++;
    sum->bytes += made->bytes;
    sum->ms += ms + freeing_ms;
    sum->holds = sum->count >= LEAST_REPEATS;
}

/* cudaFree() waits for the device, and that time would be spent anyway. */
static void end_call(inquiry *in, allocation_state *state) {
    double ms = fmax(state->call.end - fmax(state->call.start, state->busy_until), 0);
    if (state->change.kind == ALLOCATED) {
        count_allocation(in, state, ms);
    } else if (state->change.kind == RELEASED) {
        named *site = facts_of(state, facts_of(state, state->change.buffer)->site_of_buffer);
        site->freed++;
        site->freeing_ms += ms;
    }
    state->in_call = false;
}

static void see(inquiry *in, void *memory, const happening *event) {
    allocation_state *state = memory;
    bool changes = event->kind == ALLOCATED || event->kind == RELEASED;
    if (state->in_call && event->start > state->call.end) {
        end_call(in, state);
    }
    if (event->kind == CALLED_MEMORY && !state->in_call) {
        state->in_call = true;
        state->call = *event;
        state->change.kind = NOTHING_OF_NOTE;
    } else if (changes && state->in_call) {
        state->change = *event;
    } else if (event->kind == RAN || event->kind == COPIED) {
        state->busy_until = fmax(state->busy_until, event->end);
    }
}

static void finish(inquiry *in, void *memory) {
    allocation_state *state = memory;
    if (state->in_call) {
        end_call(in, state);
    }
    free(state->names.at);
}

const detector allocation_detector = {sizeof(allocation_state), see, finish};
