/* Demand paging, ping-pong and thrashing. Each 64 KiB of a buffer has a history, which tells a
 * fault's first visit from a page that is bounced back, and from one that had been evicted. */
#include "report/detector.h"

#include <math.h>
#include <stdlib.h>

enum {
    GRANULE_BYTES = 64 << 10,
    BLOCK_BYTES = 2 << 20,
    MOST_GRANULES = 1 << 24,
    LEAST_FAULTS = 4,
    DENSE_FAULTS_PER_BLOCK = 3, /* one pass through a whole block takes six */
    LEAST_CONTENTION = 2,
};

typedef struct {
    uint32_t crossings; /* on demand, since it was last evicted */
    uint8_t way;        /* in which it last crossed */
    bool evicted;       /* by the last crossing to the host */
} granule;

typedef struct {
    uint64_t faults, bytes, lowest, highest;
    double ms, counted_until;
    uint32_t site;
} traffic;

typedef struct {
    LIST(granule) granules;
    traffic first[DOWN + 1], bounced, refetched, evicted, contended;
    bool ping_pong;
    double cpu_fault_at;
    uint32_t site;  /* that allocated it */
    uint32_t alive; /* allocations of this name, which share the one history */
} buffer_history;

typedef struct {
    LIST(buffer_history *) buffers;
    uint32_t launch_site; /* of the kernel that started last */
    bool gpu_faulted, short_of_memory;
} paging_state;

static buffer_history *history_of(paging_state *state, uint32_t buffer) {
    REACH(state->buffers, buffer);
    buffer_history **history = &state->buffers.at[buffer];
    *history = *history ? *history : allocate(1, sizeof **history);
    return *history;
}

static granule *granule_at(buffer_history *history, uint64_t offset) {
    uint64_t index = offset / GRANULE_BYTES % MOST_GRANULES;
    REACH(history->granules, index);
    return &history->granules.at[index];
}

static granule crossed(granule part, link_way way, happening_kind how) {
    if (part.way != way) {
        part.way = (uint8_t)way;
        part.evicted = way == DOWN ? how == EVICTED : part.evicted;
        part.crossings = part.evicted ? 0 : part.crossings + (how == PAGED);
    }
    return part;
}

/* There and back, for each allocation. */
static uint32_t needed_crossings(const buffer_history *history) {
    return history->alive > 1 ? 2 * history->alive : 2;
}

static traffic *traffic_for(buffer_history *history, granule after) {
    if (after.evicted && after.way == UP) {
        return &history->refetched;
    }
    return after.crossings > needed_crossings(history) ? &history->bounced
                                                       : &history->first[after.way];
}

/* A fault and the migrations that serve it overlap, so each moment is counted once. */
static void add(traffic *sum, const happening *event, double from, uint32_t site) {
    bool is_first = sum->faults + sum->bytes == 0;
    uint64_t end = event->offset + event->bytes;
    sum->site = is_first ? site : sum->site;
    sum->lowest = is_first || event->offset < sum->lowest ? event->offset : sum->lowest;
    sum->highest = end > sum->highest ? end : sum->highest;
    sum->ms += fmax(event->end - fmax(from, sum->counted_until), 0);
    sum->counted_until = fmax(sum->counted_until, event->end);
}

/* A CPU fault has no duration. It lasts from its record to the end of the migration it causes. */
static double start_of(const buffer_history *history, const happening *move) {
    bool after_fault = move->way == DOWN && move->start - history->cpu_fault_at < 1;
    return after_fault && history->cpu_fault_at > 0 ? history->cpu_fault_at : move->start;
}

static void see_migration(buffer_history *history, const happening *move, uint32_t site) {
    uint64_t last = (move->offset + move->bytes - 1) / GRANULE_BYTES;
    uint64_t first = move->offset / GRANULE_BYTES;
    for (uint64_t index = first; index <= last && index - first < MOST_GRANULES; index++) {
        granule *part = granule_at(history, index * GRANULE_BYTES);
        *part = crossed(*part, move->way, move->kind);
    }
    if (move->kind == PREFETCHED) {
        return;
    }
    granule after = *granule_at(history, move->offset);
    traffic *sum = move->kind == EVICTED ? &history->evicted : traffic_for(history, after);
    add(sum, move, move->kind == PAGED ? start_of(history, move) : move->start, site);
    sum->bytes += move->bytes;
    history->ping_pong |=
        sum == &history->bounced && after.crossings >= 2 * needed_crossings(history);
}

static void see_fault(buffer_history *history, const happening *fault, uint32_t site) {
    link_way way = fault->kind == GPU_FAULTED ? UP : DOWN;
    granule before = *granule_at(history, fault->offset);
    history->cpu_fault_at = way == DOWN ? fault->start : history->cpu_fault_at;
    if (way == UP || before.way == UP) { /* the host's first touch of a page moves nothing */
        traffic *sum = traffic_for(history, crossed(before, way, PAGED));
        add(sum, fault, fault->start, site);
        sum->faults++;
    }
}

