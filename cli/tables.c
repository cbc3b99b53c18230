#include "cli/tables.h"

#include "common/csv.h"
#include "common/figures.h"
#include "common/files.h"
#include "common/json.h"

#include <math.h>
#include <stdlib.h>

#define KEY_COLUMNS "workload,variant,size,params"

static void write_text(FILE *out, const json_t *row, const char *key) {
    fputc(',', out);
    csv_write_text(out, json_member_text(row, key));
}

static void write_key(FILE *out, const json_t *row) {
    csv_write_text(out, json_member_text(row, "workload"));
    write_text(out, row, "variant");
    write_text(out, row, "size");
    write_text(out, row, "params");
}

static void write_figure(FILE *out, figure which, double value) {
    fputc(',', out);
    if (!isnan(value)) {
        fprintf(out, "%.*f", figure_table[which].kind == FIGURE_TIME ? 6 : 0, value);
    }
}

static void write_figure_names(FILE *out, figure first) {
    for (figure which = first; which < FIGURE_COUNT; which++) {
        fprintf(out, ",%s", figure_table[which].column);
    }
}

static void write_figures(FILE *out, figure first, const figures *values) {
    for (figure which = first; which < FIGURE_COUNT; which++) {
        write_figure(out, which, values->of[which]);
    }
}

static figures *samples_of(const json_t *row, size_t *count) {
    const json_t *list = json_object_get(row, "samples");
    *count = json_array_size(list);
    figures *samples = allocate(*count, sizeof *samples);
    for (size_t i = 0; i < *count; i++) {
        for (size_t which = 0; which < FIGURE_COUNT; which++) {
            samples[i].of[which] =
                json_member_number(json_array_get(list, i), figure_table[which].column);
        }
    }
    return samples;
}

static void write_summary_row(FILE *out, const json_t *row, const figures *samples, size_t count) {
    figures summary = figures_summarise(samples, count);
    double low = NAN;
    double high = NAN;
    figures_total_interval(samples, count, &low, &high);
    write_key(out, row);
    write_text(out, row, "device");
    write_text(out, row, "status");
    write_text(out, row, "reason");
    fprintf(out, ",%zu", count);
    write_figure(out, TOTAL_MS, summary.of[TOTAL_MS]);
    write_figure(out, TOTAL_MS, low);
    write_figure(out, TOTAL_MS, high);
    write_figures(out, WORK_MS, &summary);
    write_text(out, row, "check");
    write_text(out, row, "missing");
    write_text(out, row, "trace");
    fputc('\n', out);
}

static void write_sample_rows(FILE *out, const json_t *row, const figures *samples, size_t count) {
    for (size_t i = 0; i < count; i++) {
        write_key(out, row);
        write_text(out, row, "device");
        fprintf(out, ",%zu", i + 1);
        write_figures(out, TOTAL_MS, &samples[i]);
        fputc('\n', out);
    }
}

static void write_answer_rows(FILE *out, const json_t *row) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(row, "answers"), name, value) {
        write_key(out, row);
        fputc(',', out);
        csv_write_text(out, name);
        fprintf(out, ",%.17g\n", json_number_value(value));
    }
}

void tables_write(const char *folder, const json_t *rows) {
    output_file summary = output_open(folder, "summary.csv");
    output_file samples = output_open(folder, "samples.csv");
    output_file answers = output_open(folder, "answers.csv");
    fputs(KEY_COLUMNS ",device,status,reason,reps,total_ms,total_ci_low_ms,total_ci_high_ms",
          summary.stream);
    write_figure_names(summary.stream, WORK_MS);
    fputs(",check,missing,trace\n", summary.stream);
    fputs(KEY_COLUMNS ",device,rep", samples.stream);
    write_figure_names(samples.stream, TOTAL_MS);
    fputc('\n', samples.stream);
    fputs(KEY_COLUMNS ",name,value\n", answers.stream);

    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        size_t count = 0;
        figures *measured = samples_of(row, &count);
        write_summary_row(summary.stream, row, measured, count);
        write_sample_rows(samples.stream, row, measured, count);
        write_answer_rows(answers.stream, row);
        free(measured);
    }
    output_close(&samples);
    output_close(&answers);
    output_close(&summary); /* last: a row that it lists is in the other two */
}
