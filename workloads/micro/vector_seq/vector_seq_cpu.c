#include "vector_seq.h"

#include "common/parallel.h"

#include <math.h>

enum { GROUP = 128 }; /* enough independent elements to hide a multiply-add's latency */

static inline void advance(const vector_seq_args *args, uint64_t first, uint64_t count) {
    float group[GROUP];
    const float scale = args->scale;
    const float offset = args->offset;
    for (uint64_t i = 0; i < count; i++) {
        group[i] = args->v[first + i];
    }
    for (uint32_t pass = 0; pass < args->passes; pass++) {
        for (uint64_t i = 0; i < count; i++) {
            group[i] = fmaf(scale, group[i], offset);
        }
    }
    for (uint64_t i = 0; i < count; i++) {
        args->v[first + i] = group[i];
    }
}

FL_VECTORISED void vector_seq_on_cpu(fl_work work, const void *arguments) {
    for (; work.first + GROUP <= work.end; work.first += GROUP) {
        advance(arguments, work.first, GROUP);
    }
    advance(arguments, work.first, work.end - work.first);
}
