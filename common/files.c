#include "common/files.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *read_text_file(const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0) {
        refuse("%s: %s", path, strerror(errno));
    }
    if (!S_ISREG(facts.st_mode)) {
        refuse("%s: not a regular file", path);
    }
    FILE *file = fopen(path, "rbe");
    if (!file) {
        refuse("%s: %s", path, strerror(errno));
    }
    char *text = allocate((size_t)facts.st_size + 1, 1);
    size_t length = fread(text, 1, (size_t)facts.st_size, file);
    if (ferror(file)) {
        refuse("%s: %s", path, strerror(errno));
    }
    fclose(file);
    if (strlen(text) != length) {
        refuse("%s: byte %zu is a NUL, so the file is binary or UTF-16; save it as UTF-8 text",
               path, strlen(text) + 1);
    }
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0) {
        memmove(text, text + 3, length - 2);
    }
    return text;
}

output_file output_open(const char *folder, const char *name) {
    output_file file = {.path = format("%s/%s", folder, name)};
    file.draft = format("%s.%d.part", file.path, (int)getpid());
    file.stream = fopen(file.draft, "we");
    if (!file.stream) {
        fail("cannot write %s: %s", file.path, strerror(errno));
    }
    return file;
}

void output_close(output_file *file) {
    /* On the disk before it takes the name, so that a power cut cannot leave it half written. */
    bool written = fflush(file->stream) == 0 && !ferror(file->stream) &&
                   (!file->durable || fdatasync(fileno(file->stream)) == 0);
    if (fclose(file->stream) != 0 || !written || rename(file->draft, file->path) != 0) {
        int cause = errno;
        unlink(file->draft);
        fail("cannot write %s: %s", file->path, strerror(cause));
    }
    free(file->path);
    free(file->draft);
    *file = (output_file){0};
}

void make_folders(const char *path) {
    char *prefix = format("%s/", path);
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(prefix, 0777) != 0 && errno != EEXIST) {
            refuse("cannot create the folder %s: %s", prefix, strerror(errno));
        }
        *slash = '/';
    }
    free(prefix);
}

char *beside_program(const char *relative) {
    char *program = realpath("/proc/self/exe", NULL);
    if (!program) {
        fail("cannot find this program's folder: %s", strerror(errno));
    }
    char *path = format("%s/%s", dirname(program), relative);
    free(program);
    return path;
}
