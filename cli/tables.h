/* summary.csv, samples.csv and answers.csv. docs/results.md defines their columns. */
#ifndef FAULTLINE_TABLES_H
#define FAULTLINE_TABLES_H

#include "common/base.h"

#include <jansson.h>

/* Replaces each file whole. `rows` are the workers' row messages, with their cases' keys added. */
void tables_write(const char *folder, const json_t *rows);

#endif
