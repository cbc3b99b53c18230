#include "common/model/simulate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    ARRAYS_IN_A_PASS = 4, /* of calibration: an input and an output, and the policy's copies */
    MAX_CACHED_BYTES = 16 << 20, /* beyond which a copy's speed goes by its own length */
    MAX_STAGED_BYTES = 64 << 10, /* of a pageable upload that does not wait for its stream */
};

/* On the straight line from a cost's smallest size to `like` bytes. */
static double ms_at_rate_of(const simulation *sim, cost which, double bytes, double like) {
    double least = (double)cost_sizes[0];
    if (bytes >= like || bytes <= least) {
        return cost_ms(sim->costs, which, bytes);
    }
    double fixed = cost_ms(sim->costs, which, least);
    return fixed + (cost_ms(sim->costs, which, like) - fixed) * (bytes - least) / (like - least);
}

double sim_host_copy_ms(const simulation *sim, cost which, double bytes) {
    double like =
        fmin((sim->input_bytes + sim->output_bytes + sim->policy_bytes) / ARRAYS_IN_A_PASS,
             MAX_CACHED_BYTES);
    return fmax(cost_ms(sim->costs, which, bytes), ms_at_rate_of(sim, which, bytes, like));
}

double sim_link_ms(const simulation *sim, cost which, double bytes) {
    bool up = which == COST_H2D || which == COST_H2D_CALL;
    return ms_at_rate_of(sim, which, bytes, up ? sim->input_bytes : sim->output_bytes);
}

static double call_ms(const simulation *sim, cost which) {
    return cost_ms(sim->costs, which, 0);
}

static double take(double *once) {
    double ms = *once;
    *once = 0;
    return ms;
}

/* Queues `ms` of work behind the stream's own, to start no sooner than `ready`. Returns its end. */
static double enqueue(simulation *sim, op_kind kind, double ready, double ms) {
    double *stream = &sim->streams[sim->run.policy->flags & POLICY_SLICES ? kind : OP_KERNEL];
    double start = fmax(fmax(sim->host, *stream), ready);
    if (kind != OP_KERNEL) {
        sim->link_start = fmin(sim->link_start, start);
    }
    return *stream = start + ms;
}

double first_use_ms(const cost_profile *costs, const fl_buffer *buffer) {
    return fmax(cost_ms(costs, COST_FIRST_USE, (double)buffer->bytes) -
                    cost_ms(costs, COST_H2D_CALL, 0),
                0);
}

static bool is_first_use(simulation *sim, const fl_buffer *buffer) {
    for (size_t i = 0; i < sim->used.count; i++) {
        if (sim->used.at[i] == buffer) {
            return false;
        }
    }
    PUSH(sim->used, buffer);
    return true;
}

/* While the host is busy for `ms`, the link finishes what is queued, and then stands idle. */
static void hold_up_link(simulation *sim, double ms) {
    double drained = fmax(sim->host, fmax(sim->streams[OP_H2D], sim->streams[OP_D2H]));
    sim->host += ms;
    sim->link_start += fmax(sim->host - drained, 0);
}

/* Has the host make a transfer's call, and returns the time that is then left to the device. */
static double call_transfer(simulation *sim, op_kind kind, const fl_buffer *buffer,
                            interval range) {
    unsigned flags = policy_of(buffer)->flags;
    if (flags & POLICY_HOST_IN_PLACE) {
        return 0;
    }
    bool up = kind == OP_H2D;
    double bytes = (double)interval_length(range);
    cost call = up ? COST_H2D_CALL : COST_D2H_CALL;
    cost whole = up ? COST_H2D : COST_D2H;
    double calling = cost_ms(sim->costs, call, bytes);
    if (!up && flags & POLICY_PAGED && flags & POLICY_SLICES) { /* deferred, behind its kernel */
        calling = call_ms(sim, call);
    }
    double rest = sim_link_ms(sim, whole, bytes) - calling;
    if (flags & POLICY_HOST_COPIES) {
        /* The host itself copies, through staging memory that may be sized to the largest buffer.
         */
        rest = cost_ms(sim->costs, whole, bytes) - calling;
        calling = bytes <= MAX_STAGED_BYTES ? calling
                                            : ms_at_rate_of(sim, call, bytes, sim->largest_bytes);
        sim->host =
            up && bytes <= MAX_STAGED_BYTES ? sim->host : fmax(sim->host, sim->streams[OP_KERNEL]);
    }
    if (!sim->in_graph) {
        sim->host += calling + take(&sim->cold_call);
        if (is_first_use(sim, buffer)) {
            hold_up_link(sim, first_use_ms(sim->costs, buffer));
        }
    }
    sim->bytes[kind] += bytes;
    return fmax(rest - call_ms(sim, COST_WAIT_CALL), 0);
}

