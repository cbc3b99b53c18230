/* The harness's side of a job: one workload with one set of parameters. */
#ifndef FAULTLINE_COMMON_JOB_JOB_H
#define FAULTLINE_COMMON_JOB_JOB_H

#include "common/workload.h"
#include "lib/files.h"
#include "lib/interval_set.h"

#include <jansson.h>

typedef enum { ACCESS_NONE = 0, ACCESS_READ = 1, ACCESS_WRITE = 2, ACCESS_UPDATE = 3 } access_mode;

typedef struct policy_instance policy_instance;
typedef struct policy_ops policy_ops;

/* A buffer's state in one run. */
typedef struct {
    policy_instance *policy; /* that allocates and moves it */
    bool paged; /* a byte is on one side only, and moves even if its value is not needed */
    uint8_t *host, *device; /* the same pointer where the policy has one memory for both */
    /* As far as the workload has got. */
    bool written;
    bool holds_input;     /* nothing has written it since the input was put there */
    bool host_acquired;   /* between fl_host_read() or the like and fl_host_done() */
    access_mode declared; /* for the next launch */
    fl_access access;
    bool declared_twice; /* with different accesses */
    /* As far as the planner has got. */
    interval_set device_valid; /* the bytes that are current on the device */
    interval_set device_dirty; /* those of them that the host lacks */
    uint64_t arrived_at;       /* the plan's h2d_bytes when the first of them came */
    size_t next_use;           /* under a device budget, the launch that wants it next */
    bool host_dirty;           /* the host has written it */
    uint64_t ready_epoch;      /* the host may use it once the run has synced this often */
    /* Of a paged buffer in this repetition, to tell whether migration records were lost. */
    struct {
        bool input_written, overwritten; /* all of it: by the host, and by the device */
        uint64_t prefetched_end;         /* every byte before this was prefetched to the device */
    } certain;
} buffer_state;

struct fl_buffer {
    const char *name;
    fl_role role;
    uint64_t count, bytes;
    bool host_visible;       /* false for scratch, unless the CPU takes a share of the kernels */
    uint8_t *input, *output; /* outside the policy's memory, and the same for every variant */
    buffer_state *state;     /* in the run whose turn it is; see run_attach() */
};

typedef LIST(const fl_param *) param_list;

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

typedef struct {
    const fl_kernel *kernel;
    fl_cpu_form *run;
    uint64_t multiple;
} cpu_kernel;

enum { NO_CARVEOUT = 101 };
enum { DEVICE_BLOCK_BYTES = 2 << 20 }; /* the unit in which the driver hands out memory */

struct fl_job {
    const fl_workload *workload;
    fl_state *state;
    uint64_t seed;
    string_list input_files;
    param_list params;
    param_value *values; /* by position in `params` */
    uint32_t stages;     /* 0 leaves it to each launch */
    int carveout;
    uint64_t chunk_bytes;       /* 0 leaves it to the scheduler */
    uint64_t slices_in_flight;  /* prefetch_distance + 1; 0 leaves it to the scheduler */
    double oversubscription;    /* 0 without --oversubscribe */
    param_value *placement;     /* the `place` parameter; NULL without --place */
    const policy_ops **placed;  /* likewise. By buffer: its policy, if that is not the variant's */
    uint64_t device_free_bytes; /* before any variant ran; for policies that adapt to it */
    struct {
        bool asked, dynamic;
        double gpu_share;
    } split;
    LIST(cpu_kernel) cpu_kernels;
    LIST(fl_buffer *) buffers;
    bool prepared;
    bool host_acts_in_steps; /* its steps have been seen to call fl_host_read() or the like */
    double own_bytes;        /* from fl_allocate() */
    verdict checked;
    json_t *answers;
    const char *folder, *variant_name;
    LIST(output_file) files;
};

static inline bool job_uses_cpu(const fl_job *job) {
    return job->split.asked && (job->split.dynamic || job->split.gpu_share < 1);
}

/* registry.c */
const fl_workload *workload_named(const char *name);
json_t *workload_catalogue(void);

/* params.c. The workload's own parameters, and then those that every workload has. */
param_list params_of(const fl_workload *workload);
bool param_is_common(const fl_param *param);

/* Gives every workload a policy's parameters too. The list ends with an empty entry. */
void params_register(const fl_param *params);
bool param_is_registered(const fl_param *param);

/* `settings` are "key=value"; later ones win. */
void params_resolve(fl_job *job, string_list settings);
char *params_describe(const fl_job *job);

/* An `or_percent` parameter: its count, or that percentage of `whole`. */
uint64_t param_count_of(const fl_job *job, const char *param, uint64_t whole, uint64_t if_unset);

/* job.c */
fl_job *job_plan(const fl_workload *workload, string_list settings, string_list input_files,
                 uint64_t seed);
void job_prepare(fl_job *job);

/* footprint.c. Why the job does not fit, or NULL: it has `needed` bytes on a device with
 * `device_bytes`, and `sets` copies of its buffers on the host. job_require_fit() refuses with that
 * reason. */
char *job_misfit(const fl_job *job, double needed, uint64_t sets, uint64_t device_bytes,
                 const char *which_bytes);
void job_require_fit(const fl_job *job, double needed, uint64_t sets, uint64_t device_bytes,
                     const char *which_bytes);
double job_host_bytes(const fl_job *job, uint64_t sets, bool with_scratch);

/* Whether that many variants can hold their buffers at once and not change each other's steady
 * rounds. The arguments are as above. */
bool job_suits_interleaving(const fl_job *job, uint64_t sets, double needed, uint64_t device_bytes);
/* An integrated GPU shares the host's memory: what it has once the host has `sets` copies. */
uint64_t job_integrated_room(const fl_job *job, uint64_t sets);
/* Device memory, in the driver's whole blocks: that of the buffers which the host never sees; and
 * that of all of them, or under --oversubscribe what the job is left. */
double job_scratch_footprint(const fl_job *job);
double job_device_bytes(const fl_job *job);
/* The factor that results: the buffers' bytes over that room. job_require_factor_reached() refuses
 * a job for which it is far from the one asked for. */
double job_oversubscription(const fl_job *job);
void job_require_factor_reached(const fl_job *job);

/* check.c. job_check() returns NULL if the outputs are right, and otherwise what is wrong. */
char *job_check(fl_job *job);
json_t *job_report(fl_job *job, const char *folder, const char *variant_name);

#endif
