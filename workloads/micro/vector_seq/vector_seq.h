/* What vector_seq's host code and kernel share. */
#ifndef VECTOR_SEQ_H
#define VECTOR_SEQ_H

#include "workloads/shared/streaming/streaming.h"

typedef struct {
    float *v;
    stream_tiling tiling;
    float scale, offset;
    uint32_t passes;
} vector_seq_args;

FL_DECLARE_KERNEL(vector_seq);

void vector_seq_on_cpu(fl_work work, const void *arguments);

#endif