/* What one more launch adds to a chain of them. */
static double per_launch_ms(const simulation *sim, cost short_chain, cost long_chain) {
    return fmax(call_ms(sim, long_chain) - call_ms(sim, short_chain), 0) /
           (LONG_CHAIN - SHORT_CHAIN);
}

static double launch_call_ms(const simulation *sim) {
    return per_launch_ms(sim, COST_SHORT_CHAIN_CALL, COST_LONG_CHAIN_CALL);
}

/* The device's time for a kernel that does nothing. A graph starts only when its call is done, so a
 * chain shows that time; in a stream the calls hide it, and a chain only shows its limit. */
static double empty_kernel_ms(const simulation *sim) {
    double chained = per_launch_ms(sim, COST_SHORT_CHAIN, COST_LONG_CHAIN);
    if (sim->in_graph) {
        return fmax(chained - launch_call_ms(sim), 0);
    }
    double alone =
        call_ms(sim, COST_LAUNCH) - call_ms(sim, COST_LAUNCH_CALL) - call_ms(sim, COST_WAIT_CALL);
    return fmax(fmin(alone, chained), 0);
}

/* Likewise for a kernel. */
static double call_slice(simulation *sim, const launch_request *launch, interval items) {
    if (!sim->in_graph) {
        sim->host += sim->run.policy->flags & POLICY_CAPTURES ? call_ms(sim, COST_LAUNCH_CALL)
                                                              : launch_call_ms(sim);
        sim->host += take(&sim->cold_call) + take(&sim->cold_launch);
    }
    sim->launches += launch->kernel != NULL;
    return empty_kernel_ms(sim) + sim_kernel_ms(sim, launch, items);
}

/* Building and launching a graph, in the first round; launching it, in a steady one. */
static double graph_call_ms(const simulation *sim, size_t nodes) {
    return call_ms(sim, COST_SHORT_CHAIN_CALL) +
           (double)(nodes - SHORT_CHAIN) * launch_call_ms(sim);
}

static double ready_time(const simulation *sim, const plan_op *op) {
    if (op->after != NO_OP) {
        return sim->ends[op->kind == OP_KERNEL ? OP_H2D : OP_KERNEL].at[op->after];
    }
    return op->launch ? 0 : sim->streams[OP_KERNEL];
}

static void simulate_plan(fl_run *run) {
    simulation *sim = (simulation *)run;
    for (op_kind kind = 0; kind < OP_KINDS; kind++) {
        sim->ends[kind].count = 0;
    }
    sim->in_graph = run->policy->flags & POLICY_CAPTURES && run->plan.order.count >= SHORT_CHAIN;
    if (sim->in_graph) {
        sim->host += graph_call_ms(sim, run->plan.order.count) + take(&sim->cold_call) +
                     take(&sim->cold_launch);
    }
    double event_call = run->policy->flags & POLICY_SLICES ? call_ms(sim, COST_EVENT_CALL) : 0;
    for (size_t i = 0; i < run->plan.order.count; i++) {
        const plan_op *next = run->plan.order.at[i];
        sim->host += next->after != NO_OP ? event_call : 0;
        double ms = next->kind == OP_KERNEL
                        ? call_slice(sim, next->launch, next->range)
                        : call_transfer(sim, next->kind, next->buffer, next->range);
        double end = enqueue(sim, next->kind, ready_time(sim, next), ms);
        PUSH(sim->ends[next->kind], end);
        sim->host += next->awaited ? event_call : 0;
    }
}

static double call_streamed(simulation *sim, const stream_op *op) {
    if (op->kind == STREAM_SLICE) {
        return call_slice(sim, op->launch, op->items);
    }
    if (op->kind == STREAM_MOVE) {
        sim->host += launch_call_ms(sim);
        return empty_kernel_ms(sim) +
               2 * (double)interval_length(op->copied.bytes) / sim->costs->memory_gb_s / 1e6;
    }
    return call_transfer(sim, stream_of(op), op->copied.buffer, op->copied.bytes);
}

