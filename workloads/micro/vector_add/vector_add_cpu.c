#include "vector_add.h"

#include "common/parallel.h"

enum { GROUP = 256 }; /* bytes that stay in registers through the passes */

static inline void add_group(const vector_add_args *args, uint64_t first, uint64_t count) {
    const uint8_t *a = args->a + first;
    const uint8_t *b = args->b + first;
    uint8_t *c = args->c + first;
    uint8_t sums[GROUP];
    for (uint64_t i = 0; i < count; i++) {
        sums[i] = (uint8_t)(a[i] + b[i]);
    }
    for (uint32_t pass = 1; pass < args->passes; pass++) {
        for (uint64_t i = 0; i < count; i++) {
            sums[i] = (uint8_t)((sums[i] ^ a[i]) + a[i]);
        }
    }
    for (uint64_t i = 0; i < count; i++) {
        c[i] = sums[i];
    }
}

FL_VECTORISED void vector_add_on_cpu(fl_work work, const void *arguments) {
    for (; work.first + GROUP <= work.end; work.first += GROUP) {
        add_group(arguments, work.first, GROUP);
    }
    add_group(arguments, work.first, work.end - work.first);
}
