#include "common/model/predict.h"

#include "common/model/minimal_job.h"
#include "common/model/simulate.h"

#include <math.h>

static prediction no_estimate(const char *why) {
    return (prediction){NAN, NAN, NAN, NAN, NAN, NAN, why};
}

/* A profile shows that its device could run the policy. This asks whether the build and the
 * environment let it. */
static const policy_ops *allowed_policy(const variant *which, const char **why_not) {
    static const device_info able = {.properties = {.major = 8,
                                                    .asyncEngineCount = 1,
                                                    .canMapHostMemory = 1,
                                                    .hostRegisterSupported = 1,
                                                    .unifiedAddressing = 1},
                                     .managed_memory = true,
                                     .concurrent_managed_access = true,
                                     .pageable_access = true};
    return policy_for(which, &able, why_not);
}

/* Of the buffers that have any of the role's bits. */
static double bytes_in_role(const fl_job *job, fl_role role) {
    double bytes = 0;
    for (size_t i = 0; i < job->buffers.count; i++) {
        bytes += job->buffers.at[i]->role & role ? (double)job->buffers.at[i]->bytes : 0;
    }
    return bytes;
}

static double largest_on_host(const fl_job *job) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < job->buffers.count; i++) {
        bytes = max_u64(bytes, job->buffers.at[i]->host_visible ? job->buffers.at[i]->bytes : 0);
    }
    return (double)bytes;
}

/* The first calls after the inputs are written find the driver's code and data out of cache. What
 * that costs is the minimal job's measured time, less its simulated one. */
static void add_cold_start(simulation *sim, double input_bytes) {
    minimal_job()->device_free_bytes = sim->run.job->device_free_bytes;
    simulation warm = {.run = {.job = minimal_job(), .policy = sim->run.policy},
                       .round = sim->round,
                       .costs = sim->costs};
    simulate_job(&warm);
    double extra = fmax(cost_ms(sim->costs, COST_FIRST_ROUND, input_bytes) - warm.host, 0);
    double in_call =
        cost_ms(sim->costs, COST_FIRST_CALL, input_bytes) - cost_ms(sim->costs, COST_H2D_CALL, 0);
    sim->cold_call = fmin(fmax(in_call, 0), extra);
    sim->cold_launch = extra - sim->cold_call;
}

/* `room` is what is left of the latest shared block; NULL for memory that has none. */
static double memory_ms(const cost_profile *costs, cost which, uint64_t bytes, uint64_t *room) {
    if (room && bytes <= MAX_SHARING_BYTES) {
        bool fits = bytes <= *room;
        *room = (fits ? *room : SHARED_BLOCK_BYTES) - bytes;
        if (fits) {
            return 0;
        }
    }
    return cost_ms(costs, which, (double)bytes);
}

/* Allocating and freeing. */
static double set_up_ms(const cost_profile *costs, const policy_ops *policy, const fl_job *job) {
    uint64_t host_room = 0;
    uint64_t device_room = 0;
    double ms = 0;
    for (size_t i = 0; i < job->buffers.count; i++) {
        const fl_buffer *buffer = job->buffers.at[i];
        if (buffer->host_visible) {
            /* In calibration it is the input that pays for a shared block. */
            bool shares = policy->flags & POLICY_PINNED && buffer->bytes <= MAX_SHARING_BYTES;
            ms += memory_ms(costs,
                            shares || buffer->role & FL_IN ? COST_INPUT_MEMORY : COST_OUTPUT_MEMORY,
                            buffer->bytes, shares ? &host_room : NULL);
        }
        if (!buffer->host_visible || !(policy->flags & POLICY_SHARED_MEMORY)) {
            ms += memory_ms(costs, COST_DEVICE_MEMORY, buffer->bytes, &device_room);
        }
    }
    return ms + cost_ms(costs, COST_SET_UP, largest_on_host(job));
}

/* Likewise for a policy with a cache: one block on the device, and host memory that is touched and
 * pinned before the inputs are written. */
