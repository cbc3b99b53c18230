/* vector_add: c = a + b over bytes, modulo 256.
 *
 * Each pass after the first does c <- (c xor a) + a, in registers; the xor keeps a compiler from
 * folding them into one multiplication. So `passes` takes it from memory-bound to compute-bound
 * while the data stays the same. */
#include "vector_add.h"

#include "common/random.h"

enum { VALUES = 256 };

struct fl_state {
    uint64_t n, passes, seed;
    fl_shape shape;
    stream_tiling tiling;
    fl_buffer *a, *b, *c;
    uint8_t *wanted;
    uint8_t table[VALUES][VALUES];
};

static const fl_param params[] = {
    {"n", "262144", FL_COUNT, .least = 1, .most = 0x1p60, .help = "bytes in each array"},
    {"passes", "1", FL_COUNT, .least = 1, .most = 1e5, .help = "additions for each byte"},
    STREAM_PARAMS(16),
    {0},
};

static void plan(fl_job *job, fl_state *s) {
    s->n = fl_count(job, "n");
    s->passes = fl_count(job, "passes");
    s->seed = fl_seed(job);
    s->a = fl_declare(job, "a", FL_IN, s->n, 1);
    s->b = fl_declare(job, "b", FL_IN, s->n, 1);
    s->c = fl_declare(job, "c", FL_OUT, s->n, 1);
    s->wanted = fl_allocate(job, s->n, 1);
    s->shape = stream_shape(job, s->n, 1, 2, &s->tiling);
    fl_offer_cpu_form(job, &vector_add_kernel, vector_add_on_cpu, STREAM_CPU_MULTIPLE);
}

/* The reference is a table of the result for every pair of bytes. */
static void tabulate(void *context, uint64_t a) {
    fl_state *s = context;
    for (uint64_t b = 0; b < VALUES; b++) {
        uint64_t c = (a + b) % VALUES;
        for (uint64_t pass = 1; pass < s->passes; pass++) {
            c = ((c ^ a) + a) % VALUES;
        }
        s->table[a][b] = (uint8_t)c;
    }
}

static void generate(void *context, uint64_t first, uint64_t end) {
    const fl_state *s = context;
    fl_random random = fl_random_start(s->seed, first);
    uint8_t *a = fl_input(s->a);
    uint8_t *b = fl_input(s->b);
    for (uint64_t i = first; i < end; i++) {
        uint64_t bits = fl_random_bits(&random);
        a[i] = (uint8_t)bits;
        b[i] = (uint8_t)(bits >> 8);
        s->wanted[i] = s->table[a[i]][b[i]];
    }
}

static void prepare(fl_job *job, fl_state *s) {
    (void)job;
    fl_parallel_for(VALUES, tabulate, s);
    fl_parallel_runs(s->n, STREAM_HOST_RUN, generate, s);
}

static void steps(fl_run *run, fl_state *s) {
    FL_LAUNCH(run, vector_add, s->shape, .a = fl_reads(run, s->a, FL_ELEMENT),
              .b = fl_reads(run, s->b, FL_ELEMENT), .c = fl_writes(run, s->c, FL_ELEMENT),
              .tiling = s->tiling, .passes = (uint32_t)s->passes);
}

static void check(fl_job *job, fl_state *s) {
    fl_expect_identical(job, "c", fl_output(s->c), s->wanted, s->n, 1);
}

static void report(fl_job *job, fl_state *s) {
    const uint8_t *c = fl_output(s->c);
    uint64_t sum = 0;
    for (uint64_t i = 0; i < s->n; i++) {
        sum += c[i];
    }
    fl_answer(job, "checksum", (double)sum);
}

FL_WORKLOAD(.name = "vector_add",
            .summary = "c = a + b over bytes, with as much arithmetic as you ask", .params = params,
            .plan = plan, .prepare = prepare, .steps = steps, .check = check, .report = report)
