/* A run's folder, and its run.json. */
#ifndef FAULTLINE_FOLDER_H
#define FAULTLINE_FOLDER_H

#include "cli/options.h"
#include "cli/target.h"

/* Takes --out, which must be new or empty, or makes results/TIME and points results/latest at it.
 * Writes run.json there, and returns the path. */
char *folder_create(const options *given, const target *device);

#endif
