/* A run's folder. One process at a time holds it, by a lock that ends with the process. */
#ifndef FAULTLINE_FOLDER_H
#define FAULTLINE_FOLDER_H

#include "common/base.h"

#define LATEST_RUN "results/latest"

/* Takes `out`, which must be new or empty; or, with NULL, makes results/TIME and points
 * results/latest at it. Returns the path. */
char *folder_create(const char *out);

/* Takes an existing run's folder, and clears away any file that was left half written. */
void folder_reopen(const char *path);

#endif
