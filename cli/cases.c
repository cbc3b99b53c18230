#include "cli/cases.h"

#include "cli/sizes.h"
#include "common/json.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CASES = 100000, LONGEST_FOLDER = 120, LEAST_PLAN_SECONDS = 60 };

/* One --set, as it applies to one workload. */
typedef struct {
    const char *key;
    string_list values;
    bool is_file;
} axis;

typedef LIST(axis) axis_list;

/* A later --set of the same key replaces an earlier one. A file's name may hold commas. */
static axis_list axes_for(const json_t *workload, string_list settings) {
    axis_list axes = {0};
    for (size_t i = 0; i < settings.count; i++) {
        const json_t *param = workload_param(workload, settings.at[i]);
        bool replaced = false;
        for (size_t later = i + 1; later < settings.count; later++) {
            replaced |= workload_param(workload, settings.at[later]) == param;
        }
        if (param && !replaced) {
            axis next = {.key = json_member_text(param, "name")};
            PUSH(next.values, strchr(settings.at[i], '=') + 1);
            next.is_file = json_is_true(json_object_get(param, "file"));
            if (!next.is_file) {
                next.values = split_commas(next.values, next.key);
            }
            PUSH(axes, next);
        }
    }
    return axes;
}

request case_request(const char *task, const bench_case *which, uint64_t seed) {
    request words = {0};
    request_add(&words, "%s", task);
    request_add(&words, "workload=%s", which->workload);
    request_add(&words, "seed=%" PRIu64, seed);
    for (size_t i = 0; i < which->settings.count; i++) {
        request_add(&words, "set=%s", which->settings.at[i]);
    }
    for (size_t i = 0; i < which->inputs.count; i++) {
        request_add(&words, "input=%s", which->inputs.at[i]);
    }
    return words;
}

/* Combination number `index` of the axes; the last axis changes fastest. The folder is, for now,
 * the case's own name. */
static bench_case combine(bench_case base, axis_list axes, uint64_t index, uint64_t combinations) {
    string_list sized = size_settings(base.workload, base.size, base.inputs.count > 0);
    for (size_t i = 0; i < sized.count; i++) {
        PUSH(base.settings, sized.at[i]);
    }
    for (size_t i = 0; i < base.inputs.count; i++) {
        PUSH(base.files, base.inputs.at[i]);
    }
    base.folder = format("%s", base.size);
    for (size_t i = 0; i < axes.count; i++) {
        const axis *a = &axes.at[i];
        combinations /= a->values.count;
        char *setting =
            format("%s=%s", a->key, a->values.at[index / combinations % a->values.count]);
        PUSH(base.settings, setting);
        if (a->is_file) {
            PUSH(base.files, a->values.at[0]);
        }
        if (a->values.count > 1) {
            append(&base.folder, "_", setting);
        }
    }
    return base;
}

static bool is_planned(const case_list *cases, const bench_case *next) {
    for (const bench_case *c = cases->at; c < cases->at + cases->count; c++) {
        if (strcmp(c->workload, next->workload) == 0 && strcmp(c->size, next->size) == 0 &&
            strcmp(c->params, next->params) == 0) {
            return true;
        }
    }
    return false;
}

/* WORKLOAD alone for a workload's only case, and otherwise WORKLOAD/CASE, in safe characters. */
static void name_folders(bench_case *cases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char *name = cases[i].folder;
        for (char *at = name; *at; at++) {
            *at = (char)(isalnum((unsigned char)*at) || strchr("._", *at) ? *at : '-');
        }
        cases[i].folder = count == 1 ? format("%s", cases[i].workload)
                                     : format("%s/%.*s", cases[i].workload, LONGEST_FOLDER, name);
        free(name);
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(cases[earlier].folder, cases[i].folder) == 0) {
                char number[24];
                snprintf(number, sizeof number, "%zu", i + 1);
                append(&cases[i].folder, "+", number);
            }
        }
    }
}

