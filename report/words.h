/* How the terminal, the page and the figures all word a run's facts. */
#ifndef FAULTLINE_WORDS_H
#define FAULTLINE_WORDS_H

#include "report/results.h"

extern const char EMULATED_WARNING[];

typedef struct {
    const char *column, *heading;
} shown_column;

/* The figures in a case's table. Ends with an empty entry. */
extern const shown_column shown_columns[];

/* A figure in the unit that its column's name implies; "-" if it was not measured. */
typedef struct {
    char text[32];
} cell;
cell cell_text(const json_t *row, const char *column);

char *case_title(const results *run, const result_case *which);

double records_lost(const json_t *row);

/* What a reader must know about a row beyond its figures, or NULL. */
char *row_remarks(const json_t *row);

#endif
