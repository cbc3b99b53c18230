/* index.html. */
#ifndef FAULTLINE_PAGE_H
#define FAULTLINE_PAGE_H

#include "report/results.h"

/* `timelines` has the path of each case's figure, or NULL. */
void page_write(const results *run, char *const *timelines, const char *folder);

#endif
