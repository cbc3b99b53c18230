#include "driver/merge/run_groups.h"

#include "driver/host_info.h"
#include "driver/plan/description.h"
#include "lib/json.h"
#include "store/results.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool folders_are_sound(const json_t *cases) {
    bool sound = json_is_array(cases);
    for (size_t i = 0; sound && i < json_array_size(cases); i++) {
        const char *folder = json_member_text(json_array_get(cases, i), "folder");
        sound = !strchr("./", *folder) && path_stays_inside(folder);
    }
    return sound;
}

static bool cases_are_sound(const json_t *cases, const json_t *positions) {
    bool sound = folders_are_sound(cases) && json_array_size(cases) == json_array_size(positions);
    for (size_t i = 0; sound && i < json_array_size(cases); i++) {
        sound = json_is_integer(json_array_get(positions, i));
    }
    return sound;
}

static shard shard_of(const run_part *part) {
    const json_t *about = json_object_get(part->run, "shard");
    shard which = {(uint64_t)json_integer_value(json_object_get(about, "index")),
                   (uint64_t)json_integer_value(json_object_get(about, "count"))};
    if (about && !(shard_is_valid(which) && cases_are_sound(json_object_get(part->run, "cases"),
                                                            shard_positions(part->run)))) {
        refuse("%s/run.json is damaged: its 'shard' or its 'cases' make no sense", part->name);
    }
    return which;
}

/* From here on the run counts as that shard, of no experiment. */
static shard make_shard(const run_part *part, shard which) {
    if (json_object_get(part->run, "shard") || json_object_get(part->run, "parts")) {
        refuse("--merge takes whole runs, and %s is a shard or was itself merged", part->name);
    }
    if (!folders_are_sound(json_object_get(part->run, "cases"))) {
        refuse("%s/run.json is damaged: its 'cases' make no sense", part->name);
    }
    json_object_set_new(
        part->run, "shard",
        json_pack("{sI sI}", "index", (json_int_t)which.index, "count", (json_int_t)which.count));
    return which;
}

/* `counts_as` is zeroed, unless this is a whole run that is to be merged. */
static run_part read_part(const char *name, shard counts_as) {
    run_part part = {.name = name, .run = results_description(name), .path = realpath(name, NULL)};
    if (!part.path) {
        refuse("%s: %s", name, strerror(errno));
    }
    if (json_object_get(part.run, "program")) {
        refuse(
            "%s is a traced program, which has no variants to set beside others; report it alone",
            name);
    }
    part.which = counts_as.count > 0 ? make_shard(&part, counts_as) : shard_of(&part);
    if (part.which.count > 0 && !results_begun(name)) {
        return part;
    }
    results stored = results_read(name, "total_ms");
    for (size_t i = 0; part.which.count > 0 && i < stored.cases.count; i++) {
        const result_case *which = &stored.cases.at[i];
        if (!planned_case(&stored, which->rows.at[0])) {
            refuse(
                "%s/summary.csv has rows of %s, %s (%s), which run.json does not give this shard",
                name, which->workload, which->size, which->params);
        }
    }
    part.rows = stored.rows.count;
    results_free(&stored);
    return part;
}

bool parts_are_shards(const part_list *group) {
    return group->at[0].which.count > 0;
}

bool parts_were_whole_runs(const part_list *shards) {
    return !shard_positions(shards->at[0].run);
}

bool part_is_same(const json_t *a, const json_t *b) {
    return json_equal(json_object_get(a, "shard"), json_object_get(b, "shard")) &&
           json_equal(json_object_get(a, "started"), json_object_get(b, "started")) &&
           machine_matches(a, b) &&
           strcmp(json_member_text(a, "id"), json_member_text(b, "id")) == 0;
}

