#include "report/predictions.h"

void predictions_write_html(FILE *out, const results *run, const result_case *which) {
    (void)out;
    (void)run;
    (void)which;
}
