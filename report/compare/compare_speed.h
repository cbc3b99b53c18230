/* The metrics by which two runs' speed is judged. */
#ifndef FAULTLINE_REPORT_COMPARE_COMPARE_SPEED_H
#define FAULTLINE_REPORT_COMPARE_COMPARE_SPEED_H

#include "report/compare/compare.h"

typedef struct speed_metric speed_metric;
typedef LIST(const speed_metric *) metric_choice;

/* The one that is named or, for NULL, the usual ones. Refuses an unknown name. */
metric_choice metrics_chosen(const char *name);

results read_for_speed(const char *folder, metric_choice metrics);

/* Two ok rows with the same key and input. */
typedef struct {
    const result_row *a, *b;
} row_pair;
typedef LIST(row_pair) row_pairs;

/* Adds a line for each metric of each pair, unless neither row measured it. */
void compare_speed(comparison *found, const results *a, const results *b, row_pairs pairs,
                   metric_choice metrics, conditions alike);

#endif
