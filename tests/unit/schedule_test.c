/* Random programs are planned, and then played element by element in a random order that keeps only
 * to the streams and the events. Every element carries the number of the step that last wrote it.
 */
#include "common/random.h"
#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>

enum { BUFFERS = 4, MOST_ELEMENTS = 48, MOST_LAUNCHES = 5, WINDOWS = 4, PROGRAMS = 4000 };
enum { ELEMENT_BYTES = 16 << 10 }; /* so that elements share pages */

typedef struct {
    uint32_t of[BUFFERS][MOST_ELEMENTS];
} versions;

typedef enum { INTACT, WITHOUT_HALOS, WITHOUT_EVENTS } sabotage;

typedef struct {
    fl_random random;
    schedule_rules rules;
    sabotage spoilt;
    fl_buffer buffers[BUFFERS];
    launch_request launches[MOST_LAUNCHES];
    buffer_use uses[MOST_LAUNCHES][BUFFERS], meant[MOST_LAUNCHES][BUFFERS];
    versions before[MOST_LAUNCHES], right, host, device; /* 0 where that side has nothing */
    uint32_t step, first_step;
    uint64_t faults, slices;
} world;

static uint32_t below(world *w, uint64_t bound) {
    return fl_random_below(&w->random, (uint32_t)bound);
}

/* From the documented meaning of each access, and not by way of bytes_touched(). */
static bool touches(const buffer_use *how, interval items, uint64_t element) {
    fl_access access = how->access;
    bool touched = access.pattern == FL_BY_ANY || access.pattern == FL_BY_ALL;
    for (uint64_t item = items.first; item < items.end; item++) {
        touched |= access.pattern == FL_BY_CHUNK && element / access.extent == item;
        touched |= access.pattern == FL_BY_NEIGHBOURHOOD &&
                   labs((long)(element / access.unit) - (long)item) <= (long)access.extent;
    }
    return touched;
}

static buffer_use random_use(world *w, fl_buffer *buffer, uint64_t items) {
    uint64_t widest = fl_divide_up(buffer->count, items);
    uint64_t run = widest - (widest > 1 && (items - 1) * widest >= buffer->count);
    fl_access accesses[] = {FL_CHUNK(run), FL_CHUNK(run),
                            FL_NEIGHBOURING_CHUNKS(run, 1 + below(w, 3)), FL_FULL, FL_SHARED};
    buffer_use how = {buffer, (use)(1 + below(w, 3)), accesses[below(w, COUNT_OF(accesses))], false,
                      false};
    how.purpose = how.access.pattern == FL_BY_ALL ? USE_UPDATE : how.purpose;
    how.overwritten = how.purpose == USE_WRITE &&
                      (how.access.pattern == FL_BY_ANY ||
                       (how.access.pattern == FL_BY_CHUNK && items * run >= buffer->count));
    return how;
}

static void make_launch(world *w, size_t index) {
    uint64_t items = 1 + below(w, 12);
    launch_request *launch = &w->launches[index];
    *launch = (launch_request){.shape = {.items = items, .block_items = below(w, 4)},
                               .items = {0, items},
                               .uses = {.at = w->uses[index]}};
    w->before[index] = w->right;
    w->step++;
    for (size_t b = 0; b < BUFFERS; b++) {
        if (below(w, 2) == 0) {
            continue;
        }
        buffer_use how = random_use(w, &w->buffers[b], items);
        for (uint64_t e = 0; how.purpose & USE_WRITE && e < how.buffer->count; e++) {
            w->right.of[b][e] = touches(&how, launch->items, e) ? w->step : w->right.of[b][e];
        }
        w->meant[index][launch->uses.count] = how;
        if (w->spoilt == WITHOUT_HALOS && how.access.pattern == FL_BY_NEIGHBOURHOOD) {
            how.access.extent = 0;
        }
        launch->uses.at[launch->uses.count++] = how;
    }
}

