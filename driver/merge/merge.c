#include "driver/merge/merge.h"

#include "driver/plan/description.h"
#include "lib/files.h"
#include "lib/json.h"
#include "lib/str.h"
#include "store/csv_lines.h"
#include "store/publish.h"
#include "store/results.h"
#include "store/run_dir.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The summary is read first and written last, as a run writes it, so a row that it lists is in the
 * others even if a shard is still running. */
static const char *const table_names[] = {"summary.csv", "samples.csv", "answers.csv",
                                          "buffers.csv", "traced.csv",  "findings.csv"};

typedef struct {
    json_int_t position; /* in the unsharded run; 0 if there was none */
    size_t found_after;  /* how many other cases */
    json_t *planned;     /* its entry in run.json */
    const run_part *from;
} merged_case;

typedef LIST(merged_case) merged_list;

/* The cases of whole runs go by their workloads' names, as those of `all` do. */
static int by_position(const void *left, const void *right) {
    const merged_case *a = left;
    const merged_case *b = right;
    if (a->position != b->position) {
        return a->position < b->position ? -1 : 1;
    }
    int by_name = strcasecmp(json_member_text(a->planned, "workload"),
                             json_member_text(b->planned, "workload"));
    return by_name != 0 ? by_name
                        : (a->found_after > b->found_after) - (a->found_after < b->found_after);
}

static char *key_of(const merged_case *which) {
    return case_key(json_member_text(which->planned, "workload"),
                    json_member_text(which->planned, "size"),
                    json_member_text(which->planned, "params"));
}

/* `owners` maps what no two cases may share to the name of the shard that has it. */
static void claim(json_t *owners, const char *what, const run_part *claimant) {
    if (json_object_get(owners, what)) {
        refuse("%s and %s both have '%s', so they cannot be merged", json_member_text(owners, what),
               claimant->name, what);
    }
    json_object_set_new(owners, what, json_from_text(claimant->name));
}

static merged_list cases_in_order(const part_list *shards) {
    merged_list cases = {0};
    json_t *owners = json_object();
    for (const run_part *part = shards->at; part < shards->at + shards->count; part++) {
        const json_t *planned = json_object_get(part->run, "cases");
        const json_t *positions = shard_positions(part->run);
        for (size_t i = 0; i < json_array_size(planned); i++) {
            merged_case next = {json_integer_value(json_array_get(positions, i)), cases.count,
                                json_array_get(planned, i), part};
            char *key = key_of(&next);
            claim(owners, key, part);
            claim(owners, json_member_text(next.planned, "folder"), part);
            free(key);
            PUSH(cases, next);
        }
    }
    json_decref(owners);
    if (cases.count > 0) {
        qsort(cases.at, cases.count, sizeof(merged_case), by_position);
    }
    return cases;
}

typedef LIST(csv_reader) reader_list;

/* Shards made by different versions may have different columns. */
static string_list all_columns(const reader_list *readers) {
    string_list columns = {0};
    for (size_t i = 0; i < readers->count; i++) {
        for (size_t j = 0; j < readers->at[i].header.count; j++) {
            strings_add_once(&columns, readers->at[i].header.at[j]);
        }
    }
    return columns;
}

/* `lines` maps a case's key to an array of its lines. `rows` is the set of rows that the summaries
 * list; a running shard's other tables may be ahead of its summary. */
static void gather_lines(csv_reader *csv, const string_list *columns, json_t *lines, json_t *rows,
                         bool is_summary) {
    while (csv_next(csv)) {
        char *row = row_key_in(csv);
        bool listed = is_summary ? json_object_set_new(rows, row, json_true()) == 0
                                 : json_object_get(rows, row) != NULL;
        free(row);
        if (!listed) {
            continue;
        }
        char *key = case_key(csv_field(csv, "workload"), csv_field(csv, "size"),
                             csv_unguarded(csv_field(csv, "params")));
        char *line = line_under(csv, columns);
        if (!json_object_get(lines, key)) {
            json_object_set_new(lines, key, json_array());
        }
        json_array_append_new(json_object_get(lines, key), json_from_text(line));
        free(line);
        free(key);
    }
}

static char *table_text(const string_list *columns, const json_t *lines, const merged_list *cases) {
    text_builder text;
    text_begin(&text);
    line_write_header(text.stream, columns);
    for (size_t i = 0; i < cases->count; i++) {
        char *key = key_of(&cases->at[i]);
        const json_t *own = json_object_get(lines, key);
        for (size_t j = 0; j < json_array_size(own); j++) {
            fputs(json_string_value(json_array_get(own, j)), text.stream);
        }
        free(key);
    }
    return text_end(&text);
}

/* NULL if no shard has that table. */
static char *merged_table(const char *name, const part_list *shards, const merged_list *cases,
                          json_t *rows) {
    reader_list readers = {0};
    string_list paths = {0};
    for (size_t i = 0; i < shards->count; i++) {
        PUSH(paths, xasprintf("%s/%s", shards->at[i].path, name));
        if (access(paths.at[i], F_OK) == 0) {
            PUSH(readers, csv_open_table(paths.at[i], run_in_progress(shards->at[i].run)));
        }
    }
    string_list columns = all_columns(&readers);
    json_t *lines = json_object();
    for (size_t i = 0; i < readers.count; i++) {
        gather_lines(&readers.at[i], &columns, lines, rows, name == table_names[0]);
    }
    char *text = readers.count > 0 ? table_text(&columns, lines, cases) : NULL;
    for (size_t i = 0; i < readers.count; i++) {
        csv_close(&readers.at[i]);
    }
    json_decref(lines);
    free((void *)columns.at);
    free(readers.at);
    free_strings(&paths);
    return text;
}

