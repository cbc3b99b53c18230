/* Sorts the folders given to `report` into whole runs and sets of shards that belong together. */
#ifndef FAULTLINE_DRIVER_MERGE_RUN_GROUPS_H
#define FAULTLINE_DRIVER_MERGE_RUN_GROUPS_H

#include "driver/plan/shard.h"

#include <jansson.h>

typedef struct {
    const char *name; /* as typed */
    const char *path; /* resolved, since results/latest may move */
    json_t *run;
    shard which; /* zeroed for a whole run */
    size_t rows; /* that its summary has */
} run_part;

/* One whole run; or shards of one experiment on one kind of machine, in order, each once. */
typedef LIST(run_part) part_list;
typedef LIST(part_list) group_list;

/* Refuses a folder that is damaged or is there twice, a repeated shard, and a shard of another
 * experiment than the others from its machine. */
group_list parts_group(string_list folders);

/* One group, in which whole runs count as shards. They must have been measured alike. */
group_list parts_of_one_run(string_list folders);

bool parts_are_shards(const part_list *group);
bool parts_were_whole_runs(const part_list *shards);

/* Whether two run.json describe the same start of the same shard. */
bool part_is_same(const json_t *a, const json_t *b);

#endif
