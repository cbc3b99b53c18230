#include "store/variant_samples.h"

#include "lib/json.h"
#include "store/standing.h"

#include <math.h>
#include <stdlib.h>

json_t *row_message(row_status status, const char *reason) {
    return json_pack("{ss so}", "status", status_name(status), "reason", json_from_text(reason));
}

row_status samples_status(const variant_samples *of) {
    return status_named(json_member_text(of->message, "status"));
}

/* The row keeps the samples, answers and trace of the processes before, which were all verified. */
static void note_later_failure(variant_samples *of, row_status status, const char *reason) {
    char *text = xasprintf("in process %zu: %s; the times are those of the %zu verified "
                           "repetitions before it",
                           of->process_ends.count + 1, reason, of->samples.count);
    json_object_update_new(of->message,
                           row_message(status == STATUS_TIMEOUT ? status : STATUS_FAILED, text));
    free(text);
}

static void add_all(sample_list *to, const json_t *samples) {
    for (size_t i = 0; i < json_array_size(samples); i++) {
        PUSH(*to, metrics_from_json(json_array_get(samples, i)));
    }
}

void samples_add(variant_samples *to, json_t *message, bool timed) {
    row_status status = status_named(json_member_text(message, "status"));
    /* Code that is wrong once is not to be trusted at all. */
    if (status == STATUS_WRONG || (status != STATUS_OK && to->samples.count == 0)) {
        samples_discard(to, message);
        return;
    }
    if (status != STATUS_OK) {
        note_later_failure(to, status, json_member_text(message, "reason"));
    } else if (timed) {
        add_all(&to->samples, json_object_get(message, "samples"));
        PUSH(to->process_ends, to->samples.count);
    } else {
        add_all(&to->traced_once, json_object_get(message, "samples"));
        add_all(&to->traced_steady, json_object_get(message, "steady_rounds"));
    }
    if (to->message) {
        json_decref(message);
    } else {
        to->message = message;
    }
}

void samples_discard(variant_samples *of, json_t *message) {
    json_decref(of->message);
    of->message = message;
    of->samples.count = of->process_ends.count = 0;
    of->traced_once.count = of->traced_steady.count = 0;
}

void samples_free(variant_samples *of) {
    json_decref(of->message);
    free(of->samples.at);
    free(of->process_ends.at);
    free(of->traced_once.at);
    free(of->traced_steady.at);
}

process_list samples_by_process(const variant_samples *of, metric_id which) {
    process_list processes = {0};
    for (size_t i = 0, next = 0; i < of->process_ends.count; i++) {
        number_list values = {0};
        for (; next < of->process_ends.at[i]; next++) {
            if (!isnan(of->samples.at[next].of[which])) {
                PUSH(values, of->samples.at[next].of[which]);
            }
        }
        if (values.count > 0) {
            PUSH(processes, values);
        }
    }
    return processes;
}

/* Too few samples for a distribution-free interval; but those of separate processes are
 * independent, so Student's applies. */
static estimate with_student_interval(estimate median, number_list *process_medians) {
    for (size_t i = 0; i < process_medians->count; i++) {
        process_medians->at[i] = log(process_medians->at[i]);
    }
    estimate mean = mean_with_interval(process_medians, QUOTED_CHANCE);
    return (estimate){median.value, fmin(exp(mean.low), median.value),
                      fmax(exp(mean.high), median.value)};
}

estimate samples_median(const variant_samples *of, metric_id which) {
    estimate median = metrics_median(&of->samples, which);
    process_list processes = samples_by_process(of, which);
    number_list medians = {0};
    for (size_t i = 0; i < processes.count; i++) {
        PUSH(medians, median_of(&processes.at[i]));
    }
    estimate between = median_with_interval(&medians, QUOTED_CHANCE);
    if (!isnan(median.low) && medians.count > 0) {
        median.low = fmin(median.low, isnan(between.low) ? medians.at[0] : between.low);
        median.high =
            fmax(median.high, isnan(between.high) ? medians.at[medians.count - 1] : between.high);
    } else if (medians.count >= MIN_PROCESSES_FOR_INTERVAL) {
        median = with_student_interval(median, &medians);
    }
    free(medians.at);
    free_processes(&processes);
    return median;
}

bool samples_are_noisy(const variant_samples *of) {
    estimate steady = samples_median(of, STEADY_MS);
    return !is_within(samples_median(of, TOTAL_MS), TIE_MARGIN - 1) ||
           (!isnan(steady.value) && !is_within(steady, TIE_MARGIN - 1));
}
