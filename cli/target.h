/* The device to run on, and the worker program that drives it. */
#ifndef FAULTLINE_TARGET_H
#define FAULTLINE_TARGET_H

#include "common/base.h"

#include <jansson.h>

typedef struct {
    const char *program;
    uint64_t index;
    json_t *facts;
    bool emulated;
} target;

/* `wanted` is the value of --device. */
target target_choose(const char *wanted);

/* The same. `consequence` ends the message that says the emulated device stands in for a GPU. */
target target_choose_saying(const char *wanted, const char *consequence);

/* The workloads that were built for it. No device is touched. */
json_t *target_catalogue(const char *wanted);

#endif
