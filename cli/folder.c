#include "cli/folder.h"

#include "common/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The descriptor stays open for the life of the process. Some network file systems cannot lock,
 * which is no reason not to run. */
static void lock(const char *path) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        refuse("cannot use %s for results: %s", path, strerror(errno));
    }
    if (flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        refuse("%s is in use by another run", path);
    }
}

static bool is_draft(const char *name) {
    return fnmatch("*.[0-9]*.part", name, 0) == 0;
}

static char *claim_given(const char *path) {
    make_folders(path);
    lock(path);
    DIR *folder = opendir(path);
    if (!folder) {
        refuse("cannot use %s for results: %s", path, strerror(errno));
    }
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            !is_draft(entry->d_name)) {
            refuse("%s is not empty, and results are never overwritten; choose another --out, or "
                   "give 'run' --resume to finish that run",
                   path);
        }
    }
    closedir(folder);
    return format("%s", path);
}

static void point_latest_at(const char *name) {
    char *draft = format("results/.latest.%d", (int)getpid());
    if (symlink(name, draft) != 0 || rename(draft, LATEST_RUN) != 0) {
        say("cannot point results/latest at this run: %s", strerror(errno));
        unlink(draft);
    }
    free(draft);
}

static char *claim_new(void) {
    time_t now = time(NULL);
    struct tm moment;
    char time_text[32];
    strftime(time_text, sizeof time_text, "%Y%m%d-%H%M%S", gmtime_r(&now, &moment));
    make_folders("results");
    for (int attempt = 1;; attempt++) {
        char *path = attempt == 1 ? format("results/%s", time_text)
                                  : format("results/%s-%d", time_text, attempt);
        if (mkdir(path, 0777) == 0) {
            lock(path);
            point_latest_at(path + strlen("results/"));
            return path;
        }
        if (errno != EEXIST) {
            refuse("cannot create the folder %s: %s", path, strerror(errno));
        }
        free(path);
    }
}

char *folder_create(const char *out) {
    return out ? claim_given(out) : claim_new();
}

static int remove_draft(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts;
    if (kind == FTW_F && is_draft(path + place->base)) {
        unlink(path);
    }
    return 0;
}

void folder_reopen(const char *path) {
    lock(path);
    nftw(path, remove_draft, 8, FTW_PHYS);
}
