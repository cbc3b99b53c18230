/* A memory policy: where buffers live, and what happens when the other side wants one. */
#ifndef FAULTLINE_POLICY_H
#define FAULTLINE_POLICY_H

#include "common/device.h"
#include "common/job.h"
#include "common/variant.h"

typedef enum {
    MOVED_NOTHING,
    MOVE_QUEUED,   /* in stream order; the host waits before it looks */
    MOVE_FINISHED, /* and with it everything queued before */
} move_outcome;

typedef struct {
    const char *name;
    /* Why the device cannot run it, or NULL. May itself be NULL. */
    const char *(*obstacle)(const device_facts *device);
    /* Sets the buffer's now.device and, unless it is scratch, now.host. */
    void (*allocate)(fl_buffer *buffer);
    void (*release)(fl_buffer *buffer);
    /* A buffer changes sides. `needs_data`: the other side has contents that this side lacks and
     * will not simply overwrite. Either may be NULL, for a policy that leaves it to faults. */
    move_outcome (*to_device)(const fl_buffer *buffer, bool needs_data);
    move_outcome (*to_host)(const fl_buffer *buffer, bool needs_data);
} policy;

extern const policy standard_policy;

/* Ends with NULL. policy_managed.c defines it; under MANAGED=0, policy_managed_off.c does. */
extern const policy *const managed_policies[];

/* The variant's policy; or NULL, with `why_not` saying why its row is skipped. */
const policy *policy_for(const variant *wanted, const device_facts *device, const char **why_not);

/* Whether both switches, the build's and the environment's, let this device use managed memory. */
bool managed_allowed(const device_facts *device);

#endif
