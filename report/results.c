#include "report/results.h"

#include "common/csv.h"
#include "common/files.h"
#include "common/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *row_text(const json_t *row, const char *column) {
    return json_member_text(row, column);
}

double row_number(const json_t *row, const char *column) {
    double value = 0;
    return parse_real(row_text(row, column), &value) ? value : (double)NAN;
}

bool row_is_ok(const json_t *row) {
    return strcmp(row_text(row, "status"), "ok") == 0;
}

static bool same(const json_t *a, const json_t *b, const char *column) {
    return strcmp(row_text(a, column), row_text(b, column)) == 0;
}

static bool same_case(const json_t *a, const json_t *b) {
    return same(a, b, "workload") && same(a, b, "size") && same(a, b, "params");
}

bool rows_match(const json_t *a, const json_t *b) {
    return same(a, b, "variant") && same_case(a, b);
}

/* Reports are written beside the traces, so a stored path may not lead out of its folder. */
static bool stays_inside(const char *path) {
    return *path != '/' && strncmp(path, "../", 3) != 0 && !strstr(path, "/../");
}

static json_t *read_table(const char *folder, const char *name) {
    char *path = format("%s/%s", folder, name);
    csv_reader csv = csv_open(path);
    csv_column(&csv, "workload");
    csv_column(&csv, "variant");
    json_t *rows = json_array();
    while (csv_next(&csv)) {
        json_t *row = json_object();
        for (size_t i = 0; i < csv.header.count; i++) {
            json_object_set_new(row, csv.header.at[i],
                                json_from_text(csv_unguarded(csv.fields.at[i])));
        }
        if (!stays_inside(row_text(row, "trace"))) {
            refuse("%s:%" PRIu64 ": the trace's path leads out of the run's folder", path,
                   csv.line);
        }
        json_array_append_new(rows, row);
    }
    csv_close(&csv);
    free(path);
    return rows;
}

static json_t *read_description(const char *folder) {
    char *path = format("%s/run.json", folder);
    char *text = read_text_file(path);
    json_error_t error;
    json_t *run = json_loads(text, 0, &error);
    if (!run) {
        refuse("%s:%d: %s", path, error.line, error.text);
    }
    double version = json_member_number(run, "format_version");
    if (!(version >= 1)) {
        refuse("%s has no format_version, so this is not a faultline run", path);
    }
    if (version > RESULTS_FORMAT) {
        refuse("%s is in format %g, and this faultline reads up to %d; update it", path, version,
               RESULTS_FORMAT);
    }
    free(text);
    free(path);
    return run;
}

results results_read(const char *folder) {
    results all = {.folder = folder, .run = read_description(folder)};
    const json_t *device = json_object_get(all.run, "device");
    all.device = json_member_text(device, "name");
    all.emulated = json_is_true(json_object_get(device, "emulated"));
    all.rows = read_table(folder, "summary.csv");
    all.answers = read_table(folder, "answers.csv");
    for (size_t i = 0; i < json_array_size(all.rows); i++) {
        const json_t *row = json_array_get(all.rows, i);
        size_t index = 0;
        while (index < all.cases.count && !same_case(all.cases.at[index].rows.at[0], row)) {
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
