/* A program as source code, in three forms. */
#ifndef FAULTLINE_SYNTH_SOURCES_H
#define FAULTLINE_SYNTH_SOURCES_H

#include "synth/draw.h"

/* `folder`/NAME.c: a whole C program, annotated for `faultline gen`. */
void sources_write_annotated(const char *folder, const synth_program *program);

/* `folder`/NAME/: the workload that the generator makes of it. */
void sources_write_workload(const char *folder, const synth_program *program);

/* The synth_cpu_loops that is timed against the device. One file may hold several. */
void sources_write_cpu_loops(FILE *out, const synth_program *program);

#endif
