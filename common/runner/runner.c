/* A poisoned round, the warm-up rounds, then the timed ones. In each round every variant has one
 * turn, in a fresh seeded order, so that drift in the machine falls on all alike. */
#include "common/runner/runner.h"

#include "common/device/nvml.h"
#include "common/policies/placement.h"
#include "common/runner/cpu_baseline.h"
#include "common/runner/turn.h"
#include "trace/clock.h"
#include "trace/collect/collector.h"

#include <stdlib.h>
#include <string.h>

enum { ORDER_STREAM = 1000, LONG_REPETITION_NS = 25000000 };

typedef struct {
    fl_job *job;
    const process_request *request;
    turn_context turns;
    device_info device;
    LIST(variant_result) rows;
    variant_result cpu; /* if the request has cpu_variant */
    bool interleaves;   /* the request's close_when_reused */
} runner;

static bool is_listed_as_close(const runner *r, const variant_result *row) {
    return strings_include(&r->request->close_when_reused, row->variant->name);
}

static void run_round(runner *r, turn_kind kind) {
    uint32_t turns = (uint32_t)r->rows.count + (r->cpu.variant != NULL);
    uint32_t *order = xcalloc(turns, sizeof *order);
    LIST(variant_result *) interleaved = {0};
    fl_random_order(&r->turns.random, order, turns);
    for (size_t i = 0; i < turns; i++) {
        if (order[i] == r->rows.count) {
            take_cpu_turn(&r->cpu, kind == TURN_TIMED);
            continue;
        }
        variant_result *row = &r->rows.at[order[i]];
        if (row->sent) {
            continue;
        }
        if (kind == TURN_TIMED && r->interleaves && is_listed_as_close(r, row)) {
            PUSH(interleaved, row);
        } else if (kind == TURN_TIMED ||
                   strings_include(&r->request->warmed_up, row->variant->name)) {
            take_turn(&r->turns, row, kind);
        }
    }
    if (interleaved.count > 0) {
        take_untraced_turns(&r->turns, interleaved.at, interleaved.count);
    }
    free((void *)interleaved.at);
    free(order);
}

static bool all_precise(const runner *r) {
    for (const variant_result *each = r->rows.at; each < r->rows.at + r->rows.count; each++) {
        if (!each->sent && !(is_precise(metrics_median(&each->samples, TOTAL_MS)) &&
                             (r->request->max_steady_rounds == 0 ||
                              is_precise(metrics_median(&each->samples, STEADY_MS))))) {
            return false;
        }
    }
    return true;
}

static void run_rounds(runner *r) {
    const process_request *request = r->request;
    uint64_t start = clock_ns();
    run_round(r, TURN_POISONED);
    bool warmed_up = request->long_runs_warm_up &&
                     clock_ns() - start > LONG_REPETITION_NS * request->warmed_up.count;
    for (uint64_t i = 0; !warmed_up && i < request->warm_ups; i++) {
        run_round(r, TURN_WARM_UP);
    }
    uint64_t deadline = clock_ns() + request->budget_ms * 1000000;
    for (uint64_t reps = 0; reps < request->max_reps; reps++) {
        if (reps >= request->min_reps && (clock_ns() > deadline || all_precise(r))) {
            break;
        }
        run_round(r, TURN_TIMED);
    }
    /* Kept outputs already held the right values, so prove that they are rewritten. */
    if (request->warm) {
        run_round(r, TURN_POISONED);
    }
    collect_late_records(&r->turns);
}

device_info runner_open_device(int index, bool traced) {
    clock_calibrate();
    setenv("CUDA_MODULE_LOADING", "EAGER", 1);
    if (traced) {
        trace_enable();
    }
    device_info device = device_describe(index);
    bool counters = managed_allowed(&device);
    if (counters) {
        collector_enable_counters(index, false);
    }
    device_use(&device);
    if (counters) {
        collector_enable_counters(index, true);
    }
    return device;
}

/* Takes all the device's memory but what the job is to be left, in pieces small enough to find. */
static void alloc_ballast(const fl_job *job) {
    const uint64_t piece = UINT64_C(1) << 30;
    device_warm_up(); /* the first launch takes memory of its own */
    uint64_t free_bytes = device_free_bytes();
    uint64_t surplus = free_bytes - min_u64((uint64_t)job_device_bytes(job), free_bytes);
    surplus -= surplus % DEVICE_BLOCK_BYTES; /* or the driver would round it up */
    for (uint64_t at = 0; at < surplus; at += piece) {
        alloc_device("ballast", min_u64(piece, surplus - at));
    }
}

