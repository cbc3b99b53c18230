/* The compact table that ends a run. */
#ifndef FAULTLINE_TERMINAL_H
#define FAULTLINE_TERMINAL_H

#include "report/findings.h"
#include "report/ranking.h"

void terminal_print(FILE *out, const results *run, const ranking *ranked,
                    const finding_list *by_case);

#endif