/* What tells two shards' experiments apart, or NULL. */
static const char *difference(const run_part *a, const run_part *b) {
    if (a->which.count != b->which.count) {
        return "number of shards";
    }
    if (strcmp(json_member_text(json_object_get(a->run, "shard"), "experiment"),
               json_member_text(json_object_get(b->run, "shard"), "experiment")) != 0) {
        return "workloads, sources, sizes, parameters or input files";
    }
    return plan_difference(a->run, b->run);
}

static const run_part *with_index(const part_list *group, uint64_t index) {
    for (size_t i = 0; i < group->count; i++) {
        if (group->at[i].which.index == index) {
            return &group->at[i];
        }
    }
    return NULL;
}

static bool is_empty_shard(const run_part *part) {
    return part->which.count > 0 && planned_rows(part->run) == 0;
}

/* The shards from its machine; but an empty one measured nothing, and may have run anywhere. */
static part_list *group_for(const group_list *groups, const run_part *next) {
    part_list *with_room = NULL;
    for (size_t i = 0; next->which.count > 0 && i < groups->count; i++) {
        part_list *group = &groups->at[i];
        if (parts_are_shards(group) && machine_matches(group->at[0].run, next->run)) {
            return group;
        }
        if (!with_room && is_empty_shard(next) && !difference(group->at, next) &&
            !with_index(group, next->which.index)) {
            with_room = group;
        }
    }
    return with_room;
}

static void join(part_list *group, const run_part *next) {
    const char *differs = difference(group->at, next);
    if (differs) {
        refuse("%s and %s are shards of different experiments: they differ in their %s",
               group->at[0].name, next->name, differs);
    }
    const run_part *twin = with_index(group, next->which.index);
    if (twin) {
        refuse("%s and %s are both shard %" PRIu64 "/%" PRIu64 "; leave one out, or merge each "
               "set by itself and then report the merged runs together",
               twin->name, next->name, next->which.index, next->which.count);
    }
    PUSH(*group, *next);
}

static void place(group_list *groups, const run_part *next) {
    part_list *group = group_for(groups, next);
    if (group) {
        join(group, next);
        return;
    }
    part_list alone = {0};
    PUSH(alone, *next);
    PUSH(*groups, alone);
}

static int by_index(const void *left, const void *right) {
    uint64_t a = ((const run_part *)left)->which.index;
    uint64_t b = ((const run_part *)right)->which.index;
    return (a > b) - (a < b);
}

static run_part *read_parts(string_list folders, bool as_shards) {
    run_part *parts = xcalloc(folders.count, sizeof *parts);
    for (size_t i = 0; i < folders.count; i++) {
        parts[i] = read_part(folders.at[i], as_shards ? (shard){i + 1, folders.count} : (shard){0});
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(parts[earlier].path, parts[i].path) == 0) {
                refuse("%s and %s are the same folder; name it once", parts[earlier].name,
                       parts[i].name);
            }
        }
    }
    return parts;
}

group_list parts_of_one_run(string_list folders) {
    part_list runs = {read_parts(folders, true), folders.count, folders.count};
    for (const run_part *next = runs.at + 1; next < runs.at + runs.count; next++) {
        const char *differs = machine_matches(runs.at->run, next->run)
                                  ? plan_difference(runs.at->run, next->run)
                                  : "GPU or processor";
        if (differs) {
            refuse("%s and %s differ in their %s; without --merge they are set side by side",
                   runs.at->name, next->name, differs);
        }
    }
    group_list groups = {0};
    PUSH(groups, runs);
    return groups;
}

group_list parts_group(string_list folders) {
    run_part *parts = read_parts(folders, false);
    group_list groups = {0};
    for (size_t i = 0; i < folders.count; i++) {
        if (!is_empty_shard(&parts[i])) {
            place(&groups, &parts[i]);
        }
    }
    for (size_t i = 0; i < folders.count; i++) {
        if (is_empty_shard(&parts[i])) {
            place(&groups, &parts[i]);
        }
    }
    for (size_t i = 0; i < groups.count; i++) {
        qsort(groups.at[i].at, groups.at[i].count, sizeof(run_part), by_index);
    }
    free(parts);
    return groups;
}
