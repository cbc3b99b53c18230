/* The harness's side of a job: one workload with one set of parameters. */
#ifndef FAULTLINE_JOB_H
#define FAULTLINE_JOB_H

#include "common/files.h"
#include "common/workload.h"

#include <jansson.h>

typedef enum { USE_NONE = 0, USE_READ = 1, USE_WRITE = 2, USE_UPDATE = 3 } use;

/* Where a buffer stands in the repetition that is running. */
typedef struct {
    uint8_t *host, *device; /* the same pointer where the policy has one memory for both */
    enum { NOWHERE, ON_HOST, ON_DEVICE } last_user;
    bool host_is_current, device_is_current;
    bool holds_input; /* nothing has written it since the input was put there */
    bool host_has_it; /* between fl_host_read() or the like and fl_host_done() */
    use declared;     /* for the next launch */
    fl_access access;
} placement;

struct fl_buffer {
    const char *name;
    fl_role role;
    uint64_t count, bytes;
    uint8_t *input, *output; /* outside the policy's memory, and the same for every variant */
    placement now;
};

typedef struct {
    const char *text; /* NULL where the parameter does not apply */
    uint64_t count;
    double real;
} param_value;

typedef struct {
    uint64_t compared, wrong;
    char *first_wrong;
    const char *partial;
} verdict;

enum { NO_CARVEOUT = 101 };

struct fl_job {
    const fl_workload *workload;
    fl_state *state;
    uint64_t seed;
    string_list input_files;
    param_value *values; /* by position in the workload's params */
    uint32_t stages;     /* 0 leaves it to each launch */
    int carveout;
    LIST(fl_buffer *) buffers;
    double own_bytes; /* from fl_allocate() */
    verdict checked;
    json_t *answers;
    const char *folder, *variant_name;
    LIST(output_file) files;
};

/* registry.c */
const fl_workload *workload_named(const char *name);
json_t *workload_catalogue(void);

/* params.c. `settings` are "key=value"; later ones win. */
void params_resolve(fl_job *job, string_list settings);
char *params_describe(const fl_job *job);

/* job.c */
fl_job *job_plan(const fl_workload *workload, string_list settings, string_list input_files,
                 uint64_t seed);
void job_prepare(fl_job *job);

/* fit.c. Refuses a job whose buffers, `sets` times over, need more than `device_bytes` or more than
 * the host has free. */
void job_require_fit(const fl_job *job, uint64_t sets, uint64_t device_bytes,
                     const char *which_bytes);
double job_footprint(const fl_job *job);

/* check.c. job_check() returns NULL if the outputs are right, and otherwise what is wrong. */
char *job_check(fl_job *job);
json_t *job_report(fl_job *job, const char *folder, const char *variant_name);

#endif
