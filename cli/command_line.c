#include "cli/command_line.h"

#include "lib/parse.h"
#include "lib/suggest.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define AT(field) offsetof(options, field)

static const option table[] = {
    {"variant", "A,B|all", COMMAND_RUN, ADDS_TEXT, AT(variants),
     .help =
         "variants to run (default: five; on a GPU, the other policies too; see 'faultline list')"},
    {"variant", "A,B|all", COMMAND_SYNTH, ADDS_TEXT, AT(variants),
     .help = "variants to run (default: the five that 'faultline list' marks with *)"},
    {"variant", "A,B|all", COMMAND_PREDICT, ADDS_TEXT, AT(variants),
     .help = "variants whose policies to estimate (default: all)"},
    {"size", "SIZE[,SIZE]", COMMAND_RUN | COMMAND_PREDICT, ADDS_TEXT, AT(sizes),
     .help = "tiny, small, medium, large, super or mega (default: large; emulated, tiny)"},
    {"variant", "A,B|all", COMMAND_PAGING, ADDS_TEXT, AT(variants),
     .help = "managed variants to record (default: uvm)"},
    {"size", "SIZE[,SIZE]", COMMAND_PAGING, ADDS_TEXT, AT(sizes),
     .help = "tiny, small, medium, large, super or mega (default: medium)"},
    {"set", "KEY=VALUE[,VALUE]", COMMAND_RUN | COMMAND_PREDICT | COMMAND_PAGING, ADDS_TEXT,
     AT(settings), .help = "set a parameter from 'faultline list'; a list of values is a sweep"},
    {"input", "FILE", COMMAND_RUN | COMMAND_PREDICT | COMMAND_PAGING, ADDS_TEXT, AT(inputs),
     .help = "read this file in place of generated data"},
    {"split", "SHARE[,SHARE]", COMMAND_RUN, SETS_PARAM, AT(settings),
     .help = "share kernels with the CPU: cpu, gpu, dynamic, or the GPU's share from 0 to 1"},
    {"place", "BUFFER=POLICY", COMMAND_RUN, ADDS_TO_PARAM, AT(settings),
     .help = "give one buffer another policy than the variant's; repeat it for more"},
    {"oversubscribe", "FACTOR[,...]", COMMAND_RUN, SETS_PARAM, AT(settings),
     .help = "fill the device until the buffers are FACTOR times its free memory; can hang a GPU"},
    {"oversubscribe", "FACTOR", COMMAND_TRACE, TAKES_TEXT, AT(oversubscribe),
     .help = "emulated device only: give managed memory 1/FACTOR of the device memory it needs"},
    {"from", "TRACE", COMMAND_PAGING, ADDS_TEXT, AT(traces),
     .help = "replay a .pages file, a CSV trace or an earlier study's folder; repeat it for more"},
    {"oversubscribe", "FACTOR[,...]", COMMAND_PAGING, ADDS_TEXT, AT(factors),
     .help = "replay with buffers FACTOR times the device memory (default: 1,1.25,1.5,2)"},
    {"prefetcher", "A,B|all", COMMAND_PAGING, ADDS_TEXT, AT(prefetchers),
     .help = "driver, none, block, stride or a plug-in's path (default: driver)"},
    {"evictor", "A,B|all", COMMAND_PAGING, ADDS_TEXT, AT(evictors),
     .help = "driver, lru, fifo, random, optimal or a plug-in's path (default: all; with "
             "--prefetcher, driver)"},
    {"export", NULL, COMMAND_PAGING, IS_FLAG, AT(export_csv),
     .help = "also write each trace as CSV"},
    {"config", "FILE", COMMAND_RUN | COMMAND_PAGING, TAKES_TEXT, AT(config),
     .help = "read options from 'key = value' lines; the command line overrides them"},
    {"reps", "N", COMMAND_RUN, TAKES_COUNT, AT(reps),
     "repetitions in each process (default: about a second's worth; emulated, 1)", 1, 100000},
    {"budget", "SECONDS", COMMAND_RUN, TAKES_SECONDS, AT(budget),
     .help = "repeat a case this long, or until medians are known to 1% (default: until ranked, up "
             "to 45)"},
    {"processes", "N", COMMAND_RUN, TAKES_COUNT, AT(processes),
     "timed processes for each case, run in turn (default: at least 5; with --reps, 1)", 1, 1000},
    {"warmup", "N", COMMAND_RUN, TAKES_COUNT, AT(warm_ups),
     "untimed repetitions before the timed ones (default: 1; 0 if slow, or emulated)", 0, 100000},
    {"warm", NULL, COMMAND_RUN, IS_FLAG, AT(warm),
     .help = "time reused buffers whose unchanged inputs stay on the device"},
    {"host-threads", "N", COMMAND_RUN | COMMAND_CALIBRATE | COMMAND_PREDICT, TAKES_COUNT,
     AT(host_threads),
     "threads that write inputs and read outputs (default: the cores near the GPU, up to 16)", 1,
     1024},
    {"host-pages", "huge|small", COMMAND_RUN | COMMAND_CALIBRATE | COMMAND_PREDICT, TAKES_TEXT,
     AT(host_pages),
     .help = "page size of pageable host buffers (default: huge, where the system allows)"},
    {"count", "N", COMMAND_SYNTH, TAKES_COUNT, AT(count), "programs to make", 1, 1000000},
    {"reps", "N", COMMAND_SYNTH, TAKES_COUNT, AT(reps),
     "timed repetitions of each (default: 5; emulated, 1)", 1, 100000},
    {"seed", "N", COMMAND_PAGING, TAKES_COUNT, AT(seed),
     "random seed for generated data (default: 1)", 0, INT64_MAX},
    {"seed", "N", COMMAND_SYNTH, TAKES_COUNT, AT(seed), "random seed for the programs (default: 1)",
     0, INT64_MAX},
    {"seed", "N", COMMAND_RUN, TAKES_COUNT, AT(seed),
     "random seed for generated data, searches and run order (default: 1)", 0, INT64_MAX},
    {"device", "auto|emulated|INDEX",
     COMMAND_RUN | COMMAND_CALIBRATE | COMMAND_TRACE | COMMAND_SYNTH | COMMAND_PREDICT |
         COMMAND_DOCTOR,
     TAKES_TEXT, AT(device),
     .help = "the device to use (default: auto, which is GPU 0, or emulated with no GPU)"},
    {"out", "DIR", COMMAND_GEN, TAKES_TEXT, AT(out),
     .help = "where to write the workload's folder, which 'faultline run' takes"},
    {"name", "NAME", COMMAND_GEN, TAKES_TEXT, AT(name),
     .help = "the workload's name (default: the file's)"},
    {"out", "DIR", COMMAND_SYNTH, TAKES_TEXT, AT(out),
     .help = "a new or empty folder for the programs and dataset.csv"},
    {"out", "DIR", COMMAND_RUN | COMMAND_TRACE | COMMAND_IMPORT, TAKES_TEXT, AT(out),
     .help = "a new or empty folder for the results (default: results/TIME)"},
    {"out", "DIR", COMMAND_PAGING, TAKES_TEXT, AT(out),
     .help = "a new or empty folder for the study (default: results/paging-TIME)"},
    {"out", "DIR", COMMAND_REPORT, TAKES_TEXT, AT(out),
     .help =
         "where to write the report (default: a single run's own folder, or a new one in results)"},
    {"out", "DIR", COMMAND_CALIBRATE, TAKES_TEXT, AT(out),
     .help = "where to write calibration.json (default: results)"},
    {"out", "PROGRAM", COMMAND_EMULATE, TAKES_TEXT, AT(out), .help = "the program to write"},
    {"include", "DIR", COMMAND_EMULATE, ADDS_TEXT, AT(include_folders),
     .help = "search this folder for headers"},
    {"define", "NAME[=VALUE]", COMMAND_EMULATE, ADDS_TEXT, AT(macros), .help = "define a macro"},
    {"library", "NAME", COMMAND_EMULATE, ADDS_TEXT, AT(libraries),
     .help = "a host library to link"},
    {"library-path", "DIR", COMMAND_EMULATE, ADDS_TEXT, AT(library_folders),
     .help = "search this folder for libraries"},
    {"std", "c++17|c++20", COMMAND_EMULATE, TAKES_TEXT, AT(standard),
     .help = "the C++ standard (default: c++17)"},
    {"shard", "K/N", COMMAND_RUN, TAKES_TEXT, AT(shard),
     .help = "run only part K of N, counting from 1; 'faultline report' merges the parts"},
    {"merge", NULL, COMMAND_REPORT, IS_FLAG, AT(merge),
     .help = "make one run of several that measured different cases on one machine"},
    {"resume", NULL, COMMAND_RUN, IS_FLAG, AT(resume),
     .help = "finish the run in --out, or else in results/latest"},
    {"timeout", "SECONDS", COMMAND_RUN, TAKES_SECONDS, AT(timeout),
     .help = "time limit for one repetition, or for making one input (default: 900)"},
    {"timeout", "SECONDS", COMMAND_SYNTH, TAKES_SECONDS, AT(timeout),
     .help = "time limit for one repetition (default: 60)"},
    {"timeout", "SECONDS", COMMAND_PAGING, TAKES_SECONDS, AT(timeout),
     .help = "time limit for recording one workload (default: 900)"},
    {"patience", "SECONDS", COMMAND_PAGING, TAKES_SECONDS, AT(patience),
     .help = "time limit for one call of a plug-in (default: 30)"},
    {"calibration", "FILE", COMMAND_PAGING, TAKES_TEXT, AT(calibration),
     .help = "calibration for model_ms (default: a GPU's in ./results, or published costs)"},
    {"calibration", "FILE", COMMAND_RUN | COMMAND_TRACE | COMMAND_PREDICT | COMMAND_SYNTH,
     TAKES_TEXT, AT(calibration),
     .help = "a file from 'faultline calibrate' (default: this machine's, in ./results)"},
    {"baseline", "VARIANT", COMMAND_RUN | COMMAND_REPORT, TAKES_TEXT, AT(baseline),
     .help = "compute speed-ups over this variant (default: standard, or the first measured)"},
    {"no-trace", NULL, COMMAND_RUN, IS_FLAG, AT(no_trace),
     .help = "leave out the traced repetitions: no counts and no timelines"},
    {"record-arguments", NULL, COMMAND_TRACE, IS_FLAG, AT(record_arguments),
     .help = "store the program's arguments in the results; they may hold secrets"},
    {"figure", "METRIC", COMMAND_COMPARE, TAKES_TEXT, AT(figure),
     .help = "judge only total_ms, steady_ms, work_ms, device_ms, kernel_ms or link_gb_s"},
    {"threshold", "PERCENT", COMMAND_COMPARE, TAKES_PERCENT, AT(threshold),
     .help = "the largest slowdown that passes (default: 1 for runs, 10 for calibrations)"},
    {"strict", NULL, COMMAND_COMPARE, IS_FLAG, AT(strict),
     .help = "also fail where B lacks a row of A, or a slowdown cannot be ruled out"},
    {"json", NULL, COMMAND_COMPARE | COMMAND_DOCTOR, IS_FLAG, AT(json),
     .help = "print one JSON object in place of the table"},
    {"help", NULL, EVERY_COMMAND, IS_FLAG, AT(help), .help = "show this help"},
};

