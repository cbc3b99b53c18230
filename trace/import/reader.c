#include "trace/import/reader.h"

#include "trace/import/symbols.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { KEPT_TEXTS = 8191 };

struct spool_reader {
    FILE *file;
    symbols *known;
    struct kept_text {
        blob_id id;
        char *text;
    } kept[READING_COUNT][KEPT_TEXTS];
};

spool_reader *reader_open(const char *path) {
    spool_reader *r = allocate(1, sizeof *r);
    r->file = fopen(path, "rbe");
    if (!r->file) {
        fail("cannot read %s: %s", path, strerror(errno));
    }
    char *maps = format("%s" MAPS_SUFFIX, path);
    r->known = symbols_open(maps);
    free(maps);
    return r;
}

void reader_close(spool_reader *r) {
    for (size_t how = 0; how < READING_COUNT; how++) {
        for (size_t i = 0; i < KEPT_TEXTS; i++) {
            free(r->kept[how][i].text);
        }
    }
    symbols_close(r->known);
    fclose(r->file);
    free(r);
}

bool reader_next(spool_reader *r, spool_entry *entry) {
    char skipped[SPOOL_LONGEST_BLOB];
    while (fread(entry, sizeof *entry, 1, r->file) == 1) {
        if (entry->type != ENTRY_BLOB) {
            return entry->kind < EVENT_KIND_COUNT && entry->way <= TO_HOST;
        }
        if (entry->amount > sizeof skipped ||
            fread(skipped, 1, entry->amount, r->file) != entry->amount) {
            return false;
        }
    }
    return false;
}

size_t reader_blob(const spool_reader *r, blob_id id, void *into, size_t room) {
    spool_entry head;
    int file = fileno(r->file);
    if (id < sizeof head ||
        pread(file, &head, sizeof head, (off_t)(id - sizeof head)) != sizeof head) {
        return 0;
    }
    ssize_t bytes = pread(file, into, head.amount < room ? head.amount : room, (off_t)id);
    return bytes > 0 ? (size_t)bytes : 0;
}

static char *read_stack(const spool_reader *r, blob_id id) {
    uint64_t returns[SPOOL_FRAMES];
    size_t count = reader_blob(r, id, returns, sizeof returns) / sizeof *returns;
    json_t *frames = symbols_name_stack(r->known, returns, count);
    char *text = json_dumps(frames, JSON_COMPACT);
    json_decref(frames);
    return text;
}

static char *read_text(const spool_reader *r, blob_id id, reading how) {
    char text[SPOOL_LONGEST_BLOB + 1];
    text[reader_blob(r, id, text, SPOOL_LONGEST_BLOB)] = '\0';
    return how == AS_KERNEL ? demangled(text) : format("%s", text);
}

const char *reader_text(spool_reader *r, blob_id id, reading how) {
    if (!id) {
        return NULL;
    }
    struct kept_text *kept = &r->kept[how][id % KEPT_TEXTS];
    if (kept->id != id) {
        free(kept->text);
        kept->id = id;
        kept->text = how == AS_STACK ? read_stack(r, id) : read_text(r, id, how);
    }
    return kept->text;
}
