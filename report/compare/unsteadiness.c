#include "report/compare/unsteadiness.h"

#include "report/compare/significance.h"

#include <math.h>
#include <stdlib.h>

/* Where transfers are less of the steps than one part in this, the scatter is not theirs. */
static const double MAX_STEPS_OVER_TRANSFERS = 3;

static double own_spread(const result_row *row, witness from) {
    double spread = spread_between(&row->metrics.at[from.metric]);
    double diluted = from.of_link ? row_number(row, "steps_ms") / row_number(row, "data_ms") : 1;
    return spread * fmin(fmax(diluted, 1), MAX_STEPS_OVER_TRANSFERS);
}

double *unsteadiness_by_row(const results *run, witness from) {
    double *by_row = xcalloc(run->rows.count, sizeof *by_row);
    for (const result_case *which = run->cases.at; which < run->cases.at + run->cases.count;
         which++) {
        number_list known = {0};
        for (size_t i = 0; i < which->rows.count; i++) {
            double spread = own_spread(which->rows.at[i], from);
            by_row[which->rows.at[i] - run->rows.at] = spread;
            if (!isnan(spread)) {
                PUSH(known, spread);
            }
        }
        double usual = known.count > 0 ? median_of(&known) : (double)NAN;
        for (size_t i = 0; i < which->rows.count; i++) {
            double *own = &by_row[which->rows.at[i] - run->rows.at];
            *own = fmax(*own, usual);
        }
        free(known.at);
    }
    return by_row;
}