static bool on_command_line[COUNT_OF(table)];
static command parsed_command;

command config_command(void) {
    return parsed_command == COMMAND_PAGING ? COMMAND_PAGING : COMMAND_RUN;
}

const option *option_after(const option *previous, command which) {
    for (const option *o = previous ? previous + 1 : table; o < table + COUNT_OF(table); o++) {
        if (o->commands & which) {
            return o;
        }
    }
    return NULL;
}

/* `name` has no dashes, and ends at any '='. */
static const option *option_named(command which, const char *name) {
    size_t length = strcspn(name, "=");
    for (const option *o = NULL; (o = option_after(o, which));) {
        if (strlen(o->name) == length && strncasecmp(o->name, name, length) == 0) {
            return o;
        }
    }
    return NULL;
}

const option *option_typed(command which, const char *word) {
    word = strcmp(word, "-h") == 0 ? "--help" : word;
    return starts_with(word, "--") ? option_named(which, word + 2) : NULL;
}

const char *option_short_form(const option *of) {
    static const char *const forms[][2] = {{"out", "-o"},
                                           {"include", "-I"},
                                           {"define", "-D"},
                                           {"library", "-l"},
                                           {"library-path", "-L"}};
    for (size_t i = 0; of->commands == COMMAND_EMULATE && i < COUNT_OF(forms); i++) {
        if (strcmp(of->name, forms[i][0]) == 0) {
            return forms[i][1];
        }
    }
    return NULL;
}

