/* A lane with few events shows each one. A crowded lane is cut into columns, and a bar's height is
 * the share of its column that was busy; so the figure's size does not grow with the trace's. */
#include "report/timeline.h"

#include "report/plot.h"
#include "report/words.h"

#include <math.h>
#include <stdlib.h>

enum {
    WIDTH = 1200,
    LEFT = 110,
    RIGHT = 25,
    TOP = 55,
    BOTTOM = 110,
    LANE_HEIGHT = 15,
    COLUMNS = 1000,
    CROWDED = 1000,
    HEIGHT_STEPS = 10,
    LEAST_STEPS = 3, /* so that the briefest event still shows */
};
static const double HEADING_LANES = 1.9;
static const double BAR = 0.84; /* of a lane's height */

static const char *const lane_names[LANE_COUNT] = {"host",       "CUDA calls", "to device",
                                                   "kernels",    "to host",    "GPU faults",
                                                   "CPU faults", "thrashing"};

typedef struct {
    double left, right, low, high;
} box;

typedef struct {
    plot p;
    double end; /* of the time axis */
    size_t lanes;
    LIST(box) boxes[MEANING_COUNT];
    bool any_crowded;
} drawing;

/* The y axis counts lanes, downwards from 0. */
static double variant_top(const drawing *d, size_t index) {
    return -(double)index * ((double)d->lanes + HEADING_LANES);
}

static double lane_middle(const drawing *d, size_t index, size_t in) {
    return variant_top(d, index) - HEADING_LANES - (double)in - 0.5;
}

static void add_each(drawing *d, const span_list *spans, double low) {
    for (const span *s = spans->at; s < spans->at + spans->count; s++) {
        double right = fmax(s->end, s->start + d->end / COLUMNS / 4);
        PUSH(d->boxes[s->means], (box){s->start, right, low, low + BAR});
    }
}

static void cover(double *busy, const span *s, double column_width) {
    double start = fmin(s->start / column_width, COLUMNS - 1e-6);
    double end = fmax(s->end / column_width, start + 1e-9);
    for (size_t column = (size_t)start; column < COLUMNS && (double)column < end; column++) {
        busy[column] += fmin(end, (double)column + 1) - fmax(start, (double)column);
    }
}

static void add_columns(drawing *d, const span_list *spans, double low) {
    double column_width = d->end / COLUMNS;
    double(*busy)[COLUMNS] = allocate(MEANING_COUNT, sizeof *busy);
    for (const span *s = spans->at; s < spans->at + spans->count; s++) {
        cover(busy[s->means], s, column_width);
    }
    double filled[COLUMNS] = {0}; /* in steps */
    for (size_t means = 0; means < MEANING_COUNT; means++) {
        box *last = NULL;
        for (size_t column = 0; column < COLUMNS; column++) {
            if (busy[means][column] == 0) {
                last = NULL;
                continue;
            }
            double steps =
                fmin(fmax(round(busy[means][column] * HEIGHT_STEPS), LEAST_STEPS), HEIGHT_STEPS);
            filled[column] = fmin(filled[column] + steps, HEIGHT_STEPS);
            box next = {(double)column * column_width, (double)(column + 1) * column_width,
                        low + BAR * (filled[column] - steps) / HEIGHT_STEPS,
                        low + BAR * filled[column] / HEIGHT_STEPS};
            if (last && last->low == next.low && last->high == next.high) {
                last->right = next.right;
            } else {
                PUSH(d->boxes[means], next);
                last = &d->boxes[means].at[d->boxes[means].count - 1];
            }
        }
    }
    free(busy);
    d->any_crowded = true;
}

static char *heading(const results *run, const json_t *row) {
    static const struct {
        const char *column, *label;
    } parts[] = {{"h2d_bytes", "to device"},
                 {"d2h_bytes", "to host"},
                 {"gpu_faults", "GPU faults"},
                 {"cpu_faults", "CPU faults"}};
    char *text = format("%s %s ms", run->emulated ? "emulated" : "median total",
                        cell_text(row, "total_ms").text);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        bool known = !isnan(row_number(row, parts[i].column));
        append(&text, ",   ", known ? cell_text(row, parts[i].column).text : parts[i].label);
        append(&text, " ", known ? parts[i].label : "not recorded");
    }
    if (records_lost(row) > 0) {
        append(&text, ",   ", "RECORDS LOST");
    }
    return text;
}

