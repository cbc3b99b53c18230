/* What a batch of compiled programs and the worker that loads it know of each other. */
#ifndef FAULTLINE_SYNTH_LOADED_H
#define FAULTLINE_SYNTH_LOADED_H

#include <stddef.h>

/* A program's loops as the CPU runs them. It is called NAME_cpu. */
typedef struct {
    void (*run)(void *const *arrays);
    size_t array_count;
    const char *const *names; /* of the buffers that `arrays` must point to */
} synth_cpu_loops;

/* Programs are compiled to call this for calloc(), so that the worker can free what they keep. */
void *synth_calloc(size_t count, size_t size);

#endif
