#include "cli/sizes.h"

#include "common/files.h"

#include <stdlib.h>
#include <string.h>

static const char *const classes[] = {"tiny", "small", "medium", "large", "super", "mega"};
static const char *const INPUT_SUFFIX = "+input";

typedef struct {
    const char *workload, *size;
    bool with_input;
    string_list settings;
} entry;

static LIST(entry) entries;
static char *path;

static const char *find_class(const char *name, size_t length) {
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (strlen(classes[i]) == length && strncasecmp(classes[i], name, length) == 0) {
            return classes[i];
        }
    }
    return NULL;
}

const char *size_named(const char *name) {
    const char *size = find_class(name, strlen(name));
    if (!size) {
        refuse("unknown size '%s'; the sizes are tiny, small, medium, large, super and mega", name);
    }
    return size;
}

static void read_line(char *line, size_t number) {
    const char *blanks = " \t\r";
    char *rest = NULL;
    line[strcspn(line, "#")] = '\0';
    entry next = {.workload = strtok_r(line, blanks, &rest)};
    if (!next.workload) {
        return;
    }
    const char *size = strtok_r(NULL, blanks, &rest);
    size_t length = size ? strcspn(size, "+") : 0;
    next.size = size ? find_class(size, length) : NULL;
    next.with_input = next.size && strcasecmp(size + length, INPUT_SUFFIX) == 0;
    if (!next.size || (size[length] && !next.with_input)) {
        refuse("%s:%zu: expected a size class after '%s'", path, number, next.workload);
    }
    for (char *word = strtok_r(NULL, blanks, &rest); word; word = strtok_r(NULL, blanks, &rest)) {
        if (!strchr(word, '=')) {
            refuse("%s:%zu: expected key=value, not '%s'", path, number, word);
        }
        PUSH(next.settings, word);
    }
    PUSH(entries, next);
}

static void read_file(void) {
    const char *folder = getenv("FAULTLINE_CONFIGS");
    path = folder ? format("%s/sizes.conf", folder) : beside_program("../configs/sizes.conf");
    char *rest = read_text_file(path);
    for (size_t number = 1; rest; number++) {
        read_line(strsep(&rest, "\n"), number);
    }
}

string_list size_settings(const char *workload, const char *size, bool with_input) {
    if (!path) {
        read_file();
    }
    bool mentioned = false;
    for (size_t i = entries.count; i-- > 0;) {
        const entry *e = &entries.at[i];
        if (strcasecmp(e->workload, workload) == 0 && e->with_input == with_input) {
            mentioned = true;
            if (strcmp(e->size, size) == 0) {
                return e->settings;
            }
        }
    }
    if (mentioned) {
        refuse("%s: %s has no size %s%s", path, workload, size, with_input ? INPUT_SUFFIX : "");
    }
    return (string_list){0};
}