static json_t *describe_part(const run_part *part) {
    static const char *const of_the_whole[] = {"format_version", "variants", "sampling",
                                               "cases",          "left_out", "ceilings"};
    json_t *about =
        json_pack("{so sI sb}", "folder", json_from_text(part->path), "rows",
                  (json_int_t)part->rows, "finished", part->rows >= planned_rows(part->run));
    json_object_update_missing(about, part->run);
    for (size_t i = 0; i < COUNT_OF(of_the_whole); i++) {
        json_object_del(about, of_the_whole[i]);
    }
    return about;
}

static json_t *missing_shards(const part_list *shards) {
    json_t *missing = json_array();
    size_t next = 0;
    for (uint64_t index = 1; index <= shards->at[0].which.count; index++) {
        if (next < shards->count && shards->at[next].which.index == index) {
            next++;
        } else {
            json_array_append_new(missing, json_integer((json_int_t)index));
        }
    }
    return missing;
}

static bool is_option(const char *word, const char *name) {
    size_t length = strlen(name);
    return strncasecmp(word, name, length) == 0 && (!word[length] || word[length] == '=');
}

/* The command that makes the whole run. */
static json_t *unsharded(const json_t *command_words) {
    json_t *kept = json_array();
    for (size_t i = 0; i < json_array_size(command_words); i++) {
        json_t *item = json_array_get(command_words, i);
        const char *word = json_is_string(item) ? json_string_value(item) : "";
        if (is_option(word, "--shard") || is_option(word, "--out")) {
            i += !strchr(word, '=');
        } else {
            json_array_append(kept, item);
        }
    }
    return kept;
}

/* The machine and the ceilings are those of the shard that has the first case. */
static json_t *describe_whole(const part_list *shards, const merged_list *cases) {
    json_t *run = json_copy(cases->count > 0 ? cases->at[0].from->run : shards->at[0].run);
    json_object_del(run, "shard");
    json_object_del(run, "node");
    json_object_del(run, "resumed");
    json_object_del(run, "finished");
    json_t *exact = json_object_get(run, "command_escaped");
    if (exact) {
        json_object_set_new(run, "command_escaped", unsharded(exact));
    }
    for (size_t i = 0; i < shards->count; i++) {
        /* Resuming must keep any shard's guard. */
        if (json_is_true(json_object_get(shards->at[i].run, "managed_switched_off"))) {
            json_object_set_new(run, "managed_switched_off", json_true());
        }
        const char *started = json_member_text(shards->at[i].run, "started");
        if (*started && strcmp(started, json_member_text(run, "started")) < 0) {
            json_object_set_new(run, "started", json_string(started));
        }
    }
    json_t *planned = json_array();
    for (size_t i = 0; i < cases->count; i++) {
        json_array_append(planned, cases->at[i].planned);
    }
    json_t *left_out = json_array();
    json_t *parts = json_array();
    for (size_t i = 0; i < shards->count; i++) {
        json_array_extend(left_out, json_object_get(shards->at[i].run, "left_out"));
        json_array_append_new(parts, describe_part(&shards->at[i]));
    }
    json_object_update_new(run, json_pack("{so so so so so}", "command",
                                          unsharded(json_object_get(run, "command")), "cases",
                                          planned, "left_out", left_out, "parts", parts,
                                          "missing_shards", missing_shards(shards)));
    if (parts_were_whole_runs(shards)) { /* no one command made them */
        json_object_del(run, "command");
        json_object_del(run, "command_escaped");
    }
    return run;
}

/* Whether `folder` has nothing that these shards lack, so that merging again loses nothing. */
static bool is_earlier_merge(const char *folder, const part_list *shards) {
    if (!plan_is_stored(folder)) {
        return false;
    }
    json_t *earlier = results_description(folder);
    const json_t *parts = json_object_get(earlier, "parts");
    bool covered = json_array_size(parts) > 0 && !json_object_get(earlier, "resumed");
    for (size_t i = 0; covered && i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        covered = false;
        for (size_t j = 0; j < shards->count; j++) {
            covered |= part_is_same(part, shards->at[j].run) &&
                       (double)shards->at[j].rows >= json_member_number(part, "rows");
        }
    }
    json_decref(earlier);
    return covered;
}

static void write_table(const char *folder, const char *name, const char *text) {
    output_file file = output_open(folder, name);
    file.durable = true;
    fputs(text, file.stream);
    output_close(&file);
}

char *merge_shards(const part_list *shards, const char *out) {
    merged_list cases = cases_in_order(shards);
    char *tables[COUNT_OF(table_names)];
    json_t *rows = json_object();
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        tables[i] = merged_table(table_names[i], shards, &cases, rows);
    }
    json_decref(rows);
    if (!tables[0]) {
        refuse("neither %s nor any shard beside it has a summary.csv yet", shards->at[0].name);
    }
    bool again = out && is_earlier_merge(out, shards);
    char *folder = again ? folder_reopen(out) : folder_create(out);
    json_t *run = describe_whole(shards, &cases);
    publication files = {.folder = folder,
                         .kind = "merge",
                         .runs = json_pack("[o]", run_identity(run)),
                         .holds_the_run = again};
    publication_begin(&files);
    json_write_file(files.draft, "run.json", run);
    json_decref(run);
    for (size_t i = 0; i < cases.count; i++) {
        folder_copy_files(cases.at[i].from->path, files.draft,
                          json_member_text(cases.at[i].planned, "folder"));
    }
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (tables[i]) {
            write_table(files.draft, table_names[i], tables[i]);
        }
        free(tables[i]);
    }
    publication_finish(&files);
    free(cases.at);
    return folder;
}
