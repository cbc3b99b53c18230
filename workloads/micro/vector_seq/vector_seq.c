/* vector_seq: v <- scale v + offset, in place, `passes` times over in one launch.
 *
 * One array goes up and the same array comes down, so it loads both directions of the link equally.
 */
#include "vector_seq.h"

#include <float.h>
#include <math.h>

/* From [1, 2), each pass moves an element by about a half: far more than the check's tolerance. */
static const float SCALE = 1 - 0x1p-12F, OFFSET = 0.5F;

struct fl_state {
    uint64_t n, passes;
    fl_shape shape;
    stream_tiling tiling;
    fl_buffer *v;
    float *wanted;
};

static const fl_param params[] = {
    {"n", "262144", FL_COUNT, .least = 1, .most = 0x1p60, .help = "elements"},
    {"passes", "1", FL_COUNT, .least = 1, .most = 2048, .help = "multiply-adds on each element"},
    STREAM_PARAMS(4),
    {0},
};

static void plan(fl_job *job, fl_state *s) {
    s->n = fl_count(job, "n");
    s->passes = fl_count(job, "passes");
    s->v = fl_declare(job, "v", FL_INOUT, s->n, sizeof(float));
    s->wanted = fl_allocate(job, s->n, sizeof(float));
    s->shape = stream_shape(job, s->n, sizeof(float), 1, &s->tiling);
    s->shape.flops = 2.0 * (double)s->passes * (double)s->n;
    fl_offer_cpu_form(job, &vector_seq_kernel, vector_seq_on_cpu, STREAM_CPU_MULTIPLE);
}

/* The closed form of the recurrence, in double. */
static void solve(void *context, uint64_t first, uint64_t end) {
    const fl_state *s = context;
    const float *v = fl_input(s->v);
    double kept = pow(SCALE, (double)s->passes);
    double gained = OFFSET * (1 - kept) / (1 - (double)SCALE);
    for (uint64_t i = first; i < end; i++) {
        s->wanted[i] = (float)(kept * v[i] + gained);
    }
}

static void prepare(fl_job *job, fl_state *s) {
    fl_fill_uniform(job, 0, fl_input(s->v), s->n, 1, 2);
    fl_parallel_runs(s->n, STREAM_HOST_RUN, solve, s);
}

static void steps(fl_run *run, fl_state *s) {
    FL_LAUNCH(run, vector_seq, s->shape, .v = fl_updates(run, s->v, FL_ELEMENT),
              .tiling = s->tiling, .scale = SCALE, .offset = OFFSET, .passes = (uint32_t)s->passes);
}

/* Values only grow, and each pass and the reference round once. */
static void check(fl_job *job, fl_state *s) {
    fl_expect_floats(job, "v", fl_output(s->v), s->wanted, s->n, 0,
                     (double)(s->passes + 1) * FLT_EPSILON / 2);
}

static void report(fl_job *job, fl_state *s) {
    fl_answer(job, "checksum", fl_sum(fl_output(s->v), s->n));
}

FL_WORKLOAD(.name = "vector_seq", .summary = "one array streamed in place: as much down as up",
            .params = params, .plan = plan, .prepare = prepare, .steps = steps, .check = check,
            .report = report)