static void see(inquiry *in, void *memory, const happening *event) {
    (void)in;
    paging_state *state = memory;
    bool faults = event->kind == GPU_FAULTED || event->kind == CPU_FAULTED;
    bool moves = event->kind >= PAGED && event->way != NO_WAY && event->bytes > 0;
    state->launch_site = event->kind == RAN ? event->site : state->launch_site;
    state->gpu_faulted |= event->kind == GPU_FAULTED;
    state->short_of_memory |= event->kind == EVICTED;
    if (event->buffer == NO_NAME || !(faults || moves || event->kind == CONTENDED ||
                                      event->kind == ALLOCATED || event->kind == RELEASED)) {
        return;
    }
    buffer_history *history = history_of(state, event->buffer);
    uint32_t site = state->launch_site != NO_NAME ? state->launch_site : history->site;
    if (faults) {
        see_fault(history, event, site);
    } else if (moves) {
        see_migration(history, event, site);
    } else if (event->kind == CONTENDED) {
        add(&history->contended, event, event->start, site);
        history->contended.faults++;
    } else if (event->kind == RELEASED) {
        history->alive -= history->alive > 0;
    } else {
        history->alive++;
        history->granules.count = 0;
        history->site = event->site;
    }
}

static tally *report(inquiry *in, finding_kind kind, link_way way, uint32_t buffer,
                     const traffic *seen) {
    tally *sum = tally_for(in, kind, way, buffer, seen->site);
    sum->count += seen->faults;
    sum->bytes += seen->bytes;
    sum->ms += seen->ms;
    sum->at_most = sum->holds = true;
    return sum;
}

/* A prefetch moves the whole range, so it pays only where most of that is used. Pages that the
 * device is the first to touch move no bytes; there, the faults tell. */
static bool is_dense(const traffic *seen, link_way way) {
    uint64_t range = seen->highest - seen->lowest;
    if (seen->bytes > 0 || way == DOWN) {
        return seen->faults > 0 && seen->bytes >= BULK_BYTES && 2 * seen->bytes >= range;
    }
    return seen->faults >= LEAST_FAULTS &&
           seen->faults >= DENSE_FAULTS_PER_BLOCK * (range / BLOCK_BYTES + 1);
}

static void report_demand_paging(inquiry *in, link_way way, uint32_t buffer, const traffic *seen) {
    double prefetched_ms =
        ms_at_ceiling(in, way == UP ? CEILING_PREFETCH_H2D : CEILING_PREFETCH_D2H, seen->bytes);
    tally *sum = report(in, DEMAND_PAGING, way, buffer, seen);
    if (!isnan(prefetched_ms) && seen->bytes > 0) {
        sum->ms -= fmin(prefetched_ms, seen->ms);
        sum->at_most = false;
    }
}

static void report_buffer(inquiry *in, uint32_t buffer, const buffer_history *history,
                          bool prefetch_helps) {
    bool mostly_bounced =
        history->ping_pong &&
        history->bounced.bytes >= history->first[UP].bytes + history->first[DOWN].bytes;
    for (link_way way = UP; way <= DOWN; way++) {
        if (prefetch_helps && !mostly_bounced && is_dense(&history->first[way], way)) {
            report_demand_paging(in, way, buffer, &history->first[way]);
        }
    }
    if (history->ping_pong) {
        report(in, PING_PONG, NO_WAY, buffer, &history->bounced);
    }
    if (history->refetched.bytes >= BULK_BYTES) {
        double share = fmin((double)history->refetched.bytes / (double)history->evicted.bytes, 1);
        report(in, THRASHING_BY_EVICTION, UP, buffer, &history->refetched)->ms +=
            share * history->evicted.ms;
    }
    if (history->contended.faults >= LEAST_CONTENTION) {
        report(in, THRASHING_BY_CONTENTION, NO_WAY, buffer, &history->contended);
    }
}

/* A read-only duplicate is evicted without a record. It shows as bytes that arrive again. */
static void count_lost_duplicates(buffer_history *history) {
    const traffic *up = &history->first[UP];
    uint64_t once = (up->highest - up->lowest) * needed_crossings(history) / 2;
    if (up->bytes > once) {
        double share = 1 - (double)once / (double)up->bytes;
        history->refetched.site = up->site;
        history->refetched.bytes += up->bytes - once;
        history->refetched.faults += (uint64_t)(share * (double)up->faults);
        history->refetched.ms += share * up->ms;
    }
}

/* A device that takes pages without ever faulting lacks concurrent access, and so prefetch. */
static void finish(inquiry *in, void *memory) {
    paging_state *state = memory;
    for (uint32_t buffer = 0; buffer < state->buffers.count; buffer++) {
        buffer_history *history = state->buffers.at[buffer];
        if (history) {
            if (state->short_of_memory) {
                count_lost_duplicates(history);
            }
            bool can_prefetch = state->gpu_faulted || history->first[UP].bytes == 0;
            report_buffer(in, buffer, history, can_prefetch && !state->short_of_memory);
            free(history->granules.at);
            free(history);
        }
    }
    free((void *)state->buffers.at);
}

const detector paging_detector = {sizeof(paging_state), see, finish};
