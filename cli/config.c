#include "cli/config.h"

#include "cli/sizes.h"
#include "common/files.h"
#include "common/variant.h"

#include <stdlib.h>
#include <string.h>

/* A comment starts at a '#' that begins the line or follows a blank. */
static char *without_comment(char *line) {
    for (char *hash = strchr(line, '#'); hash; hash = strchr(hash + 1, '#')) {
        if (hash == line || hash[-1] == ' ' || hash[-1] == '\t') {
            *hash = '\0';
            break;
        }
    }
    return trimmed(line);
}

/* Singular or plural. */
static bool is_key(const char *key, const char *name) {
    size_t length = strlen(name);
    return strncasecmp(key, name, length) == 0 &&
           (!key[length] || strcasecmp(key + length, "s") == 0);
}

/* Checks names now, while the line is known. */
static void check_names(const char *key, const char *value) {
    string_list names = split_commas((string_list){&value, 1, 1}, key);
    for (size_t i = 0; i < names.count; i++) {
        if (is_key(key, "size")) {
            size_named(names.at[i]);
        } else if (strcasecmp(names.at[i], "all") != 0) {
            variant_named(names.at[i]);
        }
    }
    free((void *)names.at);
}

static void apply(options *given, const char *key, const char *value, const char *place,
                  bool names_given) {
    if (is_key(key, "workload")) {
        if (!names_given) {
            PUSH(given->names, value);
            given->names_place = place;
        }
    } else if (is_key(key, "variant") || is_key(key, "size")) {
        check_names(key, value);
        options_set_from_config(given, is_key(key, "size") ? "size" : "variant", value);
    } else if (strcasecmp(key, "set") == 0 || !options_set_from_config(given, key, value)) {
        PUSH(given->settings, strcasecmp(key, "set") == 0 ? value : format("%s=%s", key, value));
        PUSH(given->setting_places, place);
    }
}

void config_apply(options *given) {
    if (!given->config) {
        return;
    }
    const options typed = *given;
    given->settings = given->setting_places = (string_list){0};
    char *rest = read_text_file(given->config);
    for (size_t number = 1; rest; number++) {
        char *value = without_comment(strsep(&rest, "\n"));
        if (!*value) {
            continue;
        }
        const char *place = format("%s:%zu", given->config, number);
        blame(place);
        const char *key = trimmed(strsep(&value, "="));
        if (!value || !*key || !*trimmed(value)) {
            refuse("expected 'key = value'");
        }
        apply(given, key, trimmed(value), place, typed.names.count > 0);
    }
    blame(NULL);
    for (size_t i = 0; i < typed.settings.count; i++) {
        PUSH(given->settings, typed.settings.at[i]);
        PUSH(given->setting_places, NULL);
    }
}
