/* What vector_add's host code and kernel share. */
#ifndef VECTOR_ADD_H
#define VECTOR_ADD_H

#include "workloads/shared/streaming/streaming.h"

typedef struct {
    const uint8_t *a, *b;
    uint8_t *c;
    stream_tiling tiling;
    uint32_t passes;
} vector_add_args;

FL_DECLARE_KERNEL(vector_add);

void vector_add_on_cpu(fl_work work, const void *arguments);

#endif
