/* `faultline report`: draws one run, merges shards or runs, or sets runs side by side. */
#include "cli/commands.h"

#include "driver/merge/merge.h"
#include "lib/str.h"
#include "report/analysis/baseline_choice.h"
#include "report/analysis/machines.h"
#include "report/analysis/run_info.h"
#include "report/report.h"
#include "store/run_dir.h"

#include <stdlib.h>

static void require_outside(const char *out, const group_list *groups) {
    for (size_t i = 0; i < groups->count; i++) {
        for (size_t j = 0; j < groups->at[i].count; j++) {
            const run_part *part = &groups->at[i].at[j];
            if (folder_holds(part->path, out)) {
                refuse("%s is within %s, which is only to be read; choose another --out", out,
                       part->name);
            }
        }
    }
}

/* Before anything is merged or written. */
static void require_baseline(const group_list *groups, const char *baseline) {
    for (size_t i = 0; baseline && i < groups->count; i++) {
        for (size_t j = 0; j < groups->at[i].count; j++) {
            if (results_begun(groups->at[i].at[j].name)) {
                results run = results_read(groups->at[i].at[j].name, "total_ms");
                baseline_of(&run, baseline);
                results_free(&run);
            }
        }
    }
}

/* Frees them, and returns how many there were. */
static size_t print_each(const char *folder, string_list sentences) {
    for (size_t i = 0; i < sentences.count; i++) {
        log_info("%s: %s", folder, sentences.at[i]);
    }
    free_strings(&sentences);
    return sentences.count;
}

/* Says what the run lacks. */
static bool is_complete(const char *folder) {
    results run = results_read(folder, "total_ms");
    print_each(folder, run_caveats(&run));
    size_t gaps = print_each(folder, run_gaps(&run));
    results_free(&run);
    return gaps == 0;
}

static bool report_merged(const part_list *shards, const char *out, const char *baseline) {
    char *folder = merge_shards(shards, out);
    bool drawn = report_write(folder, folder, baseline);
    log_info("merged %zu %s%s into %s", shards->count,
             parts_were_whole_runs(shards) ? "run" : "shard", shards->count == 1 ? "" : "s",
             folder);
    bool complete = is_complete(folder);
    free(folder);
    return drawn && complete;
}

/* `out` must be new, empty, or an earlier report on some of these same runs. */
static publication begin_side_by_side(const group_list *groups, const char *out) {
    publication files = {.folder = out, .kind = "machines", .runs = json_array()};
    for (size_t i = 0; i < groups->count; i++) {
        for (size_t j = 0; j < groups->at[i].count; j++) {
            json_array_append_new(files.runs, run_identity(groups->at[i].at[j].run));
        }
    }
    files.folder = !out                              ? folder_create_dated("machines-")
                   : publication_owns_folder(&files) ? folder_reopen(out)
                                                     : folder_create(out);
    publication_begin(&files);
    return files;
}

/* Each machine's shards are merged first, into a folder within `out`. */
static bool report_side_by_side(const group_list *groups, const char *out, const char *baseline) {
    static publication files; /* lives as long as the process */
    files = begin_side_by_side(groups, out);
    string_list runs = {0};
    size_t sets = 0;
    bool sound = true;
    for (size_t i = 0; i < groups->count; i++) {
        const part_list *group = &groups->at[i];
        if (parts_are_shards(group)) {
            PUSH(runs, xasprintf("%s/machine%zu", files.folder, i + 1));
            free(merge_shards(group, runs.at[i]));
            sound &= report_write(runs.at[i], runs.at[i], baseline);
            sets++;
        } else {
            PUSH(runs, xasprintf("%s", group->at[0].name));
        }
    }
    sound &= machines_report(runs, baseline, &files);
    if (sets > 1) {
        log_info(
            "the shards ran on %zu kinds of machine, by GPU and processor; each kind is merged by "
            "itself",
            sets);
    }
    for (size_t i = 0; i < runs.count; i++) {
        sound &= is_complete(runs.at[i]);
    }
    free_strings(&runs);
    return sound;
}

/* `report shard-* --out merged` is a merge however few shards there are so far. */
static bool is_merge_of_one(const char *folder, const char *out) {
    json_t *run = results_description(folder);
    char *resolved = realpath(folder, NULL);
    bool merge = out && resolved && json_object_get(run, "shard") && !folder_holds(resolved, out);
    free(resolved);
    json_decref(run);
    return merge;
}

exit_status command_report(const options *given) {
    if (given->names.count == 0) {
        refuse("report takes a run's folder, such as results/latest, or several");
    }
    const char *first = given->names.at[0];
    if (given->names.count == 1 && !given->merge && !is_merge_of_one(first, given->out)) {
        bool drawn = report_write(first, given->out ? given->out : first, given->baseline);
        return is_complete(first) && drawn ? EXIT_OK : EXIT_FAILED;
    }
    static group_list groups; /* lives as long as the process */
    groups = given->merge ? parts_of_one_run(given->names) : parts_group(given->names);
    require_outside(given->out ? given->out : RESULTS_FOLDER, &groups);
    require_baseline(&groups, given->baseline);
    bool sound = groups.count == 1 ? report_merged(&groups.at[0], given->out, given->baseline)
                                   : report_side_by_side(&groups, given->out, given->baseline);
    return sound ? EXIT_OK : EXIT_FAILED;
}
