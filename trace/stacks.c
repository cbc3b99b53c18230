#include "trace/stacks.h"

#include "common/base.h"
#include "common/json.h"

#define UNW_LOCAL_ONLY
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <libunwind.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_FRAMES = 24 };

typedef struct {
    uint64_t hash;
    int depth, skip;
    void *frames[MAX_FRAMES];
    char *json;
} stack;

static LIST(stack) stacks;

__attribute__((noinline)) stack_id stack_capture(int skip) {
    stack here = {.skip = skip + 1};
    here.depth = unw_backtrace(here.frames, MAX_FRAMES);
    for (int i = 0; i < here.depth; i++) {
        here.hash = here.hash * 0x100000001B3 + (uintptr_t)here.frames[i];
    }
    for (size_t i = 0; i < stacks.count; i++) {
        if (stacks.at[i].hash == here.hash &&
            memcmp(stacks.at[i].frames, here.frames, sizeof here.frames) == 0) {
            return (stack_id)i + 1;
        }
    }
    PUSH(stacks, here);
    return (stack_id)stacks.count;
}

/* Only what is in the loaded files themselves: libdw's usual search can reach for the network. */
static Dwfl *loaded_modules(void) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};
    static Dwfl *modules;
    if (!modules && (modules = dwfl_begin(&callbacks))) {
        dwfl_linux_proc_report(modules, getpid());
        dwfl_report_end(modules, NULL, NULL);
    }
    return modules;
}

static char *describe_frame(uintptr_t return_address, bool *is_main) {
    Dwarf_Addr call = return_address - 1;
    Dwfl_Module *module = dwfl_addrmodule(loaded_modules(), call);
    const char *function = module ? dwfl_module_addrname(module, call) : NULL;
    if (!function) {
        return format("0x%" PRIxPTR, return_address);
    }
    *is_main = strcmp(function, "main") == 0;
    int length = (int)strcspn(function, "."); /* less the optimiser's ".isra.0" */
    int number = 0;
    const char *file =
        dwfl_lineinfo(dwfl_module_getsrc(module, call), NULL, &number, NULL, NULL, NULL);
    if (!file) {
        return format("%.*s", length, function);
    }
    return format("%.*s (%s:%d)", length, function, basename(file), number);
}

const char *stack_json(stack_id id) {
    stack *wanted = &stacks.at[id - 1];
    if (!wanted->json) {
        json_t *names = json_array();
        bool reached_main = false;
        for (int i = wanted->skip; i < wanted->depth && !reached_main; i++) {
            char *name = describe_frame((uintptr_t)wanted->frames[i], &reached_main);
            json_array_append_new(names, json_from_text(name));
            free(name);
        }
        wanted->json = json_dumps(names, JSON_COMPACT);
        json_decref(names);
    }
    return wanted->json;
}
