/* Predicted against measured times. */
#ifndef FAULTLINE_PREDICTIONS_H
#define FAULTLINE_PREDICTIONS_H

#include "report/results.h"

/* Writes nothing for a case without predictions. */
void predictions_write_html(FILE *out, const results *run, const result_case *which);

#endif
