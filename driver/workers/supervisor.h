/* Measures one case: starts its processes, outlives their failures, and stores its rows. */
#ifndef FAULTLINE_DRIVER_WORKERS_SUPERVISOR_H
#define FAULTLINE_DRIVER_WORKERS_SUPERVISOR_H

#include "driver/plan/cases.h"
#include "driver/plan/sampling.h"
#include "driver/workers/stopping.h"
#include "store/results_write.h"

typedef struct {
    const options *given;
    target device;
    sampling how;
    run_method method;
    experiment plan;
    variant_list variants;
    run_tables tables;
    string_list skips_told;
    bool refused; /* a worker found that its case does not fit after all */
} experiment_run;

/* `rows` has one for each of the run's variants. Fills in, and writes, those with no status yet. */
void measure_case(experiment_run *s, const bench_case *which, table_row *rows);

/* Only measures: the samples stay in `rows`, and no file is written. */
void measure_contenders(experiment_run *s, const bench_case *which, contender *rows, size_t count);

#endif
