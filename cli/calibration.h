/* calibration.json: writing it is `faultline calibrate`; runs read it. */
#ifndef FAULTLINE_CALIBRATION_H
#define FAULTLINE_CALIBRATION_H

#include "cli/options.h"

#include <jansson.h>

/* The whole file. Refuses one that holds no ceilings. */
json_t *calibration_read(const char *path);

/* The ceilings stored for the machine that `here` describes, or NULL. */
json_t *calibration_for(const options *given, const json_t *here);

#endif
