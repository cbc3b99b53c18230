#include "planted.h"

#include "common/exec/run.h"
#include "common/host/host_memory.h"
#include "common/workload.h"

#include <cuda_runtime_api.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { COUNT = PLANTED_THREADS * PLANTED_BLOCKS, TURNS = 4 };

static const char *const kernel_bugs[] = {
    [KERNEL_SOUND] = "none",
    [KERNEL_WRONG_ELEMENT] = "wrong_element",
    [KERNEL_NAN] = "nan",
    [KERNEL_UNWRITTEN] = "unwritten",
    [KERNEL_MISSING_COPY_WAIT] = "missing_copy_wait",
    [KERNEL_MISSING_BARRIER] = "missing_barrier",
    [KERNEL_OUT_OF_BOUNDS] = "out_of_bounds",
    [KERNEL_ASYNC_CRASHES] = "async_crashes",
    [KERNEL_ASYNC_HANGS] = "async_hangs",
};

static const fl_param params[] = {
    {"bug", "none", FL_CHOICE,
     .choices =
         "none|wrong_element|nan|unwritten|missing_copy_wait|missing_barrier|out_of_bounds|"
         "async_crashes|async_hangs|async_hangs_on_cue|wrong_third_time|lazy|prepare_crashes|"
         "third_process_crashes|lazy_scratch|tells_host_side|pageable|empty_check|"
         "open_bracket|reads_unwritten|writes_input|leaks|both_sides_read|counts_in_prepare|"
         "tells_holders|large_tells_holders"},
    {0},
};

struct fl_state {
    const fl_job *job;
    fl_buffer *in, *out, *scratch;
    uint64_t runs, extra_launches;
    uint64_t *processes; /* in memory that they share */
};

static bool has(const fl_state *s, const char *bug) {
    return fl_chose(s->job, "bug", bug);
}

static void plan(fl_job *job, fl_state *s) {
    s->job = job;
    s->in = fl_declare(job, "in", FL_IN, COUNT, sizeof(float));
    s->out = fl_declare(job, "out", FL_OUT, COUNT, sizeof(float));
    if (has(s, "lazy_scratch")) {
        s->scratch = fl_declare(job, "scratch", FL_SCRATCH, COUNT, sizeof(float));
    }
    if (has(s, "large_tells_holders")) {
        fl_declare(job, "unused", FL_IN, 128 << 20, 1);
    }
}

/* The right value of the victim is 0, which is also what fresh memory usually holds. */
static void prepare(fl_job *job, fl_state *s) {
    (void)job;
    if (has(s, "prepare_crashes")) {
        raise(SIGSEGV);
    }
    s->extra_launches = has(s, "counts_in_prepare") ? TURNS : 0;
    s->processes =
        mmap(NULL, sizeof *s->processes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    float *in = fl_input(s->in);
    for (int i = 0; i < COUNT; i++) {
        in[i] = (float)(i - (PLANTED_VICTIM ^ 1));
    }
}

static void launch(fl_run *run, const fl_state *s, kernel_bug bug) {
    fl_shape shape = {.items = COUNT, .grid = {PLANTED_BLOCKS}, .block = {PLANTED_THREADS}};
    FL_LAUNCH(run, planted, shape, .bug = bug,
              .in = has(s, "pageable") ? fl_input(s->in) : fl_reads(run, s->in, FL_FULL),
              .out = (has(s, "reads_unwritten") ? fl_updates : fl_writes)(run, s->out, FL_ELEMENT));
}

/* From its third run on, the first of two kernels relies on what an earlier run left. */
static void launch_through_scratch(fl_run *run, fl_state *s) {
    fl_shape shape = {.items = COUNT, .grid = {PLANTED_BLOCKS}, .block = {PLANTED_THREADS}};
    FL_LAUNCH(run, planted, shape, .bug = ++s->runs > 2 ? KERNEL_UNWRITTEN : KERNEL_SOUND,
              .in = fl_reads(run, s->in, FL_FULL), .out = fl_writes(run, s->scratch, FL_ELEMENT));
    FL_LAUNCH(run, planted, shape, .bug = KERNEL_SOUND, .in = fl_reads(run, s->scratch, FL_FULL),
              .out = fl_writes(run, s->out, FL_ELEMENT));
}

static void tell_host_side(void) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    uint64_t mapped_bytes = 0;
    uint8_t *pages = host_map(HUGE_PAGE_BYTES / 2, &mapped_bytes);
    munmap(pages, mapped_bytes);
    log_info("%" PRIu64 " threads, %s pages, on%s%s.", host_threads(),
             mapped_bytes == HUGE_PAGE_BYTES ? "huge" : "small", CPU_ISSET(0, &cpus) ? " cpu0" : "",
             CPU_ISSET(1, &cpus) ? " cpu1" : "");
}

/* Of two variants. */
static void tell_holders(const fl_run *run) {
    static const fl_run *first;
    static const fl_run *second;
    first = first ? first : run;
    second = run == first ? second : run;
    log_info("holders: %d", first->allocated + (second && second->allocated));
}

static void steps(fl_run *run, fl_state *s) {
    if (s->scratch) {
        launch_through_scratch(run, s);
        return;
    }
    if (has(s, "third_process_crashes") && s->runs++ == 0 && ++*s->processes == 3) {
        raise(SIGKILL);
    }
    if (has(s, "tells_host_side")) {
        tell_host_side();
    }
    if (has(s, "tells_holders") || has(s, "large_tells_holders")) {
        tell_holders(run);
    }
    kernel_bug bug = KERNEL_SOUND;
    for (size_t i = 0; i < COUNT_OF(kernel_bugs); i++) {
        bug = has(s, kernel_bugs[i]) ? (kernel_bug)i : bug;
    }
    if (has(s, "wrong_third_time") && ++s->runs == 3) {
        bug = KERNEL_WRONG_ELEMENT;
    }
    if (has(s, "async_hangs_on_cue") && getenv("PLANTED_HANG")) {
        bug = KERNEL_ASYNC_HANGS;
    }
    if (has(s, "lazy") && ++s->runs > 1) { /* relies on what the first run left */
        bug = KERNEL_UNWRITTEN;
    }
    if (has(s, "open_bracket")) {
        fl_host_read(run, s->in);
    }
    if (has(s, "writes_input")) {
        fl_clear(run, s->in);
    }
    if (has(s, "leaks")) {
        void *lost = NULL;
        cudaMalloc(&lost, 1);
    }
    for (uint64_t i = 0; i <= s->extra_launches; i++) {
        launch(run, s, bug);
    }
    for (int turn = 0; turn < TURNS && has(s, "both_sides_read"); turn++) {
        (void)*(const volatile float *)fl_host_read(run, s->in);
        fl_host_done(run, s->in);
        launch(run, s, bug);
    }
}

static void check(fl_job *job, fl_state *s) {
    const float *in = fl_input(s->in);
    const float *out = fl_output(s->out);
    for (uint64_t i = 0; i < COUNT && !has(s, "empty_check"); i++) {
        fl_expect_near(job, "out", i, out[i], s->scratch ? 4.0 * in[i] : 2.0 * in[i ^ 1], 0);
    }
}

FL_WORKLOAD(.name = "planted", .params = params, .plan = plan, .prepare = prepare, .steps = steps,
            .check = check)
