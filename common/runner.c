/* Round 0 is the poisoned, untimed repetition, which also warms everything up. In each round every
 * variant runs once, in a fresh seeded order, so that drift in the machine falls on all alike. */
#include "common/runner.h"

#include "common/channel.h"
#include "common/json.h"
#include "common/random.h"
#include "common/run.h"
#include "trace/chrome.h"
#include "trace/clock.h"
#include "trace/collector.h"

#include <math.h>
#include <stdlib.h>

enum { ORDER_STREAM = 1000 };

typedef struct {
    const variant *variant;
    const policy *policy; /* NULL once the row has been sent */
    LIST(figures) samples;
    json_t *answers;
    trace shown; /* of the repetition nearest the median so far */
    size_t shown_index;
} row;

typedef struct {
    fl_job *job;
    const run_request *request;
    device_facts device;
    row *last_timed; /* whose latest sample any late record belongs to; or NULL */
} runner;

static json_t *figures_json(const figures *sample) {
    json_t *object = json_object();
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        if (!isnan(sample->of[i])) {
            json_object_set_new(object, figure_table[i].column, json_real(sample->of[i]));
        }
    }
    return object;
}

static char *missing_records(const runner *r) {
    char *missing = NULL;
    if (collector_missing()) {
        append(&missing, "; ", collector_missing());
    }
    if (r->request->traced && !managed_allowed(&r->device)) {
        append(&missing, "; ", "faults and migrations not recorded: MANAGED=0");
    }
    return missing;
}

static char *write_trace(const runner *r, const row *finished, const char *missing) {
    const char *workload = r->job->workload->name;
    const char *device = r->device.properties.name;
    char *params = params_describe(r->job);
    json_t *about = json_pack(
        "{ss ss so so ss sI sI sI so}", "workload", workload, "variant", finished->variant->name,
        "params", json_from_text(params), "device", json_from_text(device), "clock", clock_source(),
        "rep", (json_int_t)finished->shown_index + 1, "dropped_records",
        (json_int_t)finished->shown.dropped, "invalid_records", (json_int_t)finished->shown.invalid,
        "missing", json_from_text(missing));
    char *title = format("%s %s (%s)", workload, finished->variant->name, device);
    char *name = format("%s.trace.json", finished->variant->name);
    output_file file = output_open(r->request->folder, name);
    chrome_write(file.stream, &finished->shown, title, about);
    output_close(&file);
    json_decref(about);
    free(title);
    free(params);
    return name;
}

static json_t *row_message(row *finished, const char *status, const char *reason) {
    finished->policy = NULL;
    return json_pack("{ss ss so}", "variant", finished->variant->name, "status", status, "reason",
                     json_from_text(reason));
}

static void announce(const row *running, uint64_t round) {
    channel_send("running", json_pack("{ss sI}", "variant", running->variant->name, "round",
                                      (json_int_t)round));
}

static void send_measured(const runner *r, row *finished) {
    announce(finished, finished->samples.count);
    json_t *message = row_message(finished, "ok", NULL);
    json_t *samples = json_array();
    for (size_t i = 0; i < finished->samples.count; i++) {
        json_array_append_new(samples, figures_json(&finished->samples.at[i]));
    }
    char *missing = missing_records(r);
    const char *partial = r->job->checked.partial;
    json_object_set_new(message, "samples", samples);
    json_object_set_new(message, "answers", finished->answers);
    json_object_set_new(message, "check", json_from_text(partial ? partial : "full"));
    json_object_set_new(message, "missing", json_from_text(missing));
    if (r->request->traced) {
        char *name = write_trace(r, finished, missing);
        json_object_set_new(message, "trace", json_string(name));
        free(name);
    }
    free(missing);
    channel_send("row", message);
}

/* Records that came too late were missing from an earlier sample, whose counts are then too low. */
static void discount_earlier_sample(const runner *r, uint64_t late) {
    static const figure counted[] = {H2D_BYTES,         D2H_BYTES,     GPU_FAULTS,
                                     CPU_FAULTS,        EVICTED_BYTES, THRASHING_EVENTS,
                                     THROTTLING_EVENTS, REMOTE_MAPS};
    if (late > 0 && r->last_timed) {
        figures *sample = &r->last_timed->samples.at[r->last_timed->samples.count - 1];
        sample->of[DROPPED_RECORDS] += (double)late;
        for (size_t i = 0; i < COUNT_OF(counted); i++) {
            sample->of[counted[i]] = NAN;
        }
    }
}