static void play_slice(world *w, const task *slice) {
    size_t index = (size_t)(slice->launch - w->launches);
    uint32_t step = w->first_step + (uint32_t)index + 1;
    for (size_t u = 0; u < slice->launch->uses.count; u++) {
        const buffer_use *how = &w->meant[index][u];
        size_t b = (size_t)(how->buffer - w->buffers);
        for (uint64_t e = 0; e < how->buffer->count; e++) {
            uint32_t *held = &w->device.of[b][e];
            if (!touches(how, slice->range, e)) {
                continue;
            }
            bool matters = w->rules.moves_pages || !how->overwritten;
            w->faults += matters && *held != w->before[index].of[b][e] && *held != step;
            *held = how->purpose & USE_WRITE ? step : *held;
        }
    }
}

static void play_transfer(world *w, const task *transfer) {
    size_t b = (size_t)(transfer->buffer - w->buffers);
    uint32_t *from = (transfer->kind == TASK_UPLOAD ? &w->host : &w->device)->of[b];
    uint32_t *to = (transfer->kind == TASK_UPLOAD ? &w->device : &w->host)->of[b];
    assert_true(transfer->range.end <= transfer->buffer->bytes);
    for (uint64_t e = transfer->range.first / ELEMENT_BYTES;
         e < transfer->range.end / ELEMENT_BYTES; e++) {
        if (w->rules.room_bytes > 0 && from[e] == 0) {
            continue; /* pages that might have been evicted are asked for again */
        }
        w->faults += transfer->kind == TASK_UPLOAD && to[e] >= from[e]; /* it was in place */
        to[e] = from[e];
        from[e] = w->rules.moves_pages ? 0 : from[e];
    }
}

static void play(world *w, const schedule *plan) {
    size_t done[TASK_KINDS] = {0};
    for (size_t left = plan->order.count; left > 0;) {
        task_kind kind = (task_kind)below(w, TASK_KINDS);
        const task *next =
            done[kind] < plan->tasks[kind].count ? &plan->tasks[kind].at[done[kind]] : NULL;
        if (next && (next->after == NO_TASK || w->spoilt == WITHOUT_EVENTS ||
                     next->after < done[kind == TASK_SLICE ? TASK_UPLOAD : TASK_SLICE])) {
            (kind == TASK_SLICE ? play_slice : play_transfer)(w, next);
            done[kind]++;
            left--;
        }
    }
    w->slices += done[TASK_SLICE];
}

/* An event must be recorded before it is waited for, and each stream is fed in its own order. */
static void check_submission(const schedule *plan) {
    size_t submitted[TASK_KINDS] = {0};
    for (size_t i = 0; i < plan->order.count; i++) {
        const task *next = plan->order.at[i];
        task_kind other = next->kind == TASK_SLICE ? TASK_UPLOAD : TASK_SLICE;
        assert_ptr_equal(next, &plan->tasks[next->kind].at[submitted[next->kind]++]);
        assert_true(next->after == NO_TASK ||
                    (next->after < submitted[other] && plan->tasks[other].at[next->after].awaited));
    }
    for (task_kind kind = 0; kind < TASK_KINDS; kind++) {
        assert_int_equal(submitted[kind], plan->tasks[kind].count);
    }
}

static bool needs(const task *slice, const task *upload) {
    bool needed = false;
    for (size_t u = 0; u < slice->launch->uses.count; u++) {
        const buffer_use *how = &slice->launch->uses.at[u];
        for (uint64_t at = upload->range.first; at < upload->range.end; at += ELEMENT_BYTES) {
            needed |=
                how->buffer == upload->buffer && touches(how, slice->range, at / ELEMENT_BYTES);
        }
    }
    return needed;
}

/* Deadlines never go back, and none is later than the first slice that touches the bytes. */
static void check_deadlines(const world *w, const schedule *plan) {
    const task *uploads = plan->tasks[TASK_UPLOAD].at;
    for (size_t i = 0; i < plan->tasks[TASK_UPLOAD].count; i++) {
        assert_true(i == 0 || uploads[i - 1].deadline <= uploads[i].deadline);
        assert_true(w->rules.room_bytes > 0 || uploads[i].after == NO_TASK);
        for (size_t slice = 0; slice < uploads[i].deadline; slice++) {
            assert_true(w->rules.room_bytes > 0 ||
                        !needs(&plan->tasks[TASK_SLICE].at[slice], &uploads[i]));
        }
        const task *due = &plan->tasks[TASK_SLICE].at[uploads[i].deadline];
        assert_true(needs(due, &uploads[i]) || due->range.end == due->launch->shape.items);
    }
    const task *downloads = plan->tasks[TASK_DOWNLOAD].at;
    for (size_t i = 1; i < plan->tasks[TASK_DOWNLOAD].count; i++) {
        assert_true(downloads[i - 1].after + 1 <= downloads[i].after + 1); /* NO_TASK is first */
    }
}

