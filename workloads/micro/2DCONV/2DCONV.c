/* 2DCONV: one pass of a 3x3 filter over a matrix whose edges repeat outwards.
 *
 * One array travels in and one out. A row of results needs the rows on either side, so work can
 * start before the whole input has arrived, but neighbouring slices share rows. */
#include "2DCONV.h"

#include "workloads/shared/stencil/convolution.h"

struct fl_state {
    convolution problem;
    conv2d_weights weights;
    fl_shape shape;
};

static const fl_param params[] = {
    STENCIL_PARAM_SIDE("rows", "512", STENCIL_LONGEST_SIDE),
    STENCIL_PARAM_SIDE("columns", "512", STENCIL_LONGEST_SIDE),
    STENCIL_PARAMS_SHAPE("rows"),
    {0},
};

static void plan(fl_job *job, fl_state *s) {
    stencil_grid grid = stencil_grid_of(1, fl_count(job, "rows"), fl_count(job, "columns"));
    s->shape = stencil_march_shape(job, &grid, CONV2D_TILE_ROWS, 1, 0);
    s->shape.flops = (2 * CONV2D_TAPS - 1) * stencil_cells(grid);
    s->problem = convolution_plan(job, grid, CONV2D_TAPS);
    convolution_weights(&s->problem, (float *)&s->weights);
}

static void prepare(fl_job *job, fl_state *s) {
    convolution_prepare(job, &s->problem);
}

static void steps(fl_run *run, fl_state *s) {
    uint64_t row = stencil_pitch(s->problem.grid);
    FL_LAUNCH(run, conv2d, s->shape, .grid = s->problem.grid, .weights = s->weights,
              .in = fl_reads(run, s->problem.in, FL_NEIGHBOURING_CHUNKS(row, 1)),
              .out = fl_writes(run, s->problem.out, FL_CHUNK(row)));
}

static void check(fl_job *job, fl_state *s) {
    convolution_check(job, &s->problem);
}

static void report(fl_job *job, fl_state *s) {
    convolution_report(job, &s->problem);
}

FL_WORKLOAD(.name = "2DCONV", .summary = "a 3x3 filter: streaming, with rows shared by neighbours",
            .params = params, .plan = plan, .prepare = prepare, .steps = steps, .check = check,
            .report = report)