static void add_variant(drawing *d, const results *run, const traced_row *traced, size_t index) {
    FILE *script = d->p.script.stream;
    double y = variant_top(d, index) - HEADING_LANES + 0.65;
    plot_label(&d->p, row_text(traced->row, "variant"),
               "at graph 0, first %g left font 'sans-serif Bold,12'", y);
    char *text = heading(run, traced->row);
    plot_label(&d->p, text, "at graph 1, first %g right textcolor '#444444'", y);
    free(text);
    for (size_t in = 0; in < d->lanes; in++) {
        double middle = lane_middle(d, index, in);
        fprintf(script,
                "set ytics add ('%s' %g)\n"
                "set object rectangle from graph 0, first %g to graph 1, first %g behind "
                "fillcolor '#F3F3F3' fillstyle solid noborder\n",
                lane_names[in], middle, middle - BAR / 2, middle + BAR / 2);
        const span_list *spans = &traced->spans.lanes[in];
        (spans->count > CROWDED ? add_columns : add_each)(d, spans, middle - BAR / 2);
    }
}

static void write_frame(const drawing *d, const results *run, const result_case *which,
                        size_t count) {
    FILE *script = d->p.script.stream;
    char *title = case_title(run, which);
    plot_title(&d->p, title, which->params);
    free(title);
    plot_margins(&d->p, LEFT, RIGHT, TOP, BOTTOM);
    /* The boxes get an outline, without which one that is thinner than a pixel can vanish. */
    fprintf(script,
            "set xrange [0:%.9g]\nset yrange [%g:0]\n"
            "set border 1\nset xtics out nomirror\n"
            "set grid xtics back linecolor '#DDDDDD' linetype 1\n"
            "set style fill solid border\n",
            d->end, variant_top(d, count) - 0.3);
    fprintf(script, "set xlabel '%s since the first allocation (ms)%s'\n",
            run->emulated ? "emulated time" : "time",
            d->any_crowded ? "; in crowded lanes, height is the share of time busy" : "");
}

static void write_boxes(drawing *d) {
    for (size_t means = 0; means < MEANING_COUNT; means++) {
        if (d->boxes[means].count > 0) {
            plot_legend_add(&d->p, meaning_styles[means].label, meaning_styles[means].colour);
        }
    }
    fputs("plot NaN", d->p.script.stream);
    size_t block = 0;
    for (size_t means = 0; means < MEANING_COUNT; means++) {
        if (d->boxes[means].count == 0) {
            continue;
        }
        fprintf(d->p.data.stream, "# %s: start_ms end_ms low high\n", meaning_styles[means].label);
        for (size_t i = 0; i < d->boxes[means].count; i++) {
            const box *b = &d->boxes[means].at[i];
            fprintf(d->p.data.stream, "%.7g %.7g %.3f %.3f\n", b->left, b->right, b->low, b->high);
        }
        fputs("\n\n", d->p.data.stream);
        fprintf(d->p.script.stream,
                ", \\\n    data index %zu using 1:3:1:2:3:4 with boxxyerror linewidth 0.6 "
                "linecolor '%s'",
                block++, meaning_styles[means].colour);
        free(d->boxes[means].at);
    }
    fputc('\n', d->p.script.stream);
}

char *timeline_draw(const results *run, const result_case *which, const traced_row *rows,
                    size_t count, const char *folder) {
    drawing d = {.lanes = LANE_THRASHING, .end = 1e-6};
    for (size_t i = 0; i < count; i++) {
        d.end = fmax(d.end, rows[i].spans.end);
        d.lanes = rows[i].spans.lanes[LANE_THRASHING].count > 0 ? LANE_COUNT : d.lanes;
    }
    double height = TOP + BOTTOM - LANE_HEIGHT * variant_top(&d, count);
    d.p = plot_begin(folder, "timelines", WIDTH, (int)height);
    fputs("set ytics () scale 0 font ',10'\n", d.p.script.stream);
    for (size_t i = 0; i < count; i++) {
        add_variant(&d, run, &rows[i], i);
    }
    write_frame(&d, run, which, count);
    write_boxes(&d);
    return plot_end(&d.p);
}
