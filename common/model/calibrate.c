/* Each ceiling is the median of several timings on the host's clock, after one that is discarded.
 */
#include "common/model/calibrate.h"

#include "common/device/probes.h"
#include "common/model/cost_pass.h"
#include "common/model/minimal_job.h"
#include "common/parallel.h"
#include "common/policies/policy.h"
#include "store/ceilings.h"
#include "trace/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TIMINGS = 7, MIB = 1 << 20, TRIADS = 4 };
enum { ARITHMETIC_PART = 16 }; /* the arithmetic probes cover one part in so many of an array */
static const char NAME[] = "calibration"; /* of every buffer */

typedef struct {
    device_info device;
    uint64_t array_bytes, link_bytes;
    uint32_t launches, rounds;
    uint8_t *arrays[3];
    uint8_t *host[2]; /* to upload from, and to download into */
    cudaStream_t streams[2];
    double found[CEILING_COUNT];
} bench;

static void launch(const fl_kernel *kernel, uint64_t bytes, probe_arguments arguments) {
    device_launch_probe(kernel, bytes / sizeof(float4), arguments, NULL);
}

static probe_arguments on_arrays(const bench *b) {
    return (probe_arguments){(float4 *)b->arrays[0], (float4 *)b->arrays[1], (float4 *)b->arrays[2],
                             .rounds = b->rounds};
}

static double ns_until_idle(uint64_t start) {
    cuda_require(cudaDeviceSynchronize(), "cudaDeviceSynchronize", __FILE__, __LINE__);
    return (double)(clock_ns() - start);
}

static double median_after_first(number_list *timings) {
    double median = median_of(&(number_list){timings->at + 1, timings->count - 1, 0});
    free(timings->at);
    return median;
}

static double median_ns(bench *b, void (*action)(bench *)) {
    number_list timings = {0};
    for (int i = 0; i <= TIMINGS; i++) {
        uint64_t start = clock_ns();
        action(b);
        PUSH(timings, ns_until_idle(start));
    }
    return median_after_first(&timings);
}

static void triads(bench *b) {
    for (int i = 0; i < TRIADS; i++) {
        launch(&triad_kernel, b->array_bytes, on_arrays(b));
    }
}

static void multiply_adds(bench *b) {
    launch(&arithmetic_fp32_kernel, b->array_bytes / ARITHMETIC_PART, on_arrays(b));
}

static void double_multiply_adds(bench *b) {
    launch(&arithmetic_fp64_kernel, b->array_bytes / ARITHMETIC_PART, on_arrays(b));
}

static void tiled_products(bench *b) {
    launch(&tiled_product_kernel, b->array_bytes / ARITHMETIC_PART, on_arrays(b));
}

static void empty_launches(bench *b) {
    for (uint32_t i = 0; i < b->launches; i++) {
        device_warm_up();
    }
}

static void queued_launches(bench *b) {
    for (uint32_t i = 0; i < b->launches; i++) {
        device_launch_idle(NULL);
    }
}

static void upload(bench *b) {
    CUDA(cudaMemcpyAsync, b->arrays[0], b->host[0], b->link_bytes, cudaMemcpyHostToDevice,
         b->streams[0]);
}

static void download(bench *b) {
    CUDA(cudaMemcpyAsync, b->host[1], b->arrays[1], b->link_bytes, cudaMemcpyDeviceToHost,
         b->streams[1]);
}

static void one_direction(void *context, uint64_t index) {
    bench *b = context;
    CUDA(cudaSetDevice, b->device.index);
    (index == 0 ? upload : download)(b);
}

/* A thread each, since a pageable copy holds its caller. */
static void both_directions(bench *b) {
    fl_parallel_for(2, one_direction, b);
}

/* Takes over b->host. `first` is the ceiling for uploads; downloads and both at once follow it. */
static void measure_copies(bench *b, ceiling first) {
    memset(b->host[0], 1, b->link_bytes);
    memset(b->host[1], 1, b->link_bytes);
    b->found[first] = (double)b->link_bytes / median_ns(b, upload);
    b->found[first + 1] = (double)b->link_bytes / median_ns(b, download);
    b->found[first + 2] = 2 * (double)b->link_bytes / median_ns(b, both_directions);
    free_tracked(b->host[0]);
    free_tracked(b->host[1]);
}

static void measure_link(bench *b) {
    for (size_t i = 0; i < 2; i++) {
        b->streams[i] = create_stream();
        b->host[i] = alloc_pageable(NAME, b->link_bytes);
    }
    measure_copies(b, CEILING_PAGEABLE_H2D);
    for (size_t i = 0; i < 2; i++) {
        b->host[i] = alloc_pinned(NAME, b->link_bytes, cudaHostAllocDefault);
    }
    measure_copies(b, CEILING_PINNED_H2D);
}

