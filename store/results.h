/* A stored run, as the report sees it: read from its files and nothing else. */
#ifndef FAULTLINE_STORE_RESULTS_H
#define FAULTLINE_STORE_RESULTS_H

#include "lib/csv.h"
#include "lib/stats.h"
#include "store/status.h"

#include <jansson.h>

enum { RESULTS_FORMAT = 1 };

#define TRACED_VARIANT "traced" /* of every row that `faultline trace` writes */

/* Something to take from each line of samples.csv. */
typedef struct {
    const char *column;
    bool as_rate; /* the bytes moved over that time, in GB/s */
} sample_metric;

/* Cells are objects that map column names to text. */
typedef struct {
    json_t *cells, *answers, *buffers;
    char *key;
    row_status status;
    size_t sample_lines, traced_lines;
    process_list processes;     /* of the column given to results_read() */
    LIST(process_list) metrics; /* of each metric given to results_read_metrics() */
} result_row;

/* The rows of one workload, size and set of parameters. */
typedef struct {
    const char *workload, *size, *params;
    LIST(const result_row *) rows;
} result_case;

typedef struct {
    const char *folder, *device;
    bool emulated;
    bool traced_program; /* made by `faultline trace`: a case is a process, and has one row */
    json_t *run;
    json_t *plan;          /* from a case's key to its entry in run.json */
    json_t *index;         /* from a row's key to its position */
    size_t traces_removed; /* that the summary names, but the folder lacks */
    char *pending_case;    /* the key of a case that has lines with no summary row, or NULL */
    LIST(result_row) rows;
    LIST(result_case) cases;
} results;

/* Figures are written under stored paths, so one may not lead out of its folder. */
bool path_stays_inside(const char *path);

/* run.json. Refuses a folder that is not a run, or is in a newer format. */
json_t *results_description(const char *folder);

/* Of a run.json, or a calibration. */
bool describes_emulator(const json_t *description);

bool results_have_file(const char *folder, const char *name);

/* False for a run that was stopped before it wrote its first tables. */
bool results_begun(const char *folder);

/* Whether run.json says that the run is still going, or was killed. Only then may a table end in
 * a torn line, or have lines whose row is not in the summary yet. */
bool run_in_progress(const json_t *run);

/* `figure` is the column of samples.csv to keep. Refuses damaged tables. */
results results_read(const char *folder, const char *metric);

/* The same for total_ms, and also keeps `count` more metrics; a column may be absent. */
results results_read_metrics(const char *folder, const sample_metric *metrics, size_t count);

void results_free(results *run);

const result_row *results_find(const results *in, const char *key);
const result_row *case_row(const result_case *which, const char *variant_name); /* or NULL */

/* What run.json says of the row's case, or NULL. */
const json_t *planned_case(const results *in, const result_row *row);
size_t planned_rows(const json_t *run);

/* Where a shard's cases stand in the unsharded run. NULL for a whole run, even a merged part. */
const json_t *shard_positions(const json_t *run);

char *case_key(const char *workload, const char *size, const char *params);
char *case_key_of(const json_t *cells); /* of a row's cells, or of a case in run.json */
char *row_key(const char *workload, const char *variant_name, const char *size, const char *params);
char *row_key_in(const csv_reader *csv);

double cell_number(const json_t *cells, const char *column); /* NaN if empty */
const char *row_text(const result_row *row, const char *column);
double row_number(const result_row *row, const char *column);
bool row_is_ok(const result_row *row);
size_t sample_count(const result_row *row);

#endif
