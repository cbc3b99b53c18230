#include "common/idle.h"
#include "common/kernel.cuh"

extern "C" __global__ void idle() {}

extern "C" const fl_kernel idle_kernel = {"idle", FL_KERNEL_ADDRESS(idle, 1), nullptr, 0};
