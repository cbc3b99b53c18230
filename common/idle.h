/* A kernel that does nothing and takes no arguments. */
#ifndef FAULTLINE_IDLE_H
#define FAULTLINE_IDLE_H

#include "common/kernel.h"

FL_DECLARE_KERNEL(idle);

#endif
