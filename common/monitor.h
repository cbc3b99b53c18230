/* The GPU's clocks, throttling and other users, through NVML where the machine has it. */
#ifndef FAULTLINE_MONITOR_H
#define FAULTLINE_MONITOR_H

#include "common/device.h"
#include "common/figures.h"

/* After the context exists. */
void monitor_open(const device_facts *device);

/* Fills in what NVML will say, and leaves the rest alone. */
void monitor_read(figures *into);

#endif
