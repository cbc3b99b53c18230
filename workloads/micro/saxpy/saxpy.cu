#include "saxpy.h"
#include "workloads/shared/streaming/streaming.cuh"

template <bool Async>
__device__ void saxpy(fl_work work, const saxpy_args &args) {
    const float *const inputs[] = {args.x, args.y};
    stream<Async, float4>(work, args.tiling, inputs, args.y, [&](const float4 *operands) {
        const float4 x = operands[0];
        const float4 y = operands[1];
        return make_float4(fmaf(args.a, x.x, y.x), fmaf(args.a, x.y, y.y), fmaf(args.a, x.z, y.z),
                           fmaf(args.a, x.w, y.w));
    });
}

FL_KERNEL(saxpy, STREAM_MOST_THREADS);
