/* A job's parameters: checking what the user typed, and handing the values to the workload. */
#include "common/job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static size_t param_count(const fl_workload *workload) {
    size_t count = 0;
    while (workload->params && workload->params[count].name) {
        count++;
    }
    return count;
}

/* The fewest digits that read back as the same number. */
static char *shortest(double value) {
    for (int digits = 6;; digits++) {
        char *text = format("%.*g", digits, value);
        if (strtod(text, NULL) == value) {
            return text;
        }
        free(text);
    }
}

static char *matching_choice(const char *choices, const char *text) {
    for (const char *at = choices; *at; at += *at == '|') {
        size_t length = strcspn(at, "|");
        if (length == strlen(text) && strncasecmp(at, text, length) == 0) {
            return format("%.*s", (int)length, at);
        }
        at += length;
    }
    return NULL;
}

static param_value parse(const char *workload, const fl_param *param, const char *text) {
    param_value value = {.text = text};
    if (param->type == FL_COUNT) {
        if (!parse_count(text, &value.count) || (double)value.count < param->least ||
            (double)value.count > param->most) {
            refuse("%s: %s is '%s'; it must be a whole number from %.0f to %.0f", workload,
                   param->name, text, param->least, param->most);
        }
        if (param->multiple_of && value.count % param->multiple_of != 0) {
            refuse("%s: %s is '%s'; it must be a multiple of %" PRIu64, workload, param->name, text,
                   param->multiple_of);
        }
        value.text = format("%" PRIu64, value.count);
    } else if (param->type == FL_REAL) {
        if (!parse_real(text, &value.real) || value.real < param->least ||
            value.real > param->most) {
            refuse("%s: %s is '%s'; it must be a number from %g to %g", workload, param->name, text,
                   param->least, param->most);
        }
        value.text = shortest(value.real);
    } else if (param->type == FL_CHOICE && !(value.text = matching_choice(param->choices, text))) {
        refuse("%s: %s is '%s'; it must be one of %s", workload, param->name, text, param->choices);
    }
    return value;
}

static size_t index_of_setting(const fl_workload *workload, const char *setting) {
    size_t length = strcspn(setting, "=");
    for (size_t i = 0; i < param_count(workload); i++) {
        const char *name = workload->params[i].name;
        if (setting[length] && strlen(name) == length && strncasecmp(name, setting, length) == 0) {
            return i;
        }
    }
    refuse("%s has no parameter '%.*s'", workload->name, (int)length, setting);
}

void params_resolve(fl_job *job, string_list settings) {
    const fl_workload *workload = job->workload;
    job->values = allocate(param_count(workload), sizeof *job->values);
    for (size_t i = 0; i < settings.count; i++) {
        size_t index = index_of_setting(workload, settings.at[i]);
        job->values[index].text = strchr(settings.at[i], '=') + 1;
    }
    for (size_t i = 0; i < param_count(workload); i++) {
        const fl_param *param = &workload->params[i];
        const char *text = job->values[i].text;
        bool applies = !param->generated_only || job->input_files.count == 0;
        if (text && !applies) {
            refuse("%s: %s shapes the generated data, so it cannot be set together with --input",
                   workload->name, param->name);
        }
        text = text ? text : param->initial;
        if (text && applies) {
            job->values[i] = parse(workload->name, param, text);
        }
    }
}

static void describe_one(char **params, const char *name, const char *value) {
    char *pair = format("%s=%s", name, value);
    append(params, ";", pair);
    free(pair);
}

char *params_describe(const fl_job *job) {
    char *params = NULL;
    for (size_t i = 0; i < job->input_files.count; i++) {
        describe_one(&params, "input", job->input_files.at[i]);
    }
    for (size_t i = 0; i < param_count(job->workload); i++) {
        if (job->values[i].text) {
            describe_one(&params, job->workload->params[i].name, job->values[i].text);
        }
    }
    return params ? params : format("%s", "");
}

static const param_value *value_of(const fl_job *job, const char *name, unsigned type) {
    for (size_t i = 0; i < param_count(job->workload); i++) {
        const fl_param *param = &job->workload->params[i];
        if (strcmp(param->name, name) == 0 && param->type == type &&
            (job->values[i].text || type == FL_FILE)) {
            return &job->values[i];
        }
    }
    fail("%s asks for '%s', which is not a parameter of that type here", job->workload->name, name);
}

uint64_t fl_count(const fl_job *job, const char *param) {
    return value_of(job, param, FL_COUNT)->count;
}

uint64_t fl_count_or(const fl_job *job, const char *param, uint64_t if_unset) {
    for (size_t i = 0; i < param_count(job->workload); i++) {
        if (job->values[i].text && strcmp(job->workload->params[i].name, param) == 0) {
            return fl_count(job, param);
        }
    }
    return if_unset;
}

double fl_real(const fl_job *job, const char *param) {
    return value_of(job, param, FL_REAL)->real;
}

bool fl_chose(const fl_job *job, const char *param, const char *choice) {
    return strcmp(value_of(job, param, FL_CHOICE)->text, choice) == 0;
}

const char *fl_file(const fl_job *job, const char *param) {
    return value_of(job, param, FL_FILE)->text;
}
