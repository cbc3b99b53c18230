#include "common/point_table.h"

#include "common/csv.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* Any sum of squared differences stays finite. */
static const double LARGEST = 1e100;

typedef LIST(double) real_list;

static bool is_missing(const char *field) {
    static const char *const marks[] = {"", "?", "NA", "N/A", "NaN", "null"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (strcasecmp(field, marks[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* A first point with a gap or an infinity in it must be refused, not dropped as a header. */
static bool holds_names(string_list row) {
    for (size_t i = 0; i < row.count; i++) {
        char *end = NULL;
        (void)strtod(row.at[i], &end);
        if (*end && !is_missing(row.at[i])) {
            return true;
        }
    }
    return false;
}

/* R and pandas write row numbers under an empty name, and they would pass for a coordinate. */
static void require_names(const csv_reader *csv) {
    for (size_t i = 0; i < csv->header.count; i++) {
        if (!*csv->header.at[i]) {
            refuse("%s:%" PRIu64 ": column %zu has no name; name it if it is a coordinate, and "
                   "remove it if it numbers the rows",
                   csv->path, csv->line, i + 1);
        }
    }
}

static double coordinate(const csv_reader *csv, const char *field, size_t column) {
    double value = 0;
    if (!parse_real(field, &value)) {
        if (is_missing(field)) {
            refuse("%s:%" PRIu64 ": column %zu: the value is missing", csv->path, csv->line,
                   column);
        }
        refuse("%s:%" PRIu64 ": column %zu: '%.40s' is not a finite number", csv->path, csv->line,
               column, field);
    }
    if (fabs(value) > LARGEST) {
        refuse("%s:%" PRIu64 ": column %zu: %g is too large; the limit is %g", csv->path, csv->line,
               column, value, LARGEST);
    }
    return value;
}

static void add_row(const csv_reader *csv, string_list row, real_list *values) {
    for (size_t i = 0; i < row.count; i++) {
        PUSH(*values, coordinate(csv, row.at[i], i + 1));
    }
}

point_table read_point_table(const char *path) {
    csv_reader csv = csv_open(path);
    size_t dimensions = csv.header.count;
    if (dimensions > POINT_MOST_DIMENSIONS) {
        refuse("%s:%" PRIu64 ": there are %zu columns; the limit is %d", path, csv.line, dimensions,
               POINT_MOST_DIMENSIONS);
    }
    real_list values = {0};
    uint64_t count = 0;
    if (holds_names(csv.header)) {
        require_names(&csv);
    } else {
        add_row(&csv, csv.header, &values);
        count++;
    }
    for (; csv_next(&csv); count++) {
        add_row(&csv, csv.fields, &values);
    }
    if (count == 0) {
        refuse("%s:%" PRIu64 ": there is a header, but no points", path, csv.line);
    }
    csv_close(&csv);
    return (point_table){count, (uint32_t)dimensions, values.at};
}