/* Where a config file set the parameter that a worker's refusal is about, says where. */
static _Noreturn void refuse_case(const char *refusal, const options *given) {
    for (size_t i = 0; i < given->settings.count; i++) {
        const char *setting = given->settings.at[i];
        char *about = format(": %.*s is '", (int)strcspn(setting, "="), setting);
        if (strcasestr(refusal, about)) {
            blame(given->setting_places.at[i]);
        }
        free(about);
    }
    refuse("%s", refusal);
}

/* Under `all`, a file or a value that suits one workload may not suit another, whose refusal is
 * then added to `left_out`. */
static void plan_workload(case_list *cases, const json_t *workload, string_list sizes,
                          const options *given, const target *device, string_list *left_out) {
    axis_list axes = axes_for(workload, given->settings);
    uint64_t combinations = 1;
    for (size_t i = 0; i < axes.count; i++) {
        combinations *= axes.at[i].values.count;
        if (combinations > MOST_CASES) {
            refuse("these lists make more than %d combinations", MOST_CASES);
        }
    }
    size_t first = cases->count;
    for (uint64_t i = 0; i < sizes.count * combinations; i++) {
        bench_case base = {.workload = json_member_text(workload, "name"),
                           .size = size_named(sizes.at[i / combinations]),
                           .inputs =
                               workload_reads_files(workload) ? given->inputs : (string_list){0}};
        bench_case next = combine(base, axes, i % combinations, combinations);
        request words = case_request("plan", &next, given->seed);
        request_add(&words, "memory=%.0f", json_member_number(device->facts, "memory_bytes"));
        request_add(&words, "emulated=%d", device->emulated);
        char *refusal = NULL;
        json_t *plan =
            worker_try(device->program, &words, fmax(given->timeout, LEAST_PLAN_SECONDS), &refusal);
        if (!plan && !workload_is_named(workload, given) && axes.count + next.inputs.count > 0) {
            PUSH(*left_out, format("%s, %s: %s", next.workload, next.size, refusal));
            free(refusal);
            continue;
        }
        if (!plan) {
            refuse_case(refusal, given);
        }
        char *params = format("%s", json_member_text(plan, "params"));
        json_decref(plan);
        if (given->warm && strstr(params, "oversubscribe=")) {
            refuse("--warm keeps every variant's buffers, so it cannot go with --oversubscribe");
        }
        if (given->warm) { /* in the key, so that no warm row is compared with a cold one */
            append(&params, *params ? ";" : "", "warm=1");
        }
        next.params = params;
        if (!is_planned(cases, &next)) {
            PUSH(*cases, next);
        }
    }
    name_folders(cases->at + first, cases->count - first);
    free(axes.at);
}

/* Whether some case took the parameter that `setting` names. */
static bool is_taken(const case_list *cases, const char *setting) {
    size_t length = strcspn(setting, "=") + 1;
    bool taken = false;
    for (const bench_case *c = cases->at; c < cases->at + cases->count; c++) {
        for (const char *at = c->params; *at; at += strcspn(at, ";"), at += *at == ';') {
            taken |= strncasecmp(at, setting, length) == 0;
        }
    }
    return taken;
}

static void explain_left_out(const case_list *cases, string_list left_out, const options *given) {
    bool all_taken = given->inputs.count == 0 || is_taken(cases, "input=");
    for (size_t i = 0; i < given->settings.count; i++) {
        all_taken &= is_taken(cases, given->settings.at[i]);
    }
    if (left_out.count > 0 && !all_taken) {
        refuse_case(left_out.at[0], given);
    }
    for (size_t i = 0; i < left_out.count; i++) {
        say("leaving out %s", left_out.at[i]);
        free((void *)left_out.at[i]);
    }
    free((void *)left_out.at);
}

case_list cases_plan(const json_t *workloads, const options *given, const target *device) {
    string_list sizes = split_commas(given->sizes, "--size");
    if (sizes.count == 0) {
        PUSH(sizes, device->emulated ? "tiny" : "large");
    }
    case_list cases = {0};
    string_list left_out = {0};
    for (size_t i = 0; i < json_array_size(workloads); i++) {
        plan_workload(&cases, json_array_get(workloads, i), sizes, given, device, &left_out);
    }
    explain_left_out(&cases, left_out, given);
    free((void *)sizes.at);
    return cases;
}
