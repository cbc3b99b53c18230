#include "store/costs.h"

#include "lib/json.h"
#include "store/policy_info.h"

#include <math.h>
#include <stdlib.h>

const char *const round_keys[ROUND_KINDS] = {"once", "steady"};

const char *const cost_keys[COST_COUNT] = {
    [COST_SET_UP] = "set_up_ms",
    [COST_INPUT_MEMORY] = "input_memory_ms",
    [COST_OUTPUT_MEMORY] = "output_memory_ms",
    [COST_DEVICE_MEMORY] = "device_memory_ms",
    [COST_WRITE] = "write_ms",
    [COST_READ] = "read_ms",
    [COST_FIRST_USE] = "first_use_ms",
    [COST_H2D_CALL] = "upload_call_ms",
    [COST_H2D] = "upload_ms",
    [COST_D2H_CALL] = "download_call_ms",
    [COST_D2H] = "download_ms",
    [COST_IN_PLACE] = "in_place_ms",
    [COST_FIRST_CALL] = "first_call_ms",
    [COST_FIRST_ROUND] = "first_round_ms",
    [COST_LAUNCH_CALL] = "launch_call_ms",
    [COST_LAUNCH] = "launch_ms",
    [COST_EVENT_CALL] = "event_call_ms",
    [COST_WAIT_CALL] = "wait_call_ms",
    [COST_SHORT_CHAIN_CALL] = "short_chain_call_ms",
    [COST_SHORT_CHAIN] = "short_chain_ms",
    [COST_LONG_CHAIN_CALL] = "long_chain_call_ms",
    [COST_LONG_CHAIN] = "long_chain_ms",
};

/* Closer where the host's threads join in one by one, and where its caches stop helping. At
 * 512 KiB, all of a calibration's buffers still fit into one of the driver's shared blocks. */
const uint64_t cost_sizes[NUM_COST_SIZES] = {4 << 10,  16 << 10,  64 << 10,  256 << 10, 512 << 10,
                                             2 << 20,  4 << 20,   8 << 20,   16 << 20,  32 << 20,
                                             64 << 20, 128 << 20, 256 << 20, 512 << 20};

/* Writes the stored curve over the lowest sizes. False if it is malformed. */
static bool merge_curve(cost_curve *curve, const json_t *times) {
    size_t sizes = json_array_size(times);
    if (sizes == 0 || sizes > NUM_COST_SIZES) {
        return false;
    }
    for (size_t i = 0; i < sizes; i++) {
        const json_t *time = json_array_get(times, i);
        curve->ms[i] = json_number_value(time);
        if (!json_is_number(time) || curve->ms[i] < 0) {
            return false;
        }
    }
    curve->sizes = sizes > curve->sizes ? sizes : curve->sizes;
    return true;
}

/* The costs from `first` up to `end`, of those that the round has. */
static bool merge_curves(cost_profile *profile, const json_t *policy, round_kind kind, cost first,
                         cost end) {
    const json_t *stored = json_object_get(policy, round_keys[kind]);
    bool sound = true;
    for (cost which = first; policy && which < end; which++) {
        sound &= which < first_cost_of(kind) ||
                 merge_curve(&profile->of[which], json_object_get(stored, cost_keys[which]));
    }
    return sound;
}

static bool has_cost_sizes(const json_t *sizes) {
    bool same = json_array_size(sizes) == NUM_COST_SIZES;
    for (size_t i = 0; same && i < NUM_COST_SIZES; i++) {
        same = json_number_value(json_array_get(sizes, i)) == (double)cost_sizes[i];
    }
    return same;
}

static bool read_rates(cost_profile *into, const json_t *ceilings, const json_t *costs) {
    into->multiprocessors = json_member_number(costs, "multiprocessors");
    into->memory_gb_s = json_member_number(ceilings, ceiling_table[CEILING_DEVICE_MEMORY].key);
    into->fp32_gflop_s = json_member_number(ceilings, ceiling_table[CEILING_FP32].key);
    into->fp32_tiled_gflop_s = json_member_number(ceilings, ceiling_table[CEILING_FP32_TILED].key);
    into->fp64_gflop_s = json_member_number(ceilings, ceiling_table[CEILING_FP64].key);
    into->both_ways_gb_s = json_member_number(ceilings, ceiling_table[CEILING_PINNED_BOTH].key);
    return into->multiprocessors > 0 && into->memory_gb_s > 0 && into->fp32_gflop_s > 0 &&
           into->fp32_tiled_gflop_s > 0 && into->fp64_gflop_s > 0 && into->both_ways_gb_s > 0;
}

const char *costs_read(cost_profile into[ROUND_KINDS], const json_t *ceilings,
                       const char *policy_name) {
    const json_t *costs = json_object_get(ceilings, "costs");
    if (!costs) {
        return ceilings ? "the calibration holds ceilings only; run 'faultline calibrate' again"
                        : "there is no calibration of a GPU; 'faultline calibrate' makes one";
    }
    const json_t *policies = json_object_get(costs, "policies");
    const policy_info *info = policy_info_named(policy_name);
    const json_t *own = json_object_get(
        policies, info->out_of_core && info->cost_donor ? info->cost_donor : policy_name);
    if (!own) {
        return "the calibration has no measured profile of this policy";
    }
    const json_t *donor = info->cost_donor ? json_object_get(policies, info->cost_donor) : NULL;
    cost not_donated = info->link ? COST_FIRST_CALL : COST_H2D_CALL;
    bool sound = has_cost_sizes(json_object_get(costs, "bytes"));
    for (round_kind kind = 0; kind < ROUND_KINDS; kind++) {
        into[kind] = (cost_profile){0};
        sound = sound && read_rates(&into[kind], ceilings, costs) &&
                merge_curves(&into[kind], donor, kind, COST_INPUT_MEMORY, not_donated) &&
                merge_curves(&into[kind], own, kind, 0, COST_COUNT);
    }
    return sound ? NULL : "the calibration's profile is malformed; run 'faultline calibrate' again";
}

char *costs_mismatch(const json_t *ceilings, run_method method) {
    const json_t *costs = json_object_get(ceilings, "costs");
    if (!costs) {
        return NULL;
    }
    if (!json_object_get(costs, "method")) {
        return xasprintf("the calibration's costs are from version 0.1.0, which timed in another "
                         "way; run 'faultline calibrate' again");
    }
    char *difference = method_difference(method_of(costs), method);
    char *why = difference ? xasprintf("the calibration was made under another method (%s); run "
                                       "'faultline calibrate' with the same host options",
                                       difference)
                           : NULL;
    free(difference);
    return why;
}

char *ceilings_to_word(const json_t *ceilings) {
    char *word = json_dumps(ceilings, JSON_COMPACT | JSON_REAL_PRECISION(6));
    return word ? word : xasprintf("null");
}

double cost_ms(const cost_profile *profile, cost which, double bytes) {
    const cost_curve *curve = &profile->of[which];
    size_t above = 0;
    while (above < curve->sizes && (double)cost_sizes[above] < bytes) {
        above++;
    }
    if (above == 0) {
        return curve->ms[0];
    }
    double low = (double)cost_sizes[above - 1];
    double at_low = curve->ms[above - 1];
    if (above == curve->sizes) {
        bool flat = which == COST_SET_UP || which >= COST_FIRST_CALL;
        return flat ? at_low : at_low * bytes / low;
    }
    return at_low + (curve->ms[above] - at_low) * (bytes - low) / ((double)cost_sizes[above] - low);
}