char *option_names(command which, const char *dashes) {
    char *names = NULL;
    for (const option *o = NULL; (o = option_after(o, which));) {
        str_append(&names, ", ", dashes);
        str_append(&names, "", o->name);
    }
    return names;
}

static bool yes_or_no(const option *o, const char *value) {
    bool yes = strcasecmp(value, "yes") == 0 || strcasecmp(value, "true") == 0;
    if (!yes && strcasecmp(value, "no") != 0 && strcasecmp(value, "false") != 0) {
        refuse("%s is '%s'; it must be yes or no", o->name, value);
    }
    return yes;
}

/* "5" or "5%". */
static double percentage(const option *o, const char *value) {
    size_t length = strlen(value);
    char *number = xasprintf("%.*s", (int)(length - (value[length - 1] == '%')), value);
    double percent = 0;
    if (!parse_real(number, &percent) || percent < 0 || percent > 1e6) {
        refuse("--%s is '%s'; it must be a percentage from 0 to 1000000, such as 5", o->name,
               value);
    }
    free(number);
    return percent;
}

static void add_to_param(string_list *settings, const char *name, const char *value) {
    size_t length = strlen(name);
    for (size_t i = settings->count; i-- > 0;) {
        if (strncasecmp(settings->at[i], name, length) == 0 && settings->at[i][length] == '=') {
            settings->at[i] = xasprintf("%s,%s", settings->at[i], value);
            return;
        }
    }
    PUSH(*settings, xasprintf("%s=%s", name, value));
}

