#include "store/metrics.h"

#include "lib/json.h"
#include "store/columns.h"

#include <math.h>
#include <stdlib.h>

metrics metrics_unmeasured(void) {
    metrics none;
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        none.of[i] = NAN;
    }
    return none;
}

static number_list sorted_measurements(const sample_list *samples, metric_id which) {
    number_list values = {0};
    for (size_t i = 0; i < samples->count; i++) {
        if (!isnan(samples->at[i].of[which])) {
            PUSH(values, samples->at[i].of[which]);
        }
    }
    sort_numbers(&values);
    return values;
}

static double from_median_rep(const sample_list *samples, metric_id which, metric_id whole) {
    number_list totals = sorted_measurements(samples, whole);
    double mean = 0;
    for (size_t upper = 0; totals.count > 0 && upper < 2; upper++) {
        const metrics *middle = samples->at;
        while (middle->of[whole] != totals.at[(totals.count - 1 + upper) / 2]) {
            middle++;
        }
        mean += middle->of[which] / 2;
    }
    free(totals.at);
    return mean;
}

static double summarise_one(const sample_list *samples, number_list *values,
                            const table_column *column) {
    double sum = 0;
    uint64_t bits = 0;
    switch (column->summarised) {
    case BY_MEDIAN:
        return median_of(values);
    case BY_LOWER_MEDIAN:
        return values->at[(values->count - 1) / 2];
    case BY_MEDIAN_REP:
        return from_median_rep(samples, column->metric, TOTAL_MS);
    case BY_MEDIAN_STEADY_REP:
        return from_median_rep(samples, column->metric, STEADY_MS);
    case BY_MAX:
        return values->at[values->count - 1];
    default:
        for (size_t i = 0; i < values->count; i++) {
            sum += values->at[i];
            bits |= (uint64_t)values->at[i];
        }
        return column->summarised == BY_SUM ? sum : (double)bits;
    }
}

metrics metrics_summarise(const sample_list *samples) {
    metrics summary = metrics_unmeasured();
    for (const table_column *column = table_columns; column->name; column++) {
        number_list values =
            column->summarised ? sorted_measurements(samples, column->metric) : (number_list){0};
        if (values.count > 0) {
            summary.of[column->metric] = summarise_one(samples, &values, column);
        }
        free(values.at);
    }
    return summary;
}

estimate metrics_median(const sample_list *samples, metric_id which) {
    number_list values = sorted_measurements(samples, which);
    estimate median = median_with_interval(&values, QUOTED_CHANCE);
    free(values.at);
    return median;
}

json_t *metrics_to_json(const metrics *sample) {
    json_t *object = json_object();
    for (const table_column *column = table_columns; column->name; column++) {
        if (column->summarised) {
            json_set_number(object, column->name, sample->of[column->metric]);
        }
    }
    return object;
}

metrics metrics_from_json(const json_t *object) {
    metrics sample = metrics_unmeasured();
    for (const table_column *column = table_columns; column->name; column++) {
        if (column->summarised) {
            sample.of[column->metric] = json_member_number(object, column->name);
        }
    }
    return sample;
}