static void host_turn(world *w, const host_claim *claim) {
    size_t b = (size_t)(claim->buffer - w->buffers);
    w->step++;
    for (uint64_t e = 0; e < claim->buffer->count; e++) {
        bool matters = w->rules.moves_pages || claim->purpose & USE_READ;
        w->faults += matters && w->host.of[b][e] != w->right.of[b][e];
        if (claim->purpose & USE_WRITE) {
            w->host.of[b][e] = w->right.of[b][e] = w->step;
        }
    }
}

static void run_window(world *w) {
    static schedule plan;
    host_claim claims[BUFFERS];
    schedule_window window = {w->launches, below(w, MOST_LAUNCHES + 1), claims, 0};
    w->first_step = w->step;
    for (size_t i = 0; i < window.launch_count; i++) {
        make_launch(w, i);
    }
    for (size_t b = 0; b < BUFFERS; b++) {
        claims[window.claim_count] = (host_claim){&w->buffers[b], (use)below(w, 4), 0};
        window.claim_count += claims[window.claim_count].purpose != USE_NONE;
    }
    schedule_make(&plan, window, w->rules);
    check_submission(&plan);
    check_deadlines(w, &plan);
    play(w, &plan);
    for (size_t i = 0; i < window.claim_count; i++) {
        host_turn(w, &claims[i]);
    }
}

typedef struct {
    uint64_t faults, slices;
} totals;

static totals run_programs(schedule_rules rules, sabotage spoilt) {
    totals all = {0};
    for (uint64_t program = 0; program < PROGRAMS; program++) {
        world w = {
            .random = fl_random_start(program, 0), .rules = rules, .spoilt = spoilt, .step = 1};
        w.rules.chunk_bytes = 1 + below(&w, UINT64_C(12) * ELEMENT_BYTES);
        for (size_t b = 0; b < BUFFERS; b++) {
            uint64_t count = 12 + below(&w, MOST_ELEMENTS - 11);
            w.buffers[b] = (fl_buffer){.count = count, .bytes = count * ELEMENT_BYTES};
            placement_host_wrote(&w.buffers[b].now, 0);
            for (uint64_t e = 0; e < count; e++) {
                w.host.of[b][e] = w.right.of[b][e] = 1;
            }
        }
        for (int i = 0; i < WINDOWS; i++) {
            run_window(&w);
        }
        all = (totals){all.faults + w.faults, all.slices + w.slices};
    }
    return all;
}

static void copies_come_in_time_in_deadline_order_and_once(void **state) {
    (void)state;
    totals whole = run_programs((schedule_rules){0}, INTACT);
    totals sliced = run_programs((schedule_rules){.slices = true}, INTACT);
    assert_int_equal(whole.faults + sliced.faults, 0);
    assert_true(sliced.slices > whole.slices * 5 / 4);
}

static void so_do_pages_with_and_without_a_limit_on_the_lead(void **state) {
    (void)state;
    schedule_rules rules = {.slices = true, .moves_pages = true};
    assert_int_equal(run_programs(rules, INTACT).faults, 0);
    rules.room_bytes = UINT64_C(20) * ELEMENT_BYTES;
    assert_int_equal(run_programs(rules, INTACT).faults, 0);
}

static void the_player_notices_a_missing_halo_or_event(void **state) {
    (void)state;
    assert_true(run_programs((schedule_rules){.slices = true}, WITHOUT_HALOS).faults > 0);
    assert_true(run_programs((schedule_rules){.slices = true}, WITHOUT_EVENTS).faults > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_come_in_time_in_deadline_order_and_once),
        cmocka_unit_test(so_do_pages_with_and_without_a_limit_on_the_lead),
        cmocka_unit_test(the_player_notices_a_missing_halo_or_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
