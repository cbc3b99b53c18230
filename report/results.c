#include "report/results.h"

#include "common/json.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
    return strcmp(row_text(row, "status"), "ok") == 0;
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
    char *key = format("%s %s %s %s", workload, variant_name, size, params);
    char *valid = valid_utf8(key);
    free(key);
    return valid;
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

static csv_reader open_table(const char *folder, const char *name) {
    csv_reader csv = csv_open(format("%s/%s", folder, name));
    csv_column(&csv, "workload");
    csv_column(&csv, "variant");
    return csv;
}

static void close_table(csv_reader *csv) {
    free((void *)csv->path);
    csv_close(csv);
}

static json_t *cells_of(const csv_reader *csv) {
    json_t *cells = json_object();
    for (size_t i = 0; i < csv->header.count; i++) {
        json_object_set_new(cells, csv->header.at[i],
                            json_from_text(csv_unguarded(csv->fields.at[i])));
    }
    return cells;
}

bool path_stays_inside(const char *path) {
    char *wrapped = format("/%s/", path);
    bool inside = *path != '/' && !strstr(wrapped, "/../");
    free(wrapped);
    return inside;
}

/* Traces are most of a run's size, so people remove them. */
static void forget_removed_trace(results *all, const result_row *row) {
    char *path = format("%s/%s", all->folder, row_text(row, "trace"));
    if (access(path, F_OK) != 0 && errno == ENOENT) {
        json_object_set_new(row->cells, "trace", json_string(""));
        all->traces_removed++;
    }
    free(path);
}

static void read_summary(results *all) {
    csv_reader csv = open_table(all->folder, "summary.csv");
    while (csv_next(&csv)) {
        result_row row = {.cells = cells_of(&csv),
                          .answers = json_array(),
                          .buffers = json_array(),
                          .key = row_key_in(&csv)};
        if (!path_stays_inside(row_text(&row, "trace")) ||
            !path_stays_inside(row_text(&row, "workload"))) {
            refuse("%s:%" PRIu64 ": a path here leads out of the run's folder", csv.path, csv.line);
        }
        if (row_is_ok(&row) && !(row_number(&row, "total_ms") > 0)) {
            refuse("%s:%" PRIu64 ": the row is ok, but has no total_ms", csv.path, csv.line);
        }
        forget_removed_trace(all, &row);
        json_object_set_new(all->index, row.key, json_integer((json_int_t)all->rows.count));
        PUSH(all->rows, row);
    }
    close_table(&csv);
}

/* NULL for a line whose row never reached the summary, because the run was stopped just then. */
static result_row *row_of_line(const results *all, const csv_reader *csv) {
    char *key = row_key_in(csv);
    const result_row *row = results_find(all, key);
    free(key);
    return row ? &all->rows.at[row - all->rows.at] : NULL;
}

static void read_details(const results *all, const char *name, bool buffers) {
    csv_reader csv = open_table(all->folder, name);
    while (csv_next(&csv)) {
        const result_row *row = row_of_line(all, &csv);
        if (row) {
            json_array_append_new(buffers ? row->buffers : row->answers, cells_of(&csv));
        }
    }
    close_table(&csv);
}

static void read_samples(const results *all, const char *figure) {
    csv_reader csv = open_table(all->folder, "samples.csv");
    size_t figure_column = csv_column(&csv, figure);
    size_t process_column = csv_column(&csv, "process");
    const result_row *last_row = NULL;
    const char *last_process = "";
    while (csv_next(&csv)) {
        result_row *row = row_of_line(all, &csv);
        const char *text = csv.fields.at[figure_column];
        double value = 0;
        if (*text && !parse_real(text, &value)) {
            refuse("%s:%" PRIu64 ": %s is '%s', not a number", csv.path, csv.line, figure, text);
        }
        if (!row || value <= 0) {
            continue;
        }
        if (row != last_row || strcmp(csv.fields.at[process_column], last_process) != 0) {
            PUSH(row->processes, (number_list){0});
        }
        number_list *samples = &row->processes.at[row->processes.count - 1];
        PUSH(*samples, value);
        last_row = row;
        last_process = csv.fields.at[process_column];
    }
    close_table(&csv);
}

json_t *results_description(const char *folder) {
    char *path = format("%s/run.json", folder);
    json_t *run = json_read_file(path);
    double version = json_member_number(run, "format_version");
    if (!(version >= 1)) {
        refuse("%s has no format_version, so this is not a faultline run", path);
    }
    if (version > RESULTS_FORMAT) {
        refuse("%s is in format %g, and this faultline reads up to %d; update it", path, version,
               RESULTS_FORMAT);
    }
    free(path);
    return run;
}

static bool belongs_to(const result_case *which, const result_row *row) {
    return strcmp(which->workload, row_text(row, "workload")) == 0 &&
           strcmp(which->size, row_text(row, "size")) == 0 &&
           strcmp(which->params, row_text(row, "params")) == 0;
}

const json_t *planned_case(const results *in, const result_row *row) {
    const json_t *planned = json_object_get(in->run, "cases");
    for (size_t i = 0; i < json_array_size(planned); i++) {
        const json_t *entry = json_array_get(planned, i);
        result_case listed = {.workload = json_member_text(entry, "workload"),
                              .size = json_member_text(entry, "size"),
                              .params = json_member_text(entry, "params")};
        if (belongs_to(&listed, row)) {
            return entry;
        }
    }
    return NULL;
}

results results_read(const char *folder, const char *figure) {
    results all = {.folder = folder, .run = results_description(folder), .index = json_object()};
    const json_t *device = json_object_get(all.run, "device");
    all.device = json_member_text(device, "name");
    all.emulated = json_is_true(json_object_get(device, "emulated"));
    all.traced_program = json_is_array(json_object_get(all.run, "program"));
    read_summary(&all);
    read_details(&all, "answers.csv", false);
    read_details(&all, "buffers.csv", true);
    read_samples(&all, figure);
    for (const result_row *row = all.rows.at; row < all.rows.at + all.rows.count; row++) {
        size_t index = 0;
        while (index < all.cases.count && !belongs_to(&all.cases.at[index], row)) {
            index++;
        }
        if (index == all.cases.count) {
            PUSH(all.cases, (result_case){.workload = row_text(row, "workload"),
                                          .size = row_text(row, "size"),
                                          .params = row_text(row, "params")});
        }
        PUSH(all.cases.at[index].rows, row);
    }
    return all;
}
