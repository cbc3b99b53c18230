#include "saxpy.h"

#include "common/parallel.h"

#include <math.h>

FL_VECTORISED void saxpy_on_cpu(fl_work work, const void *arguments) {
    const saxpy_args args = *(const saxpy_args *)arguments;
    for (uint64_t i = work.first; i < work.end; i++) {
        args.y[i] = fmaf(args.a, args.x[i], args.y[i]);
    }
}