/* These ops are numbered across the streams, so one list has all their ends. */
static void simulate_streamed(fl_run *run, const stream_plan *plan, interval ops) {
    simulation *sim = (simulation *)run;
    number_list *ends = &sim->ends[OP_KERNEL];
    double event_call = call_ms(sim, COST_EVENT_CALL);
    ends->count = ops.first;
    if (ops.first == 0) { /* it waits for the plans before it */
        double idle = fmax(sim->streams[OP_KERNEL], sim->streams[OP_D2H]);
        sim->streams[OP_H2D] = sim->streams[OP_KERNEL] = sim->streams[OP_D2H] = idle;
    }
    for (size_t i = ops.first; i < ops.end; i++) {
        const stream_op *op = &plan->ops.at[i];
        double ready = 0;
        for (op_kind other = 0; other < OP_KINDS; other++) {
            if (op->after.on[other] > 0) {
                ready = fmax(ready, ends->at[op->after.on[other] - 1]);
                sim->host += event_call;
            }
        }
        double end = enqueue(sim, stream_of(op), ready, call_streamed(sim, op));
        PUSH(*ends, end);
        sim->host += op->awaited ? event_call : 0;
    }
}

static void submit_streamed(fl_run *run, plan_window window) {
    device_cache *cache = &((simulation *)run)->cache;
    stream_plan_make(&cache->plan, &cache->contents, run->job, window,
                     (op_consumer){simulate_streamed, run});
}

/* Each copy engine takes what it can of the link, so the two share the duplex rate until one has
 * finished. */
static double least_link_ms(const simulation *sim) {
    double up = sim->bytes[OP_H2D];
    double down = sim->bytes[OP_D2H];
    cost busier = up > down ? COST_H2D : COST_D2H;
    return 2 * fmin(up, down) / sim->costs->both_ways_gb_s / 1e6 +
           sim_link_ms(sim, busier, fabs(up - down)) - call_ms(sim, busier);
}

static void simulate_sync(fl_run *run) {
    simulation *sim = (simulation *)run;
    for (op_kind kind = 0; kind < OP_KINDS; kind++) {
        sim->host = fmax(sim->host, sim->streams[kind]);
    }
    if (run->policy->flags & POLICY_SLICES && isfinite(sim->link_start)) {
        sim->host = fmax(sim->host, sim->link_start + least_link_ms(sim));
    }
    sim->host += call_ms(sim, COST_WAIT_CALL);
}

static void decline_host_access(fl_run *run, const fl_buffer *buffer) {
    (void)run;
    skip_variant(
        "the host works on '%s' between kernels; how long that takes, and what follows from it, "
        "is not declared",
        buffer->name);
}

void simulate_job(simulation *sim) {
    static const executor_ops simulator = {simulate_plan, simulate_sync, decline_host_access,
                                           submit_streamed};
    fl_job *job = sim->run.job;
    run_open(&sim->run, &simulator);
    sim->link_start = INFINITY;
    if (sim->run.policy->cache) {
        sim->cache.contents = arena_make(job, (uint64_t)policy_device_bytes(sim->run.policy, job));
    }
    for (size_t i = 0; i < job->buffers.count; i++) {
        const fl_buffer *buffer = job->buffers.at[i];
        buffer->state->written = buffer->state->host_dirty = (buffer->role & FL_IN) != 0;
        if (sim->round == ROUND_STEADY && buffer->state->paged && !buffer->host_visible) {
            /* Its pages have stayed on the device. */
            interval_set_add(&buffer->state->device_valid, (interval){0, buffer->bytes});
        }
    }
    size_t state_bytes = job->workload->state_bytes;
    fl_state *saved = memcpy(xcalloc(1, state_bytes), job->state, state_bytes);
    job->workload->steps(&sim->run, job->state);
    memcpy(job->state, saved, state_bytes);
    free(saved);
    run_fetch_outputs(&sim->run);
    sim->host += sim_host_copy_ms(sim, COST_READ, sim->output_bytes);
    run_close(&sim->run);
    arena_free(&sim->cache.contents);
    stream_plan_free(&sim->cache.plan);
    free((void *)sim->used.at);
    for (op_kind kind = 0; kind < OP_KINDS; kind++) {
        free(sim->ends[kind].at);
    }
}
