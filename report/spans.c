#include "report/spans.h"

#include "report/scanner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef char word[32];

typedef struct {
    word category, name, to, cause;
    double ts, dur;
} stored_event;

static bool is(const char *text, const char *wanted) {
    return text[0] == wanted[0] && strcmp(text, wanted) == 0;
}

static void read_word(scanner *s, word into) {
    const char *text = scanner_string(s);
    size_t length = strnlen(text, sizeof(word) - 1);
    memcpy(into, text, length);
    into[length] = '\0';
}

static void read_arguments(scanner *s, stored_event *event) {
    scanner_enter(s, '{');
    for (const char *key = scanner_key(s); key; key = scanner_key(s)) {
        if (is(key, "to")) {
            read_word(s, event->to);
        } else if (is(key, "cause")) {
            read_word(s, event->cause);
        } else {
            scanner_skip(s);
        }
    }
}

static stored_event read_event(scanner *s) {
    stored_event event = {0};
    scanner_enter(s, '{');
    for (const char *key = scanner_key(s); key; key = scanner_key(s)) {
        if (is(key, "cat")) {
            read_word(s, event.category);
        } else if (is(key, "name")) {
            read_word(s, event.name);
        } else if (is(key, "ts")) {
            event.ts = scanner_number(s);
        } else if (is(key, "dur")) {
            event.dur = scanner_number(s);
        } else if (is(key, "args")) {
            read_arguments(s, &event);
        } else {
            scanner_skip(s);
        }
    }
    return event;
}

/* False for an event that no figure shows. */
static bool classify(const stored_event *event, lane *in, meaning *means) {
    static const struct {
        const char *category;
        lane in;
        meaning means;
    } categories[] = {
        {"call", LANE_CALLS, MEANS_CALL},
        {"kernel", LANE_KERNELS, MEANS_KERNEL},
        {"copy", LANE_KERNELS, MEANS_COPY},
        {"migration", LANE_KERNELS, MEANS_PAGING},
        {"memset", LANE_KERNELS, MEANS_KERNEL},
        {"gpu_fault", LANE_GPU_FAULTS, MEANS_FAULT},
        {"cpu_fault", LANE_CPU_FAULTS, MEANS_FAULT},
        {"thrashing", LANE_THRASHING, MEANS_THRASHING},
        {"throttling", LANE_THRASHING, MEANS_THRASHING},
        {"remote_map", LANE_THRASHING, MEANS_THRASHING},
        {"phase", LANE_HOST, MEANS_HOST_DATA},
    };
    size_t i = 0;
    while (i < COUNT_OF(categories) && !is(event->category, categories[i].category)) {
        i++;
    }
    if (i == COUNT_OF(categories)) {
        return false;
    }
    *in = is(event->to, "device") ? LANE_TO_DEVICE
          : is(event->to, "host") ? LANE_TO_HOST
                                  : categories[i].in;
    *means = categories[i].means;
    if (*means == MEANS_PAGING && is(event->cause, "prefetch")) {
        *means = MEANS_PREFETCH;
    } else if (*in == LANE_HOST && (is(event->name, "allocate") || is(event->name, "free"))) {
        *means = MEANS_ALLOCATION;
    } else if (*in == LANE_HOST && is(event->name, "steps")) {
        *means = MEANS_STEPS;
    }
    return true;
}

static void read_events(scanner *s, trace_spans *spans) {
    scanner_enter(s, '[');
    while (scanner_element(s)) {
        stored_event event = read_event(s);
        span next = {.start = fmax(event.ts, 0) / 1000};
        next.end = next.start + fmax(event.dur, 0) / 1000;
        lane in = LANE_HOST;
        if (classify(&event, &in, &next.means)) {
            PUSH(spans->lanes[in], next);
            spans->end = fmax(spans->end, next.end);
        }
    }
}

trace_spans spans_read(const char *path) {
    trace_spans spans = {0};
    scanner s = scanner_open(path);
    scanner_enter(&s, '{');
    for (const char *key = scanner_key(&s); key; key = scanner_key(&s)) {
        if (is(key, "traceEvents")) {
            read_events(&s, &spans);
        } else {
            scanner_skip(&s);
        }
    }
    scanner_close(&s);
    return spans;
}

void spans_free(trace_spans *spans) {
    for (size_t i = 0; i < LANE_COUNT; i++) {
        free(spans->lanes[i].at);
    }
}
