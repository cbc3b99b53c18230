#include "cli/folder.h"

#include "cli/version.h"
#include "common/files.h"
#include "common/json.h"
#include "common/variant.h"
#include "report/results.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static char *claim_given(const char *path) {
    make_folders(path);
    DIR *folder = opendir(path);
    if (!folder) {
        refuse("cannot use %s for results: %s", path, strerror(errno));
    }
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            refuse("%s is not empty, and results are never overwritten; choose another --out",
                   path);
        }
    }
    closedir(folder);
    return format("%s", path);
}

static void point_latest_at(const char *name) {
    char *draft = format("results/.latest.%d", (int)getpid());
    if (symlink(name, draft) != 0 || rename(draft, "results/latest") != 0) {
        say("cannot point results/latest at this run: %s", strerror(errno));
        unlink(draft);
    }
    free(draft);
}

static char *claim_new(const struct tm *started) {
    char time_text[32];
    strftime(time_text, sizeof time_text, "%Y%m%d-%H%M%S", started);
    make_folders("results");
    for (int attempt = 1;; attempt++) {
        char *path = attempt == 1 ? format("results/%s", time_text)
                                  : format("results/%s-%d", time_text, attempt);
        if (mkdir(path, 0777) == 0) {
            point_latest_at(path + strlen("results/"));
            return path;
        }
        if (errno != EEXIST) {
            refuse("cannot create the folder %s: %s", path, strerror(errno));
        }
        free(path);
    }
}

/* The first line of a kernel file that starts with `key`, from its colon on; or null. */
static json_t *kernel_fact(const char *path, const char *key) {
    FILE *file = fopen(path, "re");
    json_t *fact = NULL;
    char line[512];
    while (file && !fact && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        const char *colon = strstr(line, ": ");
        if (colon && strncmp(line, key, strlen(key)) == 0) {
            fact = json_from_text(colon + 2);
        }
    }
    if (file) {
        fclose(file);
    }
    return fact ? fact : json_null();
}

static json_t *describe_host(void) {
    struct utsname system;
    uname(&system);
    return json_pack("{so sI sI so so so}", "cpu", kernel_fact("/proc/cpuinfo", "model name"),
                     "cores", (json_int_t)sysconf(_SC_NPROCESSORS_ONLN), "memory_bytes",
                     (json_int_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), "architecture",
                     json_from_text(system.machine), "kernel", json_from_text(system.release),
                     "nvidia_module", kernel_fact("/proc/driver/nvidia/version", "NVRM version"));
}

char *folder_create(const options *given, const target *device) {
    time_t now = time(NULL);
    struct tm started;
    gmtime_r(&now, &started);
    char *path = given->out ? claim_given(given->out) : claim_new(&started);

    char time_text[32];
    strftime(time_text, sizeof time_text, "%Y-%m-%dT%H:%M:%SZ", &started);
    json_t *words = json_array();
    for (size_t i = 0; i < given->words.count; i++) {
        json_array_append_new(words, json_from_text(given->words.at[i]));
    }
    json_t *run =
        json_pack("{si so ss ss sI sb sb sO so}", "format_version", RESULTS_FORMAT, "command",
                  words, "commit", faultline_commit, "started", time_text, "seed",
                  (json_int_t)given->seed, "traced", !given->no_trace, "managed_switched_off",
                  managed_switched_off(), "device", device->facts, "host", describe_host());
    output_file file = output_open(path, "run.json");
    json_dumpf(run, file.stream, JSON_INDENT(2));
    fputc('\n', file.stream);
    output_close(&file);
    json_decref(run);
    return path;
}
