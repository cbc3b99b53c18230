/* What a batch of compiled programs and the worker that loads it know of each other. */
#ifndef FAULTLINE_SYNTH_LOADED_H
#define FAULTLINE_SYNTH_LOADED_H

#include <stddef.h>
#include <stdint.h>

/* A program's loops as the CPU runs them. It is called NAME_cpu. */
typedef struct {
    void (*run)(void *const *arrays);
    size_t array_count;
    const char *const *names; /* of the buffers that `arrays` must point to */
} synth_cpu_loops;

typedef struct fl_job fl_job;

/* Stands in for fl_allocate(), whose memory would outlive the job. */
void *synth_allocate(fl_job *job, uint64_t count, size_t element_bytes);

#endif