/* Keeps whichever of the two traces is more typical of the row, and frees the other. */
static void keep_typical(row *into, trace *latest) {
    const figures *samples = into->samples.at;
    size_t last = into->samples.count - 1;
    double median = figures_summarise(samples, last + 1).of[TOTAL_MS];
    if (fabs(samples[last].of[TOTAL_MS] - median) <=
        fabs(samples[into->shown_index].of[TOTAL_MS] - median)) {
        trace replaced = into->shown;
        into->shown = *latest;
        into->shown_index = last;
        *latest = replaced;
    }
}

static void repeat(runner *r, row *next, uint64_t round) {
    announce(next, round);
    uint64_t free_bytes = device_free_bytes();
    if (job_footprint(r->job) > (double)free_bytes) {
        fail("the device now has %s free, and the buffers need %s",
             readable_bytes((double)free_bytes).text, readable_bytes(job_footprint(r->job)).text);
    }
    fl_run run = {
        .job = r->job, .device = &r->device, .policy = next->policy, .async = next->variant->async};
    trace traced;
    figures sample = run_repetition(&run, round == 0, &traced);
    trace_measure(&traced, next->variant->managed, &sample);
    discount_earlier_sample(r, traced.late);

    char *wrong = job_check(r->job);
    if (next->variant->managed) {
        r->last_timed = round > 0 && !wrong ? next : NULL;
    }
    if (wrong) {
        char *reason = format("%s run: %s", round == 0 ? "poisoned" : "timed", wrong);
        channel_send("row", row_message(next, "wrong", reason));
        free(reason);
        free(wrong);
    } else if (round > 0) {
        PUSH(next->samples, sample);
        keep_typical(next, &traced);
        if (round == 1) {
            next->answers = job_report(r->job, r->request->folder, next->variant->name);
        }
    }
    free(traced.events.at);
}

static void open_device(runner *r) {
    clock_calibrate();
    setenv("CUDA_MODULE_LOADING", "EAGER", 1);
    if (r->request->traced) {
        trace_enable();
    }
    r->device = device_describe(r->request->device);
    bool counters = managed_allowed(&r->device);
    if (counters) {
        collector_enable_counters(r->device.index, false);
    }
    device_use(&r->device);
    if (counters) {
        collector_enable_counters(r->device.index, true);
    }
}

void runner_run(fl_job *job, const run_request *request) {
    runner r = {.job = job, .request = request};
    open_device(&r);
    uint32_t count = (uint32_t)request->variants.count;
    row *rows = allocate(count, sizeof *rows);
    bool any_runs = false;
    for (size_t i = 0; i < count; i++) {
        const char *why_not = NULL;
        rows[i].variant = variant_named(request->variants.at[i]);
        rows[i].policy = policy_for(rows[i].variant, &r.device, &why_not);
        any_runs |= rows[i].policy != NULL;
        if (!rows[i].policy) {
            channel_send("row", row_message(&rows[i], "skipped", why_not));
        }
    }
    if (any_runs) {
        job_require_fit(job, device_free_bytes(), "free");
        job_prepare(job);
    }

    fl_random random = fl_random_start(job->seed, ORDER_STREAM);
    uint32_t *order = allocate(count, sizeof *order);
    for (uint64_t round = 0; round <= request->reps; round++) {
        fl_random_order(&random, order, count);
        for (size_t i = 0; i < count; i++) {
            if (rows[order[i]].policy) {
                repeat(&r, &rows[order[i]], round);
            }
        }
    }
    if (r.last_timed && request->traced) {
        discount_earlier_sample(&r, trace_stragglers());
    }
    for (size_t i = 0; i < count; i++) {
        if (rows[i].policy) {
            send_measured(&r, &rows[i]);
        }
        free(rows[i].samples.at);
        free(rows[i].shown.events.at);
    }
    free(order);
    free(rows);
}
