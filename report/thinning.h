/* Keeps what is held of a long trace small, without changing what a figure can show of it. */
#ifndef FAULTLINE_THINNING_H
#define FAULTLINE_THINNING_H

#include "report/spans.h"

/* Merges spans that mean the same, and begin and end at nearly the same time and address. `end` is
 * that of the trace so far, and `buffers` the row's lines of buffers.csv. */
void thin_spans(span_list *spans, double end, const json_t *buffers);

#endif
