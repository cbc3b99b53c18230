/* Pageable copies, and many tiny copies. */
#include "report/detector.h"

#include <math.h>
#include <stdlib.h>

enum { MANY_COPIES = 32 };

typedef struct {
    uint32_t buffer;
    uint64_t offset;
    bool seen;
} last_place;

typedef struct {
    double quickest_call; /* which waited for nothing, so it is what a call itself costs */
    last_place last[DOWN + 1];
} copy_site;

typedef struct {
    LIST(copy_site) sites;
    link_way last_way;
    bool kernel_since;
} copy_state;

static void see_pageable(inquiry *in, const happening *copy) {
    double pinned_ms =
        ms_at_ceiling(in, copy->way == UP ? CEILING_PINNED_H2D : CEILING_PINNED_D2H, copy->bytes);
    double ms = copy->end - copy->start;
    if (ms < 1.25 * pinned_ms) { /* as on a coherent link: pinning has nothing to add */
        return;
    }
    tally *sum = tally_for(in, PAGEABLE_COPIES, copy->way, copy->buffer, copy->site);
    sum->count++;
    sum->bytes += copy->bytes;
    sum->at_most = isnan(pinned_ms);
    sum->ms += sum->at_most ? ms : ms - pinned_ms;
    sum->holds = sum->bytes >= BULK_BYTES;
}

/* One value that is read back after every kernel, or answered by the host, cannot be batched. */
static bool could_join_an_earlier(const copy_state *state, last_place last, const happening *copy) {
    bool walks_on = last.seen && last.buffer == copy->buffer && last.offset < copy->offset;
    return walks_on || (state->last_way == copy->way && (copy->way == UP || !state->kernel_since));
}

static void see_small(inquiry *in, copy_state *state, const happening *copy) {
    REACH(state->sites, copy->site);
    copy_site *site = &state->sites.at[copy->site];
    if (could_join_an_earlier(state, site->last[copy->way], copy)) {
        tally *sum = tally_for(in, TINY_COPIES, copy->way, NO_NAME, copy->site);
        tally_name(sum, copy->buffer, copy->site);
        sum->count++;
        sum->bytes += copy->bytes;
        sum->ms += fmax(site->quickest_call, copy->end - copy->start);
        sum->holds = sum->count >= MANY_COPIES;
    }
    site->last[copy->way] = (last_place){copy->buffer, copy->offset, true};
}

static void see(inquiry *in, void *memory, const happening *event) {
    copy_state *state = memory;
    state->kernel_since |= event->kind == RAN;
    if (event->kind == CALLED_COPY) {
        REACH(state->sites, event->site);
        double *quickest = &state->sites.at[event->site].quickest_call;
        double ms = event->end - event->start;
        *quickest = *quickest > 0 ? fmin(*quickest, ms) : ms;
    }
    if (event->kind != COPIED || event->way == NO_WAY) {
        return;
    }
    if (event->bytes < SMALL_BYTES) {
        see_small(in, state, event);
    } else if (event->memory == MEMORY_PAGEABLE ||
               (event->memory == MEMORY_UNSAID && in->pageable_if_unsaid)) {
        see_pageable(in, event);
    }
    state->last_way = event->way;
    state->kernel_since = false;
}

static void finish(inquiry *in, void *memory) {
    (void)in;
    free(((copy_state *)memory)->sites.at);
}

const detector copy_detector = {sizeof(copy_state), see, finish};
