/* gemm: C = alpha A B + beta C, in plain fp32.
 *
 * Its arithmetic grows faster than its data, so it shows how much of a transfer can hide behind a
 * kernel. Every row of C needs all of B, but only its own row of A. */
#include "workloads/shared/product/matrix.h"

static const fl_param params[] = {
    MATRIX_SIDE("n", "256", "columns of B and C"),
    MATRIX_SIDE("m", NULL, "rows of A and C, if not n"),
    MATRIX_SIDE("k", NULL, "columns of A and rows of B, if not n"),
    FL_PARAM_STAGES,
    FL_PARAM_CARVEOUT,
    {0},
};

static void plan(fl_job *job, fl_state *s) {
    uint64_t n = fl_count(job, "n");
    uint64_t m = fl_count_or(job, "m", n);
    uint64_t k = fl_count_or(job, "k", n);
    *s = (fl_state){.factor_count = 2, .alpha = 1.5F, .beta = 1.2F};
    s->factors[0] = matrix_declare(job, "A", FL_IN, m, k);
    s->factors[1] = matrix_declare(job, "B", FL_IN, k, n);
    s->result = matrix_declare(job, "C", FL_INOUT, m, n);
    chain_plan(job, s);
}

static void steps(fl_run *run, fl_state *s) {
    matrix_multiply(run, s->result, s->alpha, s->factors[0], s->factors[1], s->beta);
}

FL_WORKLOAD(.name = "gemm", .summary = "a dense matrix product: arithmetic that can hide transfers",
            .params = params, .plan = plan, .prepare = chain_prepare, .steps = steps,
            .check = chain_check, .report = chain_report)
