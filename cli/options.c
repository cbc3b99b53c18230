#include "cli/options.h"

#include <inttypes.h>
#include <string.h>

static options parsed;

/* Exactly one of the targets is set, and it gives the option's type. */
typedef struct {
    const char *name, *value;
    unsigned commands;
    const char *help;
    string_list *list;
    const char **text;
    uint64_t *count, least;
    double *seconds;
    bool *flag;
} option;

static const option table[] = {
    {"variant", "A,B|all", COMMAND_RUN, "variants to run (default: the classic five)",
     .list = &parsed.variants},
    {"size", "SIZE[,SIZE]", COMMAND_RUN,
     "tiny, small, medium, large, super or mega (default: large; emulated, tiny)",
     .list = &parsed.sizes},
    {"set", "KEY=VALUE[,VALUE]", COMMAND_RUN, "a workload's parameter; lists run every combination",
     .list = &parsed.settings},
    {"input", "FILE", COMMAND_RUN, "real data, in place of generated data", .list = &parsed.inputs},
    {"reps", "N", COMMAND_RUN, "timed repetitions (default: 9; emulated, 1)", .count = &parsed.reps,
     .least = 1},
    {"seed", "N", COMMAND_RUN, "for generated data, searches and run order (default: 1)",
     .count = &parsed.seed},
    {"device", "auto|emulated|INDEX", COMMAND_RUN,
     "default: auto, which is GPU 0 or, with no GPU, the emulated device", .text = &parsed.device},
    {"out", "DIR", COMMAND_RUN, "a new or empty folder for the results (default: results/TIME)",
     .text = &parsed.out},
    {"out", "DIR", COMMAND_REPORT, "where to write the report (default: the run's own folder)",
     .text = &parsed.out},
    {"timeout", "SECONDS", COMMAND_RUN,
     "for one repetition, or for making one input (default: 900)", .seconds = &parsed.timeout},
    {"no-trace", NULL, COMMAND_RUN, "time without CUPTI: no counts and no timelines",
     .flag = &parsed.no_trace},
    {"help", NULL, ~0U, "show this", .flag = &parsed.help},
};

static const option *find(command which, const char *word) {
    const char *name = strcmp(word, "-h") == 0 ? "help" : word + 2;
    size_t length = strcspn(name, "=");
    for (const option *o = table; o < table + COUNT_OF(table); o++) {
        if (o->commands & which && strlen(o->name) == length &&
            strncasecmp(o->name, name, length) == 0) {
            return o;
        }
    }
    refuse("unknown option '%.*s'; --help lists the options", (int)strcspn(word, "="), word);
}

static void store(const option *o, const char *value) {
    if (o->list) {
        PUSH(*o->list, value);
    } else if (o->text) {
        *o->text = value;
    } else if (o->count) {
        if (!parse_count(value, o->count) || *o->count < o->least || *o->count > INT64_MAX) {
            refuse("--%s is '%s'; it must be a whole number, from %" PRIu64 " to below 2^63",
                   o->name, value, o->least);
        }
    } else if (!parse_real(value, o->seconds) || *o->seconds <= 0) {
        refuse("--%s is '%s'; it must be a number of seconds above 0", o->name, value);
    }
}

options options_parse(command which, char *const *words) {
    parsed = (options){.device = "auto", .seed = 1, .timeout = 900};
    for (char *const *word = words; *word; word++) {
        PUSH(parsed.words, *word);
    }
    for (char *const *word = words + 2; *word; word++) {
        if (**word != '-' || !(*word)[1]) {
            PUSH(parsed.names, *word);
            continue;
        }
        const option *o = find(which, *word);
        const char *value = strchr(*word, '=');
        if (o->flag && value) {
            refuse("--%s takes no value", o->name);
        } else if (o->flag) {
            *o->flag = true;
            continue;
        }
        value = value ? value + 1 : *++word;
        if (!value || !*value) {
            refuse("--%s needs a value: %s", o->name, o->value);
        }
        store(o, value);
    }
    return parsed;
}

void options_print_help(FILE *out, command which) {
    for (const option *o = table; o < table + COUNT_OF(table); o++) {
        if (o->commands & which) {
            int width = fprintf(out, "  --%s %s", o->name, o->value ? o->value : "");
            fprintf(out, "%*s%s\n", width < 32 ? 32 - width : 1, "", o->help);
        }
    }
}

string_list split_commas(string_list items, const char *what) {
    string_list pieces = {0};
    for (size_t i = 0; i < items.count; i++) {
        char *rest = format("%s", items.at[i]);
        while (rest) {
            const char *piece = strsep(&rest, ",");
            piece += strspn(piece, " ");
            if (!*piece) {
                refuse("%s has an empty value in '%s'", what, items.at[i]);
            }
            PUSH(pieces, piece);
        }
    }
    return pieces;
}