static void store_value(options *into, const option *o, const char *value) {
    char *field = (char *)into + o->field;
    if (!value || !*value) {
        refuse("--%s needs a value: %s", o->name, o->value ? o->value : "yes or no");
    }
    if (o->type == ADDS_TEXT) {
        PUSH(*(string_list *)field, value);
    } else if (o->type == SETS_PARAM) {
        PUSH(*(string_list *)field, xasprintf("%s=%s", o->name, value));
    } else if (o->type == ADDS_TO_PARAM) {
        add_to_param((string_list *)field, o->name, value);
    } else if (o->type == TAKES_TEXT) {
        *(const char **)field = value;
    } else if (o->type == IS_FLAG) {
        *(bool *)field = yes_or_no(o, value);
    } else if (o->type == TAKES_COUNT) {
        uint64_t *count = (uint64_t *)field;
        if (!parse_count(value, count) || *count < o->least || *count > o->most) {
            refuse("--%s is '%s'; it must be a whole number from %" PRIu64 " to %" PRIu64, o->name,
                   value, o->least, o->most);
        }
    } else if (o->type == TAKES_PERCENT) {
        *(double *)field = percentage(o, value);
    } else if (!parse_real(value, (double *)field) || *(double *)field <= 0 ||
               *(double *)field > 1e9) {
        refuse("--%s is '%s'; it must be a number of seconds above 0", o->name, value);
    }
}

bool options_set_from_config(options *into, const char *key, const char *value) {
    const option *o = option_named(config_command(), key);
    if (o && (o->field == AT(config) || o->field == AT(resume) || o->field == AT(help))) {
        refuse("%s belongs on the command line", o->name);
    }
    if (o && (o->type == SETS_PARAM || o->type == ADDS_TO_PARAM)) {
        return false;
    }
    if (o && !on_command_line[o - table]) {
        store_value(into, o, value);
    }
    return o != NULL;
}

bool option_was_typed(const char *name) {
    return on_command_line[option_named(COMMAND_RUN, name) - table];
}

bool options_only_resume(void) {
    for (const option *o = table; o < table + COUNT_OF(table); o++) {
        if (on_command_line[o - table] && o->field != AT(resume) && o->field != AT(out) &&
            o->field != AT(timeout)) {
            return false;
        }
    }
    return true;
}

static const option *option_abbreviated(command which, const char *word) {
    const option *o = NULL;
    while ((o = option_after(o, which)) &&
           !(option_short_form(o) && starts_with(word, option_short_form(o)))) {
    }
    return o;
}

options options_parse(command which, char *const *words) {
    options parsed = {.device = "auto",
                      .reps = NOT_GIVEN,
                      .warm_ups = NOT_GIVEN,
                      .processes = NOT_GIVEN,
                      .count = NOT_GIVEN,
                      .host_threads = NOT_GIVEN,
                      .seed = 1,
                      .threshold = NAN,
                      .patience = 30,
                      .timeout = 900};
    parsed_command = which;
    memset(on_command_line, 0, sizeof on_command_line);
    for (char *const *word = words; *word; word++) {
        PUSH(parsed.words, *word);
    }
    for (char *const *word = words + 2; *word; word++) {
        if ((which == COMMAND_TRACE && **word != '-') ||
            (which & (COMMAND_TRACE | COMMAND_PAGING) && strcmp(*word, "--") == 0)) {
            parsed.program = word + (**word == '-');
            break;
        }
        if (**word != '-' || !(*word)[1]) {
            PUSH(parsed.names, *word);
            continue;
        }
        const option *o = option_abbreviated(which, *word);
        if (o) {
            store_value(&parsed, o, (*word)[2] ? *word + 2 : *++word);
            continue;
        }
        o = option_typed(which, *word);
        if (!o) {
            refuse("unknown option '%.*s'%s; --help lists the options", (int)strcspn(*word, "="),
                   *word, did_you_mean(*word, option_names(which, "--")).text);
        }
        const char *equals = strchr(*word, '=');
        store_value(&parsed, o, equals ? equals + 1 : o->type == IS_FLAG ? "yes" : *++word);
        on_command_line[o - table] = true;
    }
    while (parsed.setting_places.count < parsed.settings.count) {
        PUSH(parsed.setting_places, NULL);
    }
    return parsed;
}