static void choose_rows(runner *r) {
    for (size_t i = 0; i < r->request->variants.count; i++) {
        if (strcmp(r->request->variants.at[i], cpu_variant.name) == 0) {
            r->cpu = (variant_result){&cpu_variant, .run = {.job = r->job, .device = &r->device}};
            continue;
        }
        const char *why_not = NULL;
        variant_result next = {.variant = variant_named(r->request->variants.at[i])};
        next.run = (fl_run){.job = r->job,
                            .device = &r->device,
                            .policy = policy_for(next.variant, &r->device, &why_not),
                            .async = next.variant->async};
        why_not = why_not ? why_not : policy_unsupported_job(next.run.policy, r->job, &r->device);
        if (why_not) {
            result_send_unmeasured(&next, STATUS_SKIPPED, why_not);
        } else {
            next.variant = variant_as_placed(next.variant, r->job);
            PUSH(r->rows, next);
        }
    }
}

static uint64_t free_beside(const runner *r, uint64_t host_sets) {
    return r->device.properties.integrated ? job_integrated_room(r->job, host_sets)
                                           : device_free_bytes();
}

/* A paged buffer is on one side at a time. */
static uint64_t free_for(const runner *r, const policy_ops *policy) {
    return free_beside(r, policy->flags & POLICY_PAGED ? 0 : 1);
}

static double shortfall(const runner *r, const policy_ops *policy) {
    return policy_device_bytes(policy, r->job) - (double)free_for(r, policy);
}

/* Skips the variants that do not fit, and refuses the job if none does. Under --warm, those that
 * remain must also fit together. */
static void skip_misfits(runner *r) {
    const policy_ops *smallest = r->rows.at[0].run.policy;
    for (size_t i = 0; i < r->rows.count; i++) {
        const policy_ops *policy = r->rows.at[i].run.policy;
        smallest = shortfall(r, policy) < shortfall(r, smallest) ? policy : smallest;
    }
    job_require_fit(r->job, policy_device_bytes(smallest, r->job), 1, free_for(r, smallest),
                    "free");
    double together = 0;
    size_t kept = 0;
    uint64_t host_sets = 0;
    for (size_t i = 0; i < r->rows.count; i++) {
        double needed = policy_device_bytes(r->rows.at[i].run.policy, r->job);
        uint64_t free_bytes = free_for(r, r->rows.at[i].run.policy);
        char *why_not = job_misfit(r->job, needed, 1, free_bytes, "free");
        if (why_not) {
            result_send_unmeasured(&r->rows.at[i], STATUS_SKIPPED, why_not);
        } else {
            together += needed;
            host_sets += !(r->rows.at[i].run.policy->flags & POLICY_PAGED);
            r->rows.at[kept++] = r->rows.at[i];
        }
        free(why_not);
    }
    r->rows.count = kept;
    if (r->request->warm) {
        job_require_fit(r->job, together, kept, free_beside(r, host_sets), "free");
    }
}

static bool can_interleave(const runner *r) {
    uint64_t sets = 0;
    double device_bytes = 0;
    for (const variant_result *each = r->rows.at; each < r->rows.at + r->rows.count; each++) {
        if (is_listed_as_close(r, each)) {
            sets++;
            device_bytes += policy_device_bytes(each->run.policy, r->job);
        }
    }
    return sets > 1 && job_suits_interleaving(r->job, sets, device_bytes, free_beside(r, sets));
}

void runner_run(fl_job *job, int device, const char *folder, const process_request *request) {
    runner r = {.job = job,
                .request = request,
                .turns = {.request = request,
                          .folder = folder,
                          .random = fl_random_start(job->seed, ORDER_STREAM + request->process)}};
    r.device = runner_open_device(device, request->traced);
    monitor_open(&r.device);
    require_oversubscription_allowed(job, &r.device);
    job->device_free_bytes = free_beside(&r, 1);
    choose_rows(&r);
    if (r.rows.count > 0) {
        skip_misfits(&r);
    } else if (!r.cpu.variant) {
        return;
    }
    for (size_t i = 0; i < r.rows.count; i++) {
        run_open_on_device(&r.rows.at[i].run);
    }
    if (job->oversubscription > 0) {
        alloc_ballast(job);
    }
    r.interleaves = can_interleave(&r);
    run_rounds(&r);
    for (variant_result *each = r.rows.at; each < r.rows.at + r.rows.count; each++) {
        if (!each->sent) {
            announce_variant(each);
        }
        run_close(&each->run);
        if (!each->sent) {
            result_send_measured(each, request->traced && request->writes_files ? folder : NULL);
        }
    }
    if (r.cpu.variant) {
        result_send_measured(&r.cpu, NULL);
    }
    free(r.rows.at);
}
