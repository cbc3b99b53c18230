/* Which variants may run here. */
#include "common/policy.h"

#include <string.h>

bool managed_allowed(const device_facts *device) {
    return managed_policies[0] && (device->emulated || !managed_switched_off());
}

static const policy *policy_named(const char *name) {
    for (const policy *const *managed = managed_policies; *managed; managed++) {
        if (strcmp((*managed)->name, name) == 0) {
            return *managed;
        }
    }
    if (strcmp(standard_policy.name, name) != 0) {
        fail("there is no policy called %s", name);
    }
    return &standard_policy;
}

const policy *policy_for(const variant *wanted, const device_facts *device, const char **why_not) {
    if (wanted->managed && !managed_allowed(device)) {
        *why_not = managed_policies[0] ? "managed memory is switched off (MANAGED=0)"
                                       : "built without managed memory (MANAGED=0)";
        return NULL;
    }
    if (wanted->async && device->properties.major < 8) {
        *why_not = "cp.async needs compute capability 8.0; below it the copies are synchronous";
        return NULL;
    }
    const policy *found = policy_named(wanted->policy);
    *why_not = found->obstacle ? found->obstacle(device) : NULL;
    return *why_not ? NULL : found;
}
