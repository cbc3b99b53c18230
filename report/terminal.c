#include "report/terminal.h"

#include "report/words.h"

#include <stdlib.h>
#include <string.h>

/* Control characters in a file's or a variable's name must not reach the terminal. */
static void print_text(FILE *out, const char *text) {
    for (; *text; text++) {
        fputc((unsigned char)*text < ' ' ? ' ' : *text, out);
    }
}

static void print_row(FILE *out, const json_t *row) {
    fprintf(out, "  %-19s %-7s", row_text(row, "variant"), row_text(row, "status"));
    for (const shown_column *c = shown_columns; row_is_ok(row) && c->column; c++) {
        fprintf(out, " %10s", cell_text(row, c->column).text);
    }
    if (!row_is_ok(row)) {
        fputc(' ', out);
        print_text(out, row_text(row, "reason"));
    }
    fputc('\n', out);
}

/* Each different remark once, after the variants that it concerns. */
static void print_remarks(FILE *out, const result_case *which) {
    char **remarks = allocate(which->rows.count, sizeof *remarks);
    for (size_t i = 0; i < which->rows.count; i++) {
        remarks[i] = row_remarks(which->rows.at[i]);
    }
    for (size_t i = 0; i < which->rows.count; i++) {
        if (!remarks[i]) {
            continue;
        }
        fprintf(out, "  note on %s", row_text(which->rows.at[i], "variant"));
        for (size_t later = i + 1; later < which->rows.count; later++) {
            if (remarks[later] && strcmp(remarks[later], remarks[i]) == 0) {
                fprintf(out, ", %s", row_text(which->rows.at[later], "variant"));
                free(remarks[later]);
                remarks[later] = NULL;
            }
        }
        fprintf(out, ": %s\n", remarks[i]);
        free(remarks[i]);
    }
    free((void *)remarks);
}

static void print_answers(FILE *out, const results *run, const json_t *row) {
    const char *separator = "  answers: ";
    for (size_t i = 0; i < json_array_size(run->answers); i++) {
        const json_t *answer = json_array_get(run->answers, i);
        if (rows_match(answer, row)) {
            fprintf(out, "%s%s %.12g", separator, row_text(answer, "name"),
                    row_number(answer, "value"));
            separator = ", ";
        }
    }
    fputs(*separator == ',' ? "\n" : "", out);
}

static void print_case(FILE *out, const results *run, const result_case *which) {
    char *title = case_title(run, which);
    fprintf(out, "\n%s\n  ", title);
    free(title);
    print_text(out, which->params);
    fprintf(out, "\n  %-19s %-7s", "variant", "status");
    for (const shown_column *c = shown_columns; c->column; c++) {
        fprintf(out, " %10s", c->heading);
    }
    fputc('\n', out);
    const json_t *first_ok = NULL;
    for (size_t i = 0; i < which->rows.count; i++) {
        print_row(out, which->rows.at[i]);
        first_ok = !first_ok && row_is_ok(which->rows.at[i]) ? which->rows.at[i] : first_ok;
    }
    if (first_ok) {
        print_answers(out, run, first_ok);
    }
    print_remarks(out, which);
}

void terminal_print(FILE *out, const results *run) {
    for (size_t i = 0; i < run->cases.count; i++) {
        print_case(out, run, &run->cases.at[i]);
    }
    if (run->emulated) {
        fprintf(out, "\n%s\n", EMULATED_WARNING);
    }
    fflush(out);
}
