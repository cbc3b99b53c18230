#include "report/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char EMULATED_WARNING[] =
    "Emulated device: counts and bytes describe a model, and these times are not GPU times.";

const shown_column shown_columns[] = {
    {"total_ms", "total ms"},     {"work_ms", "work ms"},
    {"kernel_ms", "kernel ms"},   {"h2d_bytes", "to device"},
    {"d2h_bytes", "to host"},     {"gpu_faults", "GPU faults"},
    {"cpu_faults", "CPU faults"}, {0},
};

cell cell_text(const json_t *row, const char *column) {
    cell shown = {"-"};
    double value = row_number(row, column);
    if (isnan(value)) {
        return shown;
    }
    if (strstr(column, "_bytes")) {
        snprintf(shown.text, sizeof shown.text, "%s", readable_bytes(value).text);
    } else {
        int decimals = value >= 1000 ? 0 : value >= 100 ? 1 : value >= 10 ? 2 : 3;
        snprintf(shown.text, sizeof shown.text, "%.*f", strstr(column, "_ms") ? decimals : 0,
                 value);
    }
    return shown;
}

char *case_title(const results *run, const result_case *which) {
    return format("%s, %s, on %s", which->workload, which->size,
                  run->emulated ? "the emulated device (not GPU times)" : run->device);
}

double records_lost(const json_t *row) {
    return fmax(row_number(row, "dropped_records"), 0) +
           fmax(row_number(row, "invalid_records"), 0);
}

char *row_remarks(const json_t *row) {
    char *remarks = NULL;
    if (records_lost(row) > 0) {
        remarks =
            format("%s trace records dropped and %s invalid",
                   cell_text(row, "dropped_records").text, cell_text(row, "invalid_records").text);
    }
    const char *check = row_text(row, "check");
    if (*check && strcmp(check, "full") != 0) {
        append(&remarks, "; ", "the check was");
        append(&remarks, " ", check);
    }
    if (*row_text(row, "missing")) {
        append(&remarks, "; ", row_text(row, "missing"));
    }
    return remarks;
}
