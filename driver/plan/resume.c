#include "driver/plan/resume.h"

#include "driver/host_info.h"
#include "driver/plan/description.h"
#include "lib/json.h"
#include "store/environment.h"
#include "store/results.h"
#include "store/version.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* JSON holds only UTF-8, and a file's name can be any bytes. This writes '%' and every byte above
 * ASCII as %XX. */
static json_t *escaped(const char *text) {
    text_builder out;
    text_begin(&out);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        fprintf(out.stream, *at == '%' || *at > 0x7F ? "%%%02X" : "%c", *at);
    }
    char *ascii = text_end(&out);
    json_t *string = json_string(ascii);
    free(ascii);
    return string;
}

static char *unescaped(const char *text) {
    char *bytes = xcalloc(strlen(text) + 1, 1);
    for (char *to = bytes; *text; to++) {
        if (*text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2])) {
            *to = (char)strtol((char[]){text[1], text[2], 0}, NULL, 16);
            text += 3;
        } else {
            *to = *text++;
        }
    }
    return bytes;
}

static bool is_utf8(const char *text) {
    json_t *string = json_string(text);
    json_decref(string);
    return string != NULL;
}

static void record_command(json_t *run, string_list words) {
    char *directory = get_current_dir_name();
    json_object_set_new(run, "directory", json_from_text(directory));
    if (directory && !is_utf8(directory)) {
        json_object_set_new(run, "directory_escaped", escaped(directory));
    }
    free(directory);
    json_t *exact = json_array();
    bool needed = false;
    for (size_t i = 0; i < words.count; i++) {
        json_array_append_new(exact, escaped(words.at[i]));
        needed |= !is_utf8(words.at[i]);
    }
    if (needed) {
        json_object_set(run, "command_escaped", exact);
    }
    json_decref(exact);
}

void resume_record_invocation(json_t *run, const options *given, const target *device) {
    record_command(run, given->words);
    bool built_without = !faultline_built_managed && !device->emulated;
    json_object_set_new(run, "managed_switched_off",
                        json_boolean(managed_switched_off() || built_without));
    if (target_drives_emulator(device)) {
        json_object_set_new(run, "emulator_settings", json_from_text(getenv("FAULTLINE_EMULATOR")));
    }
}

void resume_restore_environment(const char *folder) {
    json_t *run = results_description(folder);
    if (json_is_true(json_object_get(run, "managed_switched_off")) && !managed_switched_off()) {
        log_info("this run was begun with MANAGED=0, so managed memory stays off");
        setenv("MANAGED", "0", 1);
    }
    /* A run that records none was begun by a version that ranked its rows whatever was set. */
    environment_restore(json_object_get(run, "environment"));
    if (json_object_get(run, "emulator_settings")) {
        setenv("FAULTLINE_EMULATOR", json_member_text(run, "emulator_settings"), 1);
    }
    json_decref(run);
}

char **resume_stored_command(const char *folder) {
    json_t *run = results_description(folder);
    if (json_object_get(run, "program")) {
        refuse("%s is a traced program, which cannot be resumed; trace it again", folder);
    }
    char *exact_directory = unescaped(json_member_text(run, "directory_escaped"));
    (void)!chdir(*exact_directory ? exact_directory : json_member_text(run, "directory"));
    free(exact_directory);
    const json_t *exact = json_object_get(run, "command_escaped");
    const json_t *typed = exact ? exact : json_object_get(run, "command");
    if (!typed && json_object_get(run, "parts")) {
        refuse("%s was merged from separate runs; resume those, and merge them again", folder);
    }
    if (json_array_size(typed) < 2) {
        refuse("%s/run.json does not say what command was run", folder);
    }
    char **words = xcalloc(json_array_size(typed) + 1, sizeof *words);
    for (size_t i = 0; i < json_array_size(typed); i++) {
        const char *word = json_string_value(json_array_get(typed, i));
        words[i] = exact ? unescaped(word ? word : "") : xasprintf("%s", word ? word : "");
    }
    json_decref(run);
    return words;
}

string_list resume_stored_variants(const char *folder) {
    static json_t *run; /* holds the names */
    run = results_description(folder);
    return json_texts(json_object_get(run, "variants"));
}

static bool same_member(const json_t *a, const json_t *b, const char *key) {
    const json_t *in_a = json_object_get(a, key);
    const json_t *in_b = json_object_get(b, key);
    return in_a == in_b || json_equal(in_a, in_b);
}

static bool same_cases(const json_t *a, const json_t *b) {
    static const char *const keys[] = {"workload", "size",       "params",
                                       "folder",   "input_hash", "source_hash"};
    bool same = json_array_size(a) == json_array_size(b);
    for (size_t i = 0; same && i < json_array_size(a); i++) {
        for (size_t key = 0; key < COUNT_OF(keys); key++) {
            same &= same_member(json_array_get(a, i), json_array_get(b, i), keys[key]);
        }
    }
    return same;
}

static json_t *describe_attempt(const json_t *wanted) {
    static const char *const keys[] = {"started", "commit", "device", "host",
                                       "managed_switched_off"};
    json_t *attempt = json_object();
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_object_set(attempt, keys[i], json_object_get(wanted, keys[i]));
    }
    return attempt;
}

json_t *resume_description(const char *folder, const json_t *wanted) {
    json_t *stored = results_description(folder);
    if (!machine_matches(stored, wanted)) {
        refuse("%s was run on another GPU or processor, so it cannot be finished here", folder);
    }
    bool cases_match =
        same_cases(json_object_get(stored, "cases"), json_object_get(wanted, "cases"));
    const char *differs = !same_member(stored, wanted, "shard") ? "shard"
                          : !cases_match                        ? "cases"
                                                                : plan_difference(stored, wanted);
    if (differs) {
        refuse("%s is a different run: its '%s' in run.json is not what this command and its "
               "files give; 'faultline run --resume --out DIR' alone repeats the first command",
               folder, differs);
    }
    const char *commit = json_member_text(wanted, "commit");
    if (strcmp(commit, json_member_text(stored, "commit")) != 0) {
        log_info(
            "this run was begun at commit %s, and is being finished at %s; summary.csv gives each "
            "row's commit",
            json_member_text(stored, "commit"), commit);
    }
    if (!json_is_array(json_object_get(stored, "resumed"))) {
        json_object_set_new(stored, "resumed", json_array());
    }
    json_array_append_new(json_object_get(stored, "resumed"), describe_attempt(wanted));
    json_object_set_new(stored, "finished", json_false());
    return stored;
}
