#include "cli/plan.h"

#include "cli/machine.h"
#include "common/files.h"
#include "common/json.h"
#include "report/results.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* FNV-1a over a case's input files: enough to notice that one was edited. */
static json_t *fingerprint(string_list paths) {
    uint64_t hash = 0xCBF29CE484222325;
    for (size_t i = 0; i < paths.count; i++) {
        FILE *file = fopen(paths.at[i], "rbe");
        for (int byte = 0; file && (byte = getc_unlocked(file)) != EOF;) {
            hash = (hash ^ (uint64_t)byte) * 0x100000001B3;
        }
        if (file) {
            fclose(file);
        }
    }
    return paths.count > 0 ? json_sprintf("%016" PRIx64, hash) : json_null();
}

json_t *plan_describe(const session *s, const case_list *cases) {
    json_t *listed = json_array();
    for (const bench_case *c = cases->at; c < cases->at + cases->count; c++) {
        json_array_append_new(
            listed, json_pack("{so ss ss so so}", "workload", json_from_text(c->workload), "size",
                              c->size, "params", c->params, "folder", json_from_text(c->folder),
                              "input_hash", fingerprint(c->files)));
    }
    json_t *names = json_array();
    for (size_t i = 0; i < s->tables.rows.count / cases->count; i++) {
        json_array_append_new(names, json_string(s->tables.rows.at[i].variant->name));
    }
    json_t *run = machine_describe(s->given, &s->device);
    char *directory = get_current_dir_name();
    json_object_set_new(run, "directory", json_from_text(directory));
    free(directory);
    json_object_update_new(
        run, json_pack("{sI sb sb sb ss s{sI sI sI sf} so so}", "seed", (json_int_t)s->given->seed,
                       "traced", !s->given->no_trace, "warm", s->given->warm,
                       "managed_switched_off", managed_switched_off(), "l2_between_repetitions",
                       "not flushed", "sampling", "reps", (json_int_t)s->how.reps, "processes",
                       (json_int_t)s->how.processes, "warm_ups", (json_int_t)s->how.warm_ups,
                       "budget_seconds", s->how.budget, "variants", names, "cases", listed));
    return run;
}

bool plan_is_stored(const char *folder) {
    char *path = format("%s/run.json", folder);
    bool stored = access(path, F_OK) == 0;
    free(path);
    return stored;
}

options plan_stored_options(const char *folder) {
    const json_t *run = results_description(folder);
    const json_t *typed = json_object_get(run, "command");
    if (json_object_get(run, "program")) {
        refuse("%s is a traced program, which cannot be resumed; trace it again", folder);
    }
    (void)!chdir(json_member_text(run, "directory"));
    if (json_array_size(typed) < 2) {
        refuse("%s/run.json does not say what command was run", folder);
    }
    char **words = allocate(json_array_size(typed) + 1, sizeof *words);
    for (size_t i = 0; i < json_array_size(typed); i++) {
        const char *word = json_string_value(json_array_get(typed, i));
        words[i] = format("%s", word ? word : "");
    }
    options stored = options_parse(COMMAND_RUN, words);
    free((void *)words);
    return stored;
}

json_t *plan_resume(const char *folder, const json_t *wanted) {
    static const char *const must_match[] = {"cases",  "variants", "seed",
                                             "traced", "warm",     "sampling"};
    json_t *stored = results_description(folder);
    if (!machine_matches(stored, wanted)) {
        refuse("%s was run on another GPU or processor, so it cannot be finished here", folder);
    }
    for (size_t i = 0; i < COUNT_OF(must_match); i++) {
        if (!json_equal(json_object_get(stored, must_match[i]),
                        json_object_get(wanted, must_match[i]))) {
            refuse("%s is a different run: its '%s' in run.json is not what this command and its "
                   "files give; 'faultline run --resume --out DIR' alone repeats the first command",
                   folder, must_match[i]);
        }
    }
    const char *commit = json_member_text(wanted, "commit");
    if (strcmp(commit, json_member_text(stored, "commit")) != 0) {
        say("warning: this run was begun at commit %s, and is being finished at %s",
            json_member_text(stored, "commit"), commit);
    }
    if (!json_is_array(json_object_get(stored, "resumed"))) {
        json_object_set_new(stored, "resumed", json_array());
    }
    json_array_append_new(
        json_object_get(stored, "resumed"),
        json_pack("{ss ss}", "started", json_member_text(wanted, "started"), "commit", commit));
    return stored;
}
