#include "store/ceilings.h"

#include "lib/json.h"
#include "store/policy_info.h"

#include <math.h>

const ceiling_facts ceiling_table[CEILING_COUNT] = {
    [CEILING_DEVICE_MEMORY] = {"device_memory_gb_s", "device memory (triad)", "GB/s"},
    [CEILING_PAGEABLE_H2D] = {"pageable_h2d_gb_s", "pageable copy to device", "GB/s"},
    [CEILING_PAGEABLE_D2H] = {"pageable_d2h_gb_s", "pageable copy to host", "GB/s"},
    [CEILING_PAGEABLE_BOTH] = {"pageable_both_gb_s", "pageable copies both ways", "GB/s"},
    [CEILING_PINNED_H2D] = {"pinned_h2d_gb_s", "pinned copy to device", "GB/s"},
    [CEILING_PINNED_D2H] = {"pinned_d2h_gb_s", "pinned copy to host", "GB/s"},
    [CEILING_PINNED_BOTH] = {"pinned_both_gb_s", "pinned copies both ways", "GB/s"},
    [CEILING_PAGING_H2D] = {"paging_h2d_gb_s", "demand paging to device", "GB/s"},
    [CEILING_PAGING_D2H] = {"paging_d2h_gb_s", "demand paging to host", "GB/s"},
    [CEILING_PREFETCH_H2D] = {"prefetch_h2d_gb_s", "prefetch to device", "GB/s"},
    [CEILING_PREFETCH_D2H] = {"prefetch_d2h_gb_s", "prefetch to host", "GB/s"},
    [CEILING_LAUNCH] = {"launch_us", "empty launch and wait", "us"},
    [CEILING_QUEUED_LAUNCH] = {"queued_launch_us", "empty launch, in a queue of them", "us"},
    [CEILING_FP32] = {"fp32_gflop_s", "fp32 multiply-add", "GFLOP/s"},
    [CEILING_FP64] = {"fp64_gflop_s", "fp64 multiply-add", "GFLOP/s"},
    [CEILING_FP32_TILED] = {"fp32_tiled_gflop_s", "fp32 tiled matrix product", "GFLOP/s"},
};

/* Milliseconds for `amount` at a ceiling of so many billions a second. */
static double least_ms(const json_t *ceilings, ceiling which, double amount) {
    return amount / json_member_number(ceilings, ceiling_table[which].key) / 1e6;
}

static double launches_ms(const json_t *ceilings, ceiling which, double count) {
    return count * json_member_number(ceilings, ceiling_table[which].key) / 1e3;
}

/* Overlapped, it is the slower direction alone, or both at the link's duplex rate. */
static double link_ms(const json_t *ceilings, const policy_info *policy, const metrics *row) {
    double up = least_ms(ceilings, policy->link->h2d, row->of[H2D_BYTES]);
    double down = least_ms(ceilings, policy->link->d2h, row->of[D2H_BYTES]);
    if (!policy->overlapped || isnan(up + down)) {
        return up + down;
    }
    return fmax(fmax(up, down),
                least_ms(ceilings, CEILING_PINNED_BOTH, row->of[H2D_BYTES] + row->of[D2H_BYTES]));
}

bottleneck find_bottleneck(const json_t *ceilings, const char *policy, const metrics *row) {
    struct {
        const char *name;
        double ms;
    } floors[] = {
        {NULL, NAN},
        {"device memory", least_ms(ceilings, CEILING_DEVICE_MEMORY, row->of[KERNEL_BYTES])},
        {"fp32 arithmetic", least_ms(ceilings, CEILING_FP32, row->of[KERNEL_FLOPS])},
        {"fp64 arithmetic", least_ms(ceilings, CEILING_FP64, row->of[KERNEL_FP64_FLOPS])},
        {"launch latency", launches_ms(ceilings, CEILING_LAUNCH, row->of[ROUND_TRIPS])},
        {"launch rate", launches_ms(ceilings, CEILING_QUEUED_LAUNCH, row->of[KERNELS])},
    };
    const policy_info *info = policy_info_named(policy);
    if (info && info->link) {
        floors[0].name = info->link->name;
        floors[0].ms = link_ms(ceilings, info, row);
    }
    size_t highest = 0;
    for (size_t i = 1; i < COUNT_OF(floors); i++) {
        highest = floors[i].ms > floors[highest].ms ? i : highest; /* an unknown link stays */
    }
    return (bottleneck){isnan(floors[highest].ms) ? NULL : floors[highest].name,
                        floors[highest].ms / row->of[WORK_MS],
                        fmax(floors[1].ms, fmax(floors[2].ms, floors[3].ms)) / row->of[KERNEL_MS]};
}
