#include "common/host/host_memory.h"

#include "lib/array.h"
#include "lib/interval.h"
#include "lib/threads.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Clearing one huge page costs about as much as faulting in this much in small ones. */
enum { MIN_BYTES_FOR_HUGE_PAGE = 256 << 10 };

static uint64_t thread_count = 1;
static host_pages page_kind = PAGES_SYSTEM_DEFAULT;

void host_memory_configure(uint64_t threads, host_pages pages) {
    thread_count = threads;
    page_kind = pages;
}

uint64_t host_threads(void) {
    return thread_count;
}

static uint64_t round_up(uint64_t bytes, uint64_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

/* Where the system has no huge pages the advice fails, and small ones are used. */
static void advise_pages(uint8_t *memory, uint64_t bytes) {
    uint64_t skipped = round_up((uintptr_t)memory, (uint64_t)getpagesize()) - (uintptr_t)memory;
    if (page_kind != PAGES_SYSTEM_DEFAULT && bytes >= HUGE_PAGE_BYTES) {
        madvise(memory + skipped, bytes - skipped,
                page_kind == PAGES_HUGE ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    }
}

uint8_t *host_calloc(uint64_t bytes) {
    uint8_t *array = xcalloc(bytes, 1);
    advise_pages(array, bytes);
    return array;
}

uint8_t *host_map(uint64_t bytes, uint64_t *mapped_bytes) {
    bool huge = page_kind == PAGES_HUGE && bytes >= MIN_BYTES_FOR_HUGE_PAGE;
    uint64_t slack = huge ? HUGE_PAGE_BYTES : 0; /* to find an aligned start in */
    *mapped_bytes = huge ? round_up(bytes, HUGE_PAGE_BYTES) : bytes;
    uint8_t *region = mmap(NULL, *mapped_bytes + slack, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region == MAP_FAILED) {
        return NULL;
    }
    uint64_t before = huge ? round_up((uintptr_t)region, HUGE_PAGE_BYTES) - (uintptr_t)region : 0;
    if (before > 0) {
        munmap(region, before);
    }
    if (huge) {
        munmap(region + before + *mapped_bytes, slack - before);
    }
    advise_pages(region + before, *mapped_bytes);
    return region + before;
}

typedef struct {
    enum { COPY, FILL, TOUCH } action;
    const host_array *arrays;
    size_t count;
    uint8_t value;
    uint64_t piece_bytes;
} array_work;

static uint64_t pieces_of(const host_array *array, uint64_t piece_bytes) {
    return round_up(array->bytes, piece_bytes) / piece_bytes;
}

/* The pieces are numbered through all the arrays. */
static void do_piece(void *context, uint64_t index) {
    const array_work *work = context;
    const host_array *array = work->arrays;
    for (; index >= pieces_of(array, work->piece_bytes); array++) {
        index -= pieces_of(array, work->piece_bytes);
    }
    uint64_t first = index * work->piece_bytes;
    uint64_t bytes = min_u64(work->piece_bytes, array->bytes - first);
    if (work->action == COPY) {
        memcpy(array->to + first, array->from + first, bytes);
    } else if (work->action == FILL) {
        memset(array->to + first, work->value, bytes);
    } else {
        uint64_t page_bytes = (uint64_t)getpagesize();
        for (uint64_t at = 0; at < bytes; at += page_bytes) {
            array->to[first + at] = 0;
        }
    }
}

/* A thread takes the next piece whenever it is free. With equal shares, all would wait for the core
 * that is slowest just then, and on a shared host the time would scatter twice as much.
 *
 * A piece is a huge page, so that no two threads fault on one page, or on one of the unified-memory
 * driver's blocks. A lone thread takes each array whole, as a naive program would. */
static void share_out(array_work work) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < work.count; i++) {
        bytes += work.arrays[i].bytes;
    }
    uint64_t threads = min_u64(thread_count, round_up(bytes, HUGE_PAGE_BYTES) / HUGE_PAGE_BYTES);
    work.piece_bytes = threads > 1 ? HUGE_PAGE_BYTES : max_u64(bytes, 1);
    uint64_t pieces = 0;
    for (size_t i = 0; i < work.count; i++) {
        pieces += pieces_of(&work.arrays[i], work.piece_bytes);
    }
    pool_for_at_most(threads, pieces, do_piece, &work);
}

void host_copy_all(const host_array *arrays, size_t count) {
    share_out((array_work){COPY, arrays, .count = count});
}

void host_copy(uint8_t *to, const uint8_t *from, uint64_t bytes) {
    host_copy_all(&(host_array){to, from, bytes}, 1);
}

void host_fill(uint8_t *memory, uint8_t value, uint64_t bytes) {
    share_out((array_work){FILL, &(host_array){memory, .bytes = bytes}, 1, .value = value});
}

void host_touch(uint8_t *memory, uint64_t bytes) {
    share_out((array_work){TOUCH, &(host_array){memory, .bytes = bytes}, .count = 1});
}
