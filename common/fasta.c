#include "common/fasta.h"

#include "common/files.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_LETTERS = 60 };

/* Cuts the next line from `*rest`, which becomes NULL after the last. */
static char *next_line(char **rest) {
    char *line = *rest;
    char *end = line + strcspn(line, "\r\n");
    *rest = *end ? end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1) : NULL;
    *end = '\0';
    return trimmed(line);
}

static void add_residues(fasta_record *record, const char *line, const char *alphabet,
                         const char *path, size_t number) {
    for (; *line; line++) {
        int letter = (unsigned char)*line;
        const char *found = strchr(alphabet, toupper(letter));
        if (found) {
            record->residues[record->length++] = (uint8_t)(found - alphabet);
        } else if (isgraph(letter)) {
            refuse("%s:%zu: '%c' is not one of the residues %s", path, number, letter, alphabet);
        } else if (!isspace(letter)) {
            refuse("%s:%zu: byte 0x%02X is not one of the residues %s", path, number,
                   (unsigned)letter, alphabet);
        }
    }
}

fasta_record fasta_read(const char *path, const char *alphabet) {
    char *text = read_text_file(path);
    fasta_record record = {.residues = allocate(strlen(text) + 1, 1)};
    size_t header = 1;
    char *rest = text;
    for (size_t number = 1; rest; number++) {
        char *line = next_line(&rest);
        if (*line == '\0' || *line == ';') {
            continue;
        }
        if (*line == '>' && record.name) {
            refuse("%s:%zu: a second sequence starts here; give each a file of its own", path,
                   number);
        } else if (*line == '>') {
            record.name = format("%s", trimmed(line + 1));
            header = number;
        } else if (record.name) {
            add_residues(&record, line, alphabet, path, number);
        } else {
            refuse("%s:%zu: a FASTA file starts with a line such as '>name'", path, number);
        }
    }
    if (record.length == 0) {
        refuse("%s:%zu: there are no residues", path, header);
    }
    free(text);
    return record;
}

void fasta_write(FILE *file, const char *name, const char *letters) {
    fprintf(file, ">%s\n", name);
    for (size_t at = 0, length = strlen(letters); at < length; at += LINE_LETTERS) {
        fprintf(file, "%.*s\n", LINE_LETTERS, letters + at);
    }
}
