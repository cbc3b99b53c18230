/* A stored run, as the report sees it: read from its files and nothing else. */
#ifndef FAULTLINE_RESULTS_H
#define FAULTLINE_RESULTS_H

#include "common/base.h"

#include <jansson.h>

enum { RESULTS_FORMAT = 1 };

/* The rows of one workload, size and set of parameters. Each maps column names to text. */
typedef struct {
    const char *workload, *size, *params;
    LIST(const json_t *) rows;
} result_case;

typedef struct {
    const char *folder, *device;
    bool emulated;
    json_t *run, *rows, *answers;
    LIST(result_case) cases;
} results;

/* Refuses a folder that is not a run, or is in a newer format. */
results results_read(const char *folder);

const char *row_text(const json_t *row, const char *column);
double row_number(const json_t *row, const char *column); /* NaN if empty */
bool row_is_ok(const json_t *row);

/* Whether two rows, of any of the run's tables, have the same workload, variant, size and params.
 */
bool rows_match(const json_t *a, const json_t *b);

#endif
