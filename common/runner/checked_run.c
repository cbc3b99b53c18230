#include "common/runner/checked_run.h"

#include "common/device/nvml.h"
#include "common/runner/noise_probe.h"
#include "common/runner/verified_outputs.h"
#include "lib/meminfo.h"
#include "store/protocol.h"

#include <stdlib.h>

enum { DRIVER_BLOCKS = 4 };
/* The driver takes 64 blocks at a time for managed pages, and keeps those that it never used. They
 * count as in use, though any allocation can have them. */
enum { CACHED_BLOCKS = 63 };

void announce_variant(const variant_result *row) {
    channel_send("running", json_pack("{ss sI}", "variant", row->variant->name, "reps",
                                      (json_int_t)row->samples.count));
}

/* The unified-memory counters can deliver records after their repetition has been counted. */
static void note_late_records(const turn_context *context, uint64_t late) {
    if (late > 0 && context->last_managed) {
        invalidate_last_sample(context->last_managed, late);
    }
}

void collect_late_records(const turn_context *context) {
    if (context->last_managed && context->request->traced) {
        note_late_records(context, trace_flush_late());
    }
}

/* Another process may have taken memory since the job was found to fit. Ballast leaves none to
 * spare, so there the driver's own tables are allowed for. */
static void require_room(const turn_context *context, const variant_result *next) {
    double needed = policy_device_bytes(next->run.policy, next->run.job);
    double free_bytes = next->run.device->properties.integrated ? host_memory_available("")
                                                                : (double)device_free_bytes();
    double blocks = (next->run.job->oversubscription > 0 ? DRIVER_BLOCKS : 0) +
                    (context->has_paged ? CACHED_BLOCKS : 0);
    if (!next->run.allocated && needed > free_bytes + blocks * DEVICE_BLOCK_BYTES) {
        fail("the device now has %s free, and the buffers need %s", readable_bytes(free_bytes).text,
             readable_bytes(needed).text);
    }
}

bool run_checked(turn_context *context, variant_result *row, pass_spec pass, metrics *measured,
                 trace *traced) {
    announce_variant(row);
    require_room(context, row);
    context->has_paged |= row->variant->managed;
    bool fresh = !row->run.allocated;
    trace own;
    *measured = run_repetition(&row->run, pass.keeps, pass.poisoned, &own);
    if (pass.is_sample) {
        monitor_read(measured);
        noise_probe_measure(measured);
    }
    trace_measure(&own, row->variant->managed, measured);
    result_note_coverage(row, fresh, measured, &own);
    if (!pass.poisoned) {
        result_note_losses(row, measured, &own);
    }
    note_late_records(context, own.late);
    row->latest_was_late = own.late > 0;
    if (row->variant->managed) {
        context->last_managed = NULL;
    }

    bool reports = pass.is_sample && context->request->writes_files && !row->answers;
    char *wrong = verify_outputs(row->run.job, reports);
    if (traced && !wrong) {
        *traced = own;
    } else {
        free(own.events.at);
    }
    if (wrong) {
        char *reason = xasprintf("%s run: %s", pass.name, wrong);
        result_send_unmeasured(row, STATUS_WRONG, reason);
        free(reason);
        free(wrong);
        if (row->run.allocated) { /* or the other variants would have less room */
            run_free_buffers(&row->run);
        }
        return false;
    }
    if (reports) {
        row->answers = job_report(row->run.job, context->folder, row->variant->name);
    }
    return true;
}
