#include "data.h"

#include "common/csv.h"
#include "common/random.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_TRUE_PARENTS = 3, NETWORK_STREAM = 1, SAMPLE_STREAM = 2 };

typedef struct {
    const char *of[BN_MAX_LEVELS];
} labels;

static void read_names(const csv_reader *csv, bn_data *data) {
    if (csv->header.count < 2 || csv->header.count > BN_MAX_NODES) {
        refuse("%s:%" PRIu64 ": the header has %zu column%s; BN needs 2 to %d, separated by commas",
               csv->path, csv->line, csv->header.count, csv->header.count == 1 ? "" : "s",
               BN_MAX_NODES);
    }
    data->nodes = (uint32_t)csv->header.count;
    for (uint32_t node = 0; node < data->nodes; node++) {
        const char *name = csv->header.at[node];
        if (!*name) {
            refuse("%s:%" PRIu64 ": column %" PRIu32 " has no name; if it holds row numbers, "
                   "remove it",
                   csv->path, csv->line, node + 1);
        }
        for (uint32_t earlier = 0; earlier < node; earlier++) {
            if (strcmp(data->names[earlier], name) == 0) {
                refuse("%s:%" PRIu64 ": columns %" PRIu32 " and %" PRIu32 " are both called '%s'",
                       csv->path, csv->line, earlier + 1, node + 1, name);
            }
        }
        data->names[node] = format("%s", name);
    }
}

static uint8_t level_of(const csv_reader *csv, uint32_t node, labels *seen, bn_data *data) {
    const char *label = csv->fields.at[node];
    if (!*label) {
        refuse("%s:%" PRIu64 ": column '%s' is empty; BN needs complete data, so drop the row or "
               "give the gap a label",
               csv->path, csv->line, data->names[node]);
    }
    uint8_t level = 0;
    while (level < data->levels[node] && strcmp(seen->of[level], label) != 0) {
        level++;
    }
    if (level == BN_MAX_LEVELS) {
        refuse("%s:%" PRIu64 ": column '%s' has more than %d different values; if it is "
               "continuous, cut it into categories first",
               csv->path, csv->line, data->names[node], BN_MAX_LEVELS);
    }
    if (level == data->levels[node]) {
        seen->of[data->levels[node]++] = label;
    }
    return level;
}

void bn_read_data(fl_job *job, const char *path, bn_data *data) {
    csv_reader csv = csv_open(path);
    read_names(&csv, data);
    labels *seen = allocate(data->nodes, sizeof *seen);
    LIST(uint8_t) rows = {0};
    for (; csv_next(&csv); data->samples++) {
        if (data->samples == BN_MAX_SAMPLES) {
            refuse("%s:%" PRIu64 ": BN takes at most %d rows", path, csv.line, BN_MAX_SAMPLES);
        }
        for (uint32_t node = 0; node < data->nodes; node++) {
            PUSH(rows, level_of(&csv, node, &seen[node], data));
        }
    }
    if (rows.count == 0) {
        refuse("%s: the file is empty below its header", path);
    }
    data->values = fl_allocate(job, rows.count, 1);
    for (uint32_t node = 0; node < data->nodes; node++) {
        if (data->levels[node] < 2) {
            refuse(
                "%s: column '%s' is '%s' in every row; a variable needs two levels, so remove it",
                path, data->names[node], seen[node].of[0]);
        }
        for (uint64_t sample = 0; sample < data->samples; sample++) {
            bn_column(data, node)[sample] = rows.at[sample * data->nodes + node];
        }
    }
    free(rows.at);
    free(seen);
    csv_close(&csv);
}

void bn_shape_data(fl_job *job, uint32_t nodes, uint32_t samples, uint8_t levels, bn_data *data) {
    data->nodes = nodes;
    data->samples = samples;
    data->values = fl_allocate(job, nodes, samples);
    for (uint32_t node = 0; node < nodes; node++) {
        data->names[node] = format("X%" PRIu32, node + 1);
        data->levels[node] = levels;
    }
}

/* One row of a conditional probability table is made from `row` whenever it is needed. Cubing
 * makes the rows lopsided, so that the parents' influence can be learnt from a few samples. */
static uint8_t draw_level(fl_random row, uint8_t levels, double chance) {
    double cumulative[BN_MAX_LEVELS] = {0};
    double sum = 0;
    for (uint8_t level = 0; level < levels; level++) {
        double weight = 0.05 + fl_random_unit(&row);
        cumulative[level] = sum += weight * weight * weight;
    }
    uint8_t level = 0;
    while (level + 1 < levels && cumulative[level] <= chance * sum) {
        level++;
    }
    return level;
}

void bn_sample_data(uint64_t seed, bn_data *data) {
    fl_random network = fl_random_start(seed, NETWORK_STREAM);
    fl_random chance = fl_random_start(seed, SAMPLE_STREAM);
    uint32_t order[BN_MAX_NODES];
    fl_random_order(&network, order, data->nodes);
    for (uint32_t place = 0; place < data->nodes; place++) {
        uint32_t earlier[BN_MAX_NODES];
        fl_random_order(&network, earlier, place);
        uint32_t parents = 1 + fl_random_below(&network, MOST_TRUE_PARENTS);
        uint64_t table = fl_random_bits(&network);
        uint32_t node = order[place];
        for (uint32_t sample = 0; sample < data->samples; sample++) {
            uint64_t row = 0;
            for (uint32_t i = 0; i < parents && i < place; i++) {
                row = row * BN_MAX_LEVELS + bn_column(data, order[earlier[i]])[sample];
            }
            bn_column(data, node)[sample] = draw_level(fl_random_start(table, row),
                                                       data->levels[node], fl_random_unit(&chance));
        }
    }
}
