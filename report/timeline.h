/* timelines.svg: a case's variants, stacked on one time axis. */
#ifndef FAULTLINE_TIMELINE_H
#define FAULTLINE_TIMELINE_H

#include "report/results.h"
#include "report/spans.h"

typedef struct {
    const json_t *row;
    trace_spans spans;
} traced_row;

/* Returns what plot_end() does. */
char *timeline_draw(const results *run, const result_case *which, const traced_row *rows,
                    size_t count, const char *folder);

#endif
