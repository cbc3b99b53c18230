#include "common/device/probes.h"
#include "common/kernel.cuh"

#define PROBE(name)                                                                                \
    extern "C" const fl_kernel name##_kernel = {#name, FL_KERNEL_ADDRESS(name, PROBE_THREADS),     \
                                                nullptr, sizeof(probe_arguments), nullptr}

static __device__ uint64_t my_element() {
    return uint64_t{blockIdx.x} * PROBE_THREADS + threadIdx.x;
}

extern "C" __global__ void idle() {}
PROBE(idle);

extern "C" __global__ void scramble(probe_arguments args) {
    uint64_t bits = (my_element() + 1) * 0x9E3779B97F4A7C15;
    auto part = [&](int shift) {
        return 1 + static_cast<float>(bits >> shift & 0xFFFFFF) * 0x1p-24F;
    };
    args.a[my_element()] = make_float4(part(40), part(28), part(16), part(4));
}
PROBE(scramble);

extern "C" __global__ void triad(probe_arguments args) {
    float4 b = args.b[my_element()];
    float4 c = args.c[my_element()];
    args.a[my_element()] = make_float4(b.x + 3 * c.x, b.y + 3 * c.y, b.z + 3 * c.z, b.w + 3 * c.w);
}
PROBE(triad);

extern "C" __global__ void fill(probe_arguments args) {
    if (my_element() < args.count) {
        reinterpret_cast<uint4 *>(args.a)[my_element()] =
            make_uint4(args.pattern, args.pattern, args.pattern, args.pattern);
    }
}
PROBE(fill);

/* Independent chains hide the latency of each multiply-add. */
template <typename Real>
__device__ void multiply_add(const probe_arguments &args) {
    float4 seed = args.b[my_element()];
    Real chain[PROBE_CHAINS];
    for (int i = 0; i < PROBE_CHAINS; i++) {
        chain[i] = seed.x + static_cast<Real>(i);
    }
    for (uint32_t round = 0; round < args.rounds; round++) {
        for (int step = 0; step < PROBE_UNROLL; step++) {
            for (Real &value : chain) {
                value = fma(value, static_cast<Real>(0.999), static_cast<Real>(seed.y));
            }
        }
    }
    Real sum = 0;
    for (Real value : chain) {
        sum += value;
    }
    args.a[my_element()].x = static_cast<float>(sum);
}

extern "C" __global__ void arithmetic_fp32(probe_arguments args) {
    multiply_add<float>(args);
}
PROBE(arithmetic_fp32);

extern "C" __global__ void arithmetic_fp64(probe_arguments args) {
    multiply_add<double>(args);
}
PROBE(arithmetic_fp64);

static __device__ void add_outer_product(float (&sums)[16], float4 left, float4 right) {
    const float column[] = {left.x, left.y, left.z, left.w};
    const float row[] = {right.x, right.y, right.z, right.w};
    for (int i = 0; i < 16; i++) {
        sums[i] += column[i / 4] * row[i % 4];
    }
}

/* A plain tiled matrix product. Each round puts a tile of b and one of c in shared memory, and
 * each thread adds their product to its own 8 by 8 sums. */
extern "C" __global__ void __launch_bounds__(PROBE_THREADS, 2) tiled_product(probe_arguments args) {
    constexpr uint32_t THREADS_ACROSS = 16;
    constexpr uint32_t ROW_QUADS = PROBE_THREADS / PROBE_TILE_DEPTH;
    __shared__ float4 tiles[2][PROBE_THREADS];
    float sums[4][16] = {};
    static_assert(sizeof sums == PROBE_TILE_SUMS * sizeof(float));
    uint32_t tile = blockIdx.x;
    for (uint32_t round = 0; round < args.rounds; round++) {
        tiles[0][threadIdx.x] = args.b[uint64_t{tile} * PROBE_THREADS + threadIdx.x];
        tiles[1][threadIdx.x] = args.c[uint64_t{tile} * PROBE_THREADS + threadIdx.x];
        tile = tile + 1 < gridDim.x ? tile + 1 : 0;
        __syncthreads();
        for (uint32_t k = 0; k < PROBE_TILE_DEPTH; k++) {
            const float4 *left = &tiles[0][k * ROW_QUADS + threadIdx.x / THREADS_ACROSS];
            const float4 *right = &tiles[1][k * ROW_QUADS + threadIdx.x % THREADS_ACROSS];
            add_outer_product(sums[0], left[0], right[0]);
            add_outer_product(sums[1], left[0], right[THREADS_ACROSS]);
            add_outer_product(sums[2], left[THREADS_ACROSS], right[0]);
            add_outer_product(sums[3], left[THREADS_ACROSS], right[THREADS_ACROSS]);
        }
        __syncthreads();
    }
    float total = 0;
    for (uint32_t i = 0; i < PROBE_TILE_SUMS; i++) {
        total += sums[i / 16][i % 16];
    }
    args.a[my_element()].x = total;
}
PROBE(tiled_product);

extern "C" __global__ void relay(fl_work work, probe_arguments args) {
    uint64_t element = work.first + my_element();
    if (element < work.end) {
        float4 b = args.b[element];
        args.a[element] = make_float4(b.y, b.z, b.w, b.x);
    }
}
PROBE(relay);
