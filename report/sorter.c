#include "report/sorter.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RUN_EVENTS = 1 << 18, BLOCK_EVENTS = 1 << 10 };

static int by_time(const void *left, const void *right) {
    const happening *a = left;
    const happening *b = right;
    if (a->process != b->process) {
        return a->process < b->process ? -1 : 1;
    }
    return a->start < b->start ? -1 : a->start > b->start ? 1 : (int)a->kind - (int)b->kind;
}

static FILE *nameless_file(void) {
    const char *folder = getenv("TMPDIR");
    char *path = format("%s/faultline-XXXXXX", folder && *folder ? folder : "/tmp");
    int descriptor = mkstemp(path);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
    if (!file) {
        fail("cannot make %s to sort a long trace in: %s", path, strerror(errno));
    }
    unlink(path);
    free(path);
    return file;
}

static void sort_held(sorter *events) {
    if (events->held.count > 0) {
        qsort(events->held.at, events->held.count, sizeof(happening), by_time);
    }
}

static void spill(sorter *events) {
    size_t count = events->held.count;
    events->file = events->file ? events->file : nameless_file();
    sort_held(events);
    if (fwrite(events->held.at, sizeof(happening), count, events->file) != count ||
        fflush(events->file) != 0) {
        fail("cannot sort a long trace: %s (TMPDIR says where that is done)", strerror(errno));
    }
    PUSH(events->runs, (sorted_run){.next = events->written,
                                    .end = events->written + count,
                                    .block = allocate(BLOCK_EVENTS, sizeof(happening))});
    events->written += count;
    events->held.count = 0;
}

void sorter_add(sorter *events, const happening *event) {
    if (events->held.count == RUN_EVENTS) {
        spill(events);
    }
    PUSH(events->held, *event);
}

/* False if the run is used up. */
static bool has_more(const sorter *events, sorted_run *run) {
    if (run->at == run->count && run->next < run->end) {
        run->at = 0;
        run->count = run->end - run->next < BLOCK_EVENTS ? run->end - run->next : BLOCK_EVENTS;
        size_t bytes = run->count * sizeof(happening);
        off_t from = (off_t)(run->next * sizeof(happening));
        if (pread(fileno(events->file), run->block, bytes, from) != (ssize_t)bytes) {
            fail("cannot read back a sorted trace: %s", strerror(errno));
        }
        run->next += run->count;
    }
    return run->at < run->count;
}

/* The runs are kept in the order of their next events. A trace is nearly in order already, so one
 * seldom has far to move. */
static void move_into_place(sorter *events, size_t index) {
    for (sorted_run *run = &events->runs.at[index]; run + 1 < events->runs.at + events->runs.count;
         run++) {
        if (by_time(&run[0].block[run[0].at], &run[1].block[run[1].at]) <= 0) {
            return;
        }
        sorted_run later = run[0];
        run[0] = run[1];
        run[1] = later;
    }
}

static void begin_merging(sorter *events) {
    events->closed = true;
    sort_held(events);
    if (events->held.count > 0) {
        PUSH(events->runs, (sorted_run){.block = events->held.at, .count = events->held.count});
        events->held.at = NULL;
    }
    for (size_t i = events->runs.count; i-- > 0;) {
        has_more(events, &events->runs.at[i]);
        move_into_place(events, i);
    }
}

bool sorter_next(sorter *events, happening *event) {
    if (!events->closed) {
        begin_merging(events);
    }
    if (events->runs.count == 0) {
        return false;
    }
    sorted_run *first = events->runs.at;
    *event = first->block[first->at++];
    if (has_more(events, first)) {
        move_into_place(events, 0);
    } else {
        free(first->block);
        memmove(first, first + 1, --events->runs.count * sizeof *first);
    }
    return true;
}

void sorter_free(sorter *events) {
    for (size_t i = 0; i < events->runs.count; i++) {
        free(events->runs.at[i].block);
    }
    free(events->runs.at);
    free(events->held.at);
    if (events->file) {
        fclose(events->file);
    }
}
