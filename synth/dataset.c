#include "synth/dataset.h"

#include "lib/csv.h"
#include "lib/json.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ELEMENT_BYTES = 4 };

static const char *const loop_columns[] = {"length", "arrays", "add", "sub", "mul", "div"};
static const char *const time_columns[] = {"cpu_ms",    "cpu_total_ms", "kernel_ms",
                                           "device_ms", "work_ms",      "total_ms"};

static void end_line(const dataset *to) {
    if (fputc('\n', to->stream) == EOF || fflush(to->stream) != 0) {
        fail("cannot write %s: %s", to->path, strerror(errno));
    }
}

dataset dataset_create(const char *folder, const target *device) {
    dataset made = {.path = xasprintf("%s/dataset.csv", folder), .device = device};
    made.stream = fopen(made.path, "wxe");
    if (!made.stream) {
        fail("cannot write %s: %s", made.path, strerror(errno));
    }
    fputs("program,seed,variant,device,status,reason", made.stream);
    for (synth_type type = 0; type < SYNTH_TYPE_COUNT; type++) {
        for (size_t i = 0; i < COUNT_OF(loop_columns); i++) {
            fprintf(made.stream, ",%s_%s", synth_type_name(type), loop_columns[i]);
        }
    }
    fputs(",operations,input_bytes,output_bytes,reps", made.stream);
    for (size_t i = 0; i < COUNT_OF(time_columns); i++) {
        fprintf(made.stream, ",%s", time_columns[i]);
    }
    fputs(",offload_paid,predicted_work_ms", made.stream);
    end_line(&made);
    return made;
}

static void write_features(FILE *out, const synth_program *program) {
    uint64_t operations = 0;
    uint64_t input_bytes = 0;
    uint64_t output_bytes = 0;
    for (size_t type = 0; type < SYNTH_TYPE_COUNT; type++) {
        const synth_loop *loop = &program->loops[type];
        fprintf(out, ",%" PRIu64 ",%" PRIu32, loop->length, loop->array_count);
        for (size_t op = 0; op < SYNTH_OP_COUNT; op++) {
            fprintf(out, ",%" PRIu32, loop->operations[op]);
            operations += loop->operations[op] * loop->length;
        }
        for (size_t i = 0; i < loop->array_count; i++) {
            input_bytes += loop->arrays[i].read ? loop->length * ELEMENT_BYTES : 0;
            output_bytes += loop->arrays[i].written ? loop->length * ELEMENT_BYTES : 0;
        }
    }
    fprintf(out, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64, operations, input_bytes, output_bytes);
}

static void write_number(FILE *out, double value, int decimals) {
    fputc(',', out);
    if (!isnan(value)) {
        fprintf(out, "%.*f", decimals, value);
    }
}

double offload_paid(const sample_list *device, const sample_list *cpu) {
    number_list log_ratios = {0};
    for (size_t i = 0; i < device->count && i < cpu->count; i++) {
        PUSH(log_ratios, log(device->at[i].of[TOTAL_MS] / cpu->at[i].of[TOTAL_MS]));
    }
    estimate mean = mean_with_interval(&log_ratios, QUOTED_CHANCE);
    free(log_ratios.at);
    return mean.high < 0 ? 1 : mean.low > 0 ? 0 : (double)NAN;
}

void dataset_add(dataset *to, const synth_program *program, const variant_samples *row,
                 const variant_samples *cpu) {
    /* A row is of no use without the CPU's times. */
    const variant_samples *outcome =
        samples_status(row) == STATUS_OK && samples_status(cpu) != STATUS_OK ? cpu : row;
    row_status status = samples_status(outcome);
    bool ok = status == STATUS_OK;
    metrics device = ok ? metrics_summarise(&row->samples) : metrics_unmeasured();
    metrics host = ok ? metrics_summarise(&cpu->samples) : metrics_unmeasured();
    if (ok && row->traced_once.count > 0) {
        device.of[KERNEL_MS] = metrics_median(&row->traced_once, KERNEL_MS).value;
    }
    double paid =
        ok && !to->device->emulated ? offload_paid(&row->samples, &cpu->samples) : (double)NAN;
    fprintf(to->stream, "%s,%" PRIu64 ",%s,", program->name, program->seed, row->id.variant);
    csv_write_text(to->stream, json_member_text(to->device->facts, "name"));
    fprintf(to->stream, ",%s,", status_name(status));
    csv_write_text(to->stream, json_member_text(outcome->message, "reason"));
    write_features(to->stream, program);
    write_number(to->stream, ok ? (double)row->samples.count : 0, 0);
    const double times[COUNT_OF(time_columns)] = {host.of[CPU_MS],      host.of[TOTAL_MS],
                                                  device.of[KERNEL_MS], device.of[DEVICE_MS],
                                                  device.of[WORK_MS],   device.of[TOTAL_MS]};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        write_number(to->stream, times[i], 6);
    }
    write_number(to->stream, paid, 0);
    write_number(to->stream, json_member_number(ok ? row->predicted : NULL, "work_ms"), 6);
    end_line(to);
    to->rows++;
    to->ok += ok;
    to->skipped += status == STATUS_SKIPPED;
    to->paid += paid == 1;
    to->did_not_pay += paid == 0;
}
