#include "report/html.h"

#include "common/files.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void html_text(FILE *out, const char *text) {
    for (; *text; text++) {
        if (strchr("&<>\"'", *text)) {
            fprintf(out, "&#%d;", *text);
        } else {
            fputc(*text, out);
        }
    }
}

void html_element(FILE *out, const char *opening, const char *text) {
    fprintf(out, "<%s>", opening);
    html_text(out, text);
    fprintf(out, "</%.*s>\n", (int)strcspn(opening, " "), opening);
}

void html_link(FILE *out, const char *path, const char *suffix, const char *text) {
    fputs("<a href=\"./", out);
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        fprintf(out, isalnum(*at) || strchr("/._-", *at) ? "%c" : "%%%02X", *at);
    }
    fprintf(out, "%s\">", suffix);
    html_text(out, text);
    fputs("</a>", out);
}

/* As a data URL, not inline: gnuplot gives every figure the same element ids. */
void html_figure(FILE *out, const char *svg_path, const char *description) {
    char *svg = read_text_file(svg_path);
    fputs("<img alt=\"", out);
    html_text(out, description);
    fputs("\" src=\"data:image/svg+xml;charset=utf-8,", out);
    for (const unsigned char *at = (const unsigned char *)svg; *at; at++) {
        if (*at == '\n' || *at == '\t') {
            fputc(' ', out);
        } else if (*at < ' ' || *at > '~' || strchr("%#&\"<>", *at)) {
            fprintf(out, "%%%02X", *at);
        } else {
            fputc(*at, out);
        }
    }
    fputs("\">\n", out);
    free(svg);
}
