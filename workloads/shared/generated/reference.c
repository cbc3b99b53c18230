/* Runs the original program as far as the end of its kernels, on a thread of its own.
 *
 * The first pass over the kernels gives the reference. Where the device may round differently, more
 * passes push each such result up, down and at random, to see how far every output moves. */
#include "generated.h"
#include "hooks.h"

#include "common/random.h"
#include "trace/clock.h"

#include <float.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { NUDGED_PASSES = 4, TIMED_PASSES = 5, NUDGE_EPSILONS = 8, SPARE_STACK_BYTES = 1 << 28 };

static struct {
    fl_state *state;
    uint32_t pass, nudged_passes, passes;
    fl_random random;
    uint64_t started;
    double times_ms[TIMED_PASSES];
} now;

static bool nudging(void) {
    return now.pass > 0 && now.pass <= now.nudged_passes;
}

/* From -1 to 1. */
static double push(void) {
    if (!nudging()) {
        return 0;
    }
    return now.pass == 1 ? 1 : now.pass == 2 ? -1 : 2 * fl_random_unit(&now.random) - 1;
}

/* 1 ends the range of several functions, and code may rely on that. */
static double nudged(double result, double epsilon) {
    return fabs(result) == 1 ? result : result * (1 + push() * NUDGE_EPSILONS * epsilon);
}

double gen_nudged(double result) {
    return nudged(result, DBL_EPSILON);
}

float gen_nudgedf(float result) {
    return (float)nudged(result, FLT_EPSILON);
}

static void set_real(const gen_variable *v, void *array, uint64_t index, long double value) {
    if (v->bytes == sizeof(float)) {
        ((float *)array)[index] = (float)value;
    } else {
        ((double *)array)[index] = (double)value;
    }
}

void gen_collect(int variable, const void *array, void *element) {
    const gen_variable *v = &now.state->source->variables[variable];
    size_t index = (size_t)((const char *)element - (const char *)array) / v->bytes;
    if (index >= v->count) {
        fail("the original program adds to an element outside '%s'", v->name);
    }
    gen_ledger *entry = &now.state->data[variable].ledger[index];
    double term = gen_element(v, element, 0);
    *entry = (gen_ledger){entry->sum + term, entry->magnitude + fabs(term), entry->terms + 1};
    set_real(v, element, 0, 0);
}

void gen_settle(int variable, void *array, double share, double fixed) {
    const gen_variable *v = &now.state->source->variables[variable];
    double rounding = (v->bytes == sizeof(float) ? FLT_EPSILON : DBL_EPSILON) / 2;
    for (uint64_t i = 0; i < v->count; i++) {
        gen_ledger *entry = &now.state->data[variable].ledger[i];
        if (entry->terms > 0) {
            double roundings = 1 + fmin(entry->terms, entry->terms * share + fixed);
            long double error = roundings * rounding + entry->terms * LDBL_EPSILON;
            set_real(v, array, i, entry->sum + push() * error * entry->magnitude);
        }
        *entry = (gen_ledger){0};
    }
}

void gen_before(int variable, long first, long count, const void *at) {
    const gen_variable *v = &now.state->source->variables[variable];
    char *input = now.state->data[variable].input + (size_t)first * v->bytes;
    size_t bytes = (size_t)count * v->bytes;
    if (now.pass == 0) {
        memcpy(input, at, bytes);
    } else if (v->role & FL_OUT || memcmp(at, input, bytes) != 0) {
        /* An input changes too if it is an output under another name, as in f(a, a). */
        memcpy((void *)at, input, bytes);
    }
}

void gen_after(int variable, long first, long count, const void *at) {
    const gen_variable *v = &now.state->source->variables[variable];
    gen_data *data = &now.state->data[variable];
    char *wanted = data->wanted + (size_t)first * v->bytes;
    if (now.pass == 0) {
        memcpy(wanted, at, (size_t)count * v->bytes);
    }
    for (uint64_t i = 0; nudging() && data->moved && i < (uint64_t)count; i++) {
        double moved = fabs(gen_element(v, at, i) - gen_element(v, wanted, i));
        double *most = &data->moved[(uint64_t)first + i];
        *most = isfinite(moved) ? fmax(*most, moved) : *most;
    }
}

void gen_start(void) {
    now.started = now.state->source->timed ? clock_ns() : 0;
}

void gen_stop(void) {
    if (now.pass > now.nudged_passes) {
        now.times_ms[now.pass - now.nudged_passes - 1] = (double)(clock_ns() - now.started) / 1e6;
    }
}

int gen_another_pass(void) {
    if (++now.pass == now.passes) {
        pthread_exit(NULL);
    }
    return 1;
}

void gen_exit(int status) {
    fail("the original program called exit(%d) before its kernels had run", status);
}

static void *run_original(void *unused) {
    now.state->source->original();
    return unused;
}

/* Programs keep large arrays in main(), so the stack has room for all of them. */
static void run_on_large_stack(size_t array_bytes) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, array_bytes + SPARE_STACK_BYTES);
    int error = pthread_create(&thread, &attributes, run_original, NULL);
    if (error) {
        fail("cannot start a thread for the original program: %s", strerror(error));
    }
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static double geometric_mean_of_positives(const double *values, uint64_t count) {
    double logarithms = 0;
    double positives = 0;
    for (uint64_t i = 0; i < count; i++) {
        if (values[i] > 0) {
            logarithms += log(values[i]);
            positives++;
        }
    }
    return positives > 0 ? exp(logarithms / positives) : 0;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void gen_prepare(fl_job *job, fl_state *s) {
    const gen_source *source = s->source;
    memset(&now, 0, sizeof now);
    now.state = s;
    now.random = fl_random_start(fl_seed(job), 0);
    size_t bytes = 0;
    for (size_t i = 0; i < source->count; i++) {
        bytes += source->variables[i].count * source->variables[i].bytes;
        now.nudged_passes = s->data[i].moved ? NUDGED_PASSES : now.nudged_passes;
        if (source->variables[i].role & FL_IN) {
            s->data[i].input = fl_input(s->data[i].buffer);
        }
    }
    now.passes = 1 + now.nudged_passes + (source->timed ? TIMED_PASSES : 0);
    run_on_large_stack(bytes);
    if (now.pass < now.passes) {
        fail("the original program ended without running its kernels");
    }
    for (size_t i = 0; i < source->count; i++) {
        gen_data *data = &s->data[i];
        if (data->moved) {
            data->typical = geometric_mean_of_positives(data->moved, source->variables[i].count);
        }
    }
    qsort(now.times_ms, TIMED_PASSES, sizeof(double), ascending);
    s->cpu_ms = now.times_ms[TIMED_PASSES / 2];
}
