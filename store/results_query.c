/* Looking things up in a run that has been read. */
#include "store/results.h"

#include "lib/json.h"
#include "lib/parse.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double cell_number(const json_t *cells, const char *column) {
    double value = 0;
    return parse_real(json_member_text(cells, column), &value) ? value : (double)NAN;
}

const char *row_text(const result_row *row, const char *column) {
    return json_member_text(row->cells, column);
}

double row_number(const result_row *row, const char *column) {
    return cell_number(row->cells, column);
}

bool row_is_ok(const result_row *row) {
    return row->status == STATUS_OK;
}

size_t sample_count(const result_row *row) {
    size_t count = 0;
    for (size_t i = 0; i < row->processes.count; i++) {
        count += row->processes.at[i].count;
    }
    return count;
}

char *row_key(const char *workload, const char *variant_name, const char *size,
              const char *params) {
    char *key = xasprintf("%s %s %s %s", workload, variant_name, size, params);
    char *valid = valid_utf8(key);
    free(key);
    return valid;
}

char *case_key(const char *workload, const char *size, const char *params) {
    return row_key(workload, "", size, params);
}

char *row_key_in(const csv_reader *csv) {
    return row_key(csv_field(csv, "workload"), csv_field(csv, "variant"), csv_field(csv, "size"),
                   csv_unguarded(csv_field(csv, "params")));
}

const result_row *results_find(const results *in, const char *key) {
    const json_t *position = json_object_get(in->index, key);
    return position ? &in->rows.at[json_integer_value(position)] : NULL;
}

const result_row *case_row(const result_case *which, const char *variant_name) {
    for (size_t i = 0; i < which->rows.count; i++) {
        if (strcmp(row_text(which->rows.at[i], "variant"), variant_name) == 0) {
            return which->rows.at[i];
        }
    }
    return NULL;
}

char *case_key_of(const json_t *cells) {
    return case_key(json_member_text(cells, "workload"), json_member_text(cells, "size"),
                    json_member_text(cells, "params"));
}

const json_t *planned_case(const results *in, const result_row *row) {
    char *key = case_key_of(row->cells);
    const json_t *entry = json_object_get(in->plan, key);
    free(key);
    return entry;
}

const json_t *shard_positions(const json_t *run) {
    return json_object_get(json_object_get(run, "shard"), "positions");
}

bool run_in_progress(const json_t *run) {
    return json_is_false(json_object_get(run, "finished"));
}

size_t planned_rows(const json_t *run) {
    return json_array_size(json_object_get(run, "cases")) *
           json_array_size(json_object_get(run, "variants"));
}
