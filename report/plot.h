/* One gnuplot figure: NAME.gp and NAME.dat, from which gnuplot draws NAME.svg. */
#ifndef FAULTLINE_PLOT_H
#define FAULTLINE_PLOT_H

#include "common/files.h"

typedef struct {
    const char *folder, *name;
    output_file script, data;
    int width, height, legend_x, legend_row;
} plot;

/* `name` is ours, never a user's. The size is in pixels. */
plot plot_begin(const char *folder, const char *name, int width, int height);

/* Writes `text` to the script as a string in which nothing is substituted or run. */
void plot_quote(const plot *p, const char *text);

/* `placement` is the rest of a "set label" command. */
void plot_label(const plot *p, const char *text, const char *placement, ...) PRINTF_LIKE(3, 4);

/* Takes the top 55 pixels. */
void plot_title(const plot *p, const char *title, const char *subtitle);

void plot_margins(const plot *p, int left, int right, int top, int bottom);

/* The legend has room for two rows, in the bottom 45 pixels. */
void plot_legend_add(plot *p, const char *label, const char *colour);

/* Draws it. Returns the SVG's path; or NULL, having said why. */
char *plot_end(plot *p);

#endif