static double cache_set_up_ms(const cost_profile *costs, const policy_ops *policy,
                              const fl_job *job) {
    double arena_bytes = policy_device_bytes(policy, job);
    double ms = cost_ms(costs, COST_DEVICE_MEMORY, arena_bytes);
    for (size_t i = 0; i < job->buffers.count; i++) {
        const fl_buffer *buffer = job->buffers.at[i];
        if (buffer->host_visible || arena_bytes < (double)arena_bytes_for_all(job)) {
            ms += cost_ms(costs, COST_OUTPUT_MEMORY, (double)buffer->bytes) +
                  first_use_ms(costs, buffer);
        }
    }
    return ms;
}

static double write_inputs_ms(const simulation *sim) {
    return sim_host_copy_ms(sim, COST_WRITE, sim->input_bytes);
}

static simulation simulate_round(fl_job *job, const policy_ops *policy,
                                 const cost_profile costs[ROUND_KINDS], round_kind round) {
    simulation sim = {.run = {.job = job, .policy = policy},
                      .round = round,
                      .costs = &costs[round],
                      .input_bytes = bytes_in_role(job, FL_IN),
                      .output_bytes = bytes_in_role(job, FL_OUT),
                      .policy_bytes = bytes_in_role(job, FL_IN | FL_OUT),
                      .largest_bytes = largest_on_host(job)};
    add_cold_start(&sim, sim.input_bytes);
    simulate_job(&sim);
    return sim;
}

static const char *caveat(const simulation *sim) {
    if (sim->run.policy->flags & POLICY_PAGED) {
        return "rough: it assumes that every declared page moves once, in order";
    }
    return sim->guessed_traffic
               ? "rough: the declarations do not say how often kernels cross the link"
               : "";
}

static bool has_own_param_set(const policy_ops *policy, const fl_job *job) {
    bool set = false;
    for (const fl_param *param = policy->params; param && param->name; param++) {
        set |= fl_text(job, param->name) != NULL;
    }
    return set;
}

const char *predict_unsupported(const fl_job *job, const variant *which, const json_t *ceilings) {
    cost_profile costs[ROUND_KINDS];
    const char *why_not = costs_read(costs, ceilings, which->policy);
    if (why_not || !allowed_policy(which, &why_not)) {
        return why_not;
    }
    const policy_ops *policy = policy_named(which->policy);
    if (!policy->cache && has_own_param_set(policy, job)) {
        return "the calibration measures this policy with its default parameters only";
    }
    if (job->split.asked) {
        return "the calibration does not measure the CPU's share of a split";
    }
    if (job->placed) {
        return "the model has one policy for all buffers";
    }
    if (job->oversubscription > 1) {
        return "the calibration does not measure eviction";
    }
    if (policy_device_bytes(policy, job) > (double)job->device_free_bytes) {
        return "its buffers do not fit in the device's memory";
    }
    if (policy->cache && policy_device_bytes(policy, job) < ARENA_ALIGNMENT) {
        return policy->unsupported_job(job);
    }
    return NULL;
}

prediction predict_job(fl_job *job, const variant *which, const json_t *ceilings) {
    const char *why_not = predict_unsupported(job, which, ceilings);
    if (why_not) {
        return no_estimate(why_not);
    }
    const policy_ops *policy = policy_named(which->policy);
    cost_profile costs[ROUND_KINDS];
    costs_read(costs, ceilings, which->policy);
    simulation steady = simulate_round(job, policy, costs, ROUND_STEADY);
    simulation once = policy->cache ? steady : simulate_round(job, policy, costs, ROUND_ONCE);
    double set_up = (policy->cache ? cache_set_up_ms : set_up_ms)(&costs[ROUND_ONCE], policy, job);
    prediction found = {once.host,
                        set_up + write_inputs_ms(&once) + once.host,
                        write_inputs_ms(&steady) + steady.host,
                        once.bytes[OP_H2D],
                        once.bytes[OP_D2H],
                        (double)once.launches,
                        caveat(&once)};
    if (!isfinite(found.total_ms + found.steady_ms)) {
        return no_estimate("the declarations and the calibration give no finite time");
    }
    return found;
}
