/* Writing HTML in which text stays text. */
#ifndef FAULTLINE_HTML_H
#define FAULTLINE_HTML_H

#include "common/base.h"

void html_text(FILE *out, const char *text);

/* <tag attributes>text</tag>, where `opening` is "tag attributes". */
void html_element(FILE *out, const char *opening, const char *text);

/* A link to a file of the report: `path` and then `suffix`. */
void html_link(FILE *out, const char *path, const char *suffix, const char *text);

/* Embeds an SVG file as an image, so that the page needs no other file. */
void html_figure(FILE *out, const char *svg_path, const char *description);

#endif
