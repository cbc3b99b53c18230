/* Puts any number of events in order, by process and then by time, in a fixed amount of memory.
 * What does not fit goes to a temporary file as sorted runs, which are merged on the way out. */
#ifndef FAULTLINE_SORTER_H
#define FAULTLINE_SORTER_H

#include "report/happening.h"

typedef struct {
    uint64_t next, end; /* what is still in the file, counted in events */
    happening *block;
    size_t at, count;
} sorted_run;

/* A zeroed one is empty. */
typedef struct {
    LIST(happening) held;
    LIST(sorted_run) runs;
    FILE *file;
    uint64_t written;
    bool closed;
} sorter;

void sorter_add(sorter *events, const happening *event);

/* False after the last. Nothing may be added once this has been called. */
bool sorter_next(sorter *events, happening *event);
void sorter_free(sorter *events);

#endif
