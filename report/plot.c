#include "report/plot.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_FOUND = 127 };

plot plot_begin(const char *folder, const char *name, int width, int height) {
    make_folders(folder);
    char *script_name = format("%s.gp", name);
    char *data_name = format("%s.dat", name);
    plot p = {.folder = folder,
              .name = name,
              .script = output_open(folder, script_name),
              .data = output_open(folder, data_name),
              .width = width,
              .height = height};
    fprintf(p.script.stream,
            "# Run in this folder: gnuplot %s\n"
            "set encoding utf8\n"
            "set terminal svg size %d,%d dynamic noenhanced font 'sans-serif,11' "
            "background 'white'\n"
            "set output '%s.svg'\n"
            "unset key\n"
            "data = '%s'\n",
            script_name, width, height, name, data_name);
    free(script_name);
    free(data_name);
    return p;
}

/* gnuplot looks for backquotes and macros before it parses strings, and its idea of where a string
 * ends differs between the two passes. Octal escapes leave nothing for either to misread. */
void plot_quote(const plot *p, const char *text) {
    fputc('"', p->script.stream);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ' || *at == 0x7F) {
            fputc(' ', p->script.stream);
        } else if (strchr("\"'\\`@#$", *at)) {
            fprintf(p->script.stream, "\\%03o", *at);
        } else {
            fputc(*at, p->script.stream);
        }
    }
    fputc('"', p->script.stream);
}

/* FAULTLINE_GNUPLOT if it is set; otherwise the PATH's, and then the one that set-up installed. */
static _Noreturn void become_gnuplot(const char *folder, const char *script) {
    const char *chosen = getenv("FAULTLINE_GNUPLOT");
    if (chosen && strchr(chosen, '/') && *chosen != '/') {
        chosen = format("%s/%s", get_current_dir_name(), chosen);
    }
    char *installed = beside_program("../.deps/gnuplot/bin/gnuplot");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (chdir(folder) == 0) {
        execlp(chosen ? chosen : "gnuplot", "gnuplot", "--default-settings", script, (char *)NULL);
        if (!chosen) {
            execl(installed, "gnuplot", "--default-settings", script, (char *)NULL);
        }
    }
    _exit(NOT_FOUND);
}

static int run_gnuplot(const plot *p) {
    char *script = format("%s.gp", p->name);
    pid_t child = fork();
    if (child == 0) {
        become_gnuplot(p->folder, script);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        fail("cannot run gnuplot: %s", strerror(errno));
    }
    free(script);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

char *plot_end(plot *p) {
    static bool absent;
    fputs("unset output\n", p->script.stream);
    output_close(&p->data);
    output_close(&p->script);
    int status = absent ? NOT_FOUND : run_gnuplot(p);
    char *path = format("%s/%s.svg", p->folder, p->name);
    if (status == 0) {
        return path;
    }
    if (status != NOT_FOUND) {
        say("gnuplot could not draw %s", path);
        unlink(path);
    } else if (!absent) {
        say("gnuplot was not found, so no figure is drawn; 'faultline report DIR' draws them "
            "later, "
            "on any machine that has it");
        absent = true;
    }
    free(path);
    return NULL;
}

void plot_label(const plot *p, const char *text, const char *placement, ...) {
    fputs("set label ", p->script.stream);
    plot_quote(p, text);
    va_list values;
    va_start(values, placement);
    fputc(' ', p->script.stream);
    vfprintf(p->script.stream, placement, values);
    fputc('\n', p->script.stream);
    va_end(values);
}

void plot_title(const plot *p, const char *title, const char *subtitle) {
    plot_label(p, title, "at screen 0.5, %g center font 'sans-serif Bold,14'",
               1 - 20.0 / p->height);
    plot_label(p, subtitle, "at screen 0.5, %g center textcolor '#444444'", 1 - 42.0 / p->height);
}

void plot_margins(const plot *p, int left, int right, int top, int bottom) {
    fprintf(p->script.stream,
            "set lmargin at screen %g\nset rmargin at screen %g\n"
            "set tmargin at screen %g\nset bmargin at screen %g\n",
            (double)left / p->width, 1 - (double)right / p->width, 1 - (double)top / p->height,
            (double)bottom / p->height);
}

/* Placed by hand: gnuplot's own key wraps differently on every terminal, and over the axis. */
void plot_legend_add(plot *p, const char *label, const char *colour) {
    enum { MARGIN = 110, SWATCH = 18, ROW = 20, CHARACTER = 7, GAP = 22 };
    int width = SWATCH + 6 + (int)strlen(label) * CHARACTER + GAP;
    if (MARGIN + p->legend_x + width > p->width) {
        p->legend_x = 0;
        p->legend_row++;
    }
    double x = MARGIN + p->legend_x;
    double y = 34 - ROW * p->legend_row;
    fprintf(p->script.stream,
            "set object rectangle from screen %g, %g to screen %g, %g front noclip "
            "fillcolor '%s' fillstyle solid noborder\n",
            x / p->width, (y - 5) / p->height, (x + SWATCH) / p->width, (y + 5) / p->height,
            colour);
    plot_label(p, label, "at screen %g, %g left", (x + SWATCH + 6) / p->width, y / p->height);
    p->legend_x += width;
}
