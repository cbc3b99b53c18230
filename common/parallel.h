/* Spreads untimed host work, such as a reference, over the machine's cores. */
#ifndef FAULTLINE_PARALLEL_H
#define FAULTLINE_PARALLEL_H

#include <stdint.h>

/* Calls task(context, i) for every i below `count`, and returns when all are done. */
void fl_parallel_for(uint64_t count, void (*task)(void *context, uint64_t index), void *context);

#endif