/* Through the variant's own policy, so that the MANAGED=0 switches hold here as everywhere. A
 * kernel uses what the host wrote, and then the host uses what the kernel wrote. */
static void measure_managed(bench *b, const policy_info *info) {
    const char *why_not = NULL;
    const policy_ops *managed = policy_for(variant_named(info->name), &b->device, &why_not);
    if (!managed || device_free_bytes() < 2 * b->link_bytes) {
        return;
    }
    policy_instance instance = {managed, NULL};
    policy_init(&instance, minimal_job());
    number_list there = {0};
    number_list back = {0};
    for (int i = 0; i <= TIMINGS; i++) {
        fl_buffer buffer = {.name = NAME,
                            .role = FL_INOUT,
                            .bytes = b->link_bytes,
                            .host_visible = true,
                            .state = &(buffer_state){.policy = &instance}};
        managed->alloc(&buffer);
        memset(buffer.state->host, 1, buffer.bytes);
        uint64_t start = clock_ns();
        if (managed->transfer) {
            managed->transfer(&buffer, (interval){0, buffer.bytes}, TO_DEVICE, NULL);
        }
        launch(&scramble_kernel, buffer.bytes,
               (probe_arguments){.a = (float4 *)buffer.state->device});
        PUSH(there, ns_until_idle(start));
        start = clock_ns();
        if (managed->transfer) {
            managed->transfer(&buffer, (interval){0, buffer.bytes}, TO_HOST, NULL);
            ns_until_idle(start);
        }
        read_every_page(&buffer);
        PUSH(back, ns_until_idle(start));
        policy_free(&buffer);
    }
    policy_cleanup(&instance);
    b->found[info->link->h2d] = (double)b->link_bytes / median_after_first(&there);
    b->found[info->link->d2h] = (double)b->link_bytes / median_after_first(&back);
}

static void measure_device(bench *b) {
    for (size_t i = 0; i < COUNT_OF(b->arrays); i++) {
        b->arrays[i] = alloc_device(NAME, b->array_bytes);
        launch(&scramble_kernel, b->array_bytes, (probe_arguments){.a = (float4 *)b->arrays[i]});
    }
    double threads = (double)b->array_bytes / ARITHMETIC_PART / sizeof(float4);
    double operations = 2 * threads * b->rounds * PROBE_UNROLL * PROBE_CHAINS;
    b->found[CEILING_FP32] = operations / median_ns(b, multiply_adds);
    b->found[CEILING_FP64] = operations / median_ns(b, double_multiply_adds);
    b->found[CEILING_FP32_TILED] =
        2 * threads * b->rounds * PROBE_TILE_DEPTH * PROBE_TILE_SUMS / median_ns(b, tiled_products);
    b->found[CEILING_DEVICE_MEMORY] = 3.0 * TRIADS * (double)b->array_bytes / median_ns(b, triads);
    b->found[CEILING_LAUNCH] = median_ns(b, empty_launches) / b->launches / 1e3;
    b->found[CEILING_QUEUED_LAUNCH] = median_ns(b, queued_launches) / b->launches / 1e3;
}

json_t *calibrate_device(int index) {
    clock_calibrate();
    bench b = {.device = device_describe(index)};
    device_use(&b.device);
    for (size_t i = 0; i < CEILING_COUNT; i++) {
        b.found[i] = NAN;
    }
    /* Sized to the device: far beyond its L2, and long enough to hide the clock's own cost. */
    uint64_t room = device_free_bytes() / 4 / MIB * MIB;
    uint64_t wanted = (uint64_t)fmin(64.0 * b.device.properties.l2CacheSize / MIB + 1, 1024) * MIB;
    b.array_bytes = min_u64(wanted, room);
    if (b.array_bytes == 0) {
        fail("calibration needs at least 4 MiB of free device memory");
    }
    b.link_bytes = b.array_bytes / 4;
    b.launches = 8 * (uint32_t)b.device.properties.multiProcessorCount;
    b.rounds = 2 * (uint32_t)b.device.properties.multiProcessorCount;

    measure_device(&b);
    measure_link(&b);
    for (size_t i = 0; i < COUNT_OF(b.arrays); i++) {
        free_tracked(b.arrays[i]);
    }
    /* The first policy that is limited by a ceiling measures it. */
    for (const policy_info *info = policy_table; info < policy_table + policy_count; info++) {
        if (info->managed && info->link && isnan(b.found[info->link->h2d])) {
            measure_managed(&b, info);
        }
    }

    json_t *ceilings = json_object();
    for (size_t i = 0; i < CEILING_COUNT; i++) {
        json_object_set_new(ceilings, ceiling_table[i].key,
                            isnan(b.found[i]) ? json_null() : json_real(b.found[i]));
    }
    return ceilings;
}
