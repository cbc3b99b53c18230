#include "report/page.h"

#include "common/json.h"
#include "report/about.h"
#include "report/advice.h"
#include "report/html.h"
#include "report/predictions.h"
#include "report/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n<style>\n"
    "body { font: 15px/1.45 system-ui, sans-serif; max-width: 1200px; margin: 2em auto; "
    "padding: 0 1em; color: #1a1a1a; background: white; overflow-wrap: anywhere; }\n"
    "h1 { margin-bottom: 0; } h2 { margin: 2em 0 0; } img { width: 100%; }\n"
    "figure { margin: 1.5em 0; } figcaption, .quiet { color: #555; margin-top: .2em; }\n"
    ".warning { background: #FFF4D6; border-left: 4px solid #E69F00; padding: .6em 1em; }\n"
    "table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums; "
    "display: block; overflow-x: auto; font-size: 14px; }\n"
    "th, td { padding: .25em .6em; text-align: right; border-bottom: 1px solid #ddd; "
    "white-space: nowrap; vertical-align: top; }\n"
    ".text, .prose { text-align: left; } .prose { white-space: normal; min-width: 16em; }\n"
    ".brief { text-align: left; white-space: normal; min-width: 12em; }\n"
    ".strong { font-weight: 600; } summary { cursor: pointer; }\n"
    "</style>\n";

static bool is_ranked(const results *run) {
    return !run->emulated && !run->traced_program;
}

static void write_gallery(FILE *out, const gallery *shown) {
    for (size_t i = 0; i < shown->figures.count; i++) {
        const drawn_figure *drawn = &shown->figures.at[i];
        char *svg = format("%s/%s.svg", shown->folder, drawn->path);
        fputs("<figure>", out);
        html_figure(out, svg, drawn->caption);
        free(svg);
        fputs("<figcaption>", out);
        html_text(out, drawn->caption);
        static const char *const forms[][2] = {{".svg", "SVG"}, {".png", "PNG"}, {".pdf", "PDF"}};
        for (size_t form = 0; form < (drawn->has_print_forms ? COUNT_OF(forms) : 1); form++) {
            fputc(' ', out);
            html_link(out, drawn->path, forms[form][0], forms[form][1]);
        }
        fputs("</figcaption></figure>\n", out);
    }
}

static cell speed_up_text(const page *p, const result_case *which, const result_row *row) {
    const speed_up *found = ranking_speed_up(p->ranked, which, row_text(row, "variant"));
    return found ? ratio_text(found->over_baseline) : (cell){"-"};
}

static void write_verdict(FILE *out, const page *p, size_t index) {
    const result_case *which = &p->run->cases.at[index];
    const case_verdict *verdict = &p->ranked->verdicts[index];
    char *label = case_label(p->run, which);
    fprintf(out, "<tr><td class=text><a href=\"#case%zu\">", index + 1);
    html_text(out, label);
    fputs("</a></td>", out);
    free(label);
    if (!verdict->winner) {
        fputs("<td class=text colspan=6>fewer than two variants were measured</td></tr>\n", out);
        return;
    }
    char *lead = format("%s over %s", ratio_text(verdict->lead).text,
                        row_text(verdict->runner_up, "variant"));
    html_element(out, "td class=\"text strong\"", row_text(verdict->winner, "variant"));
    html_element(out, "td", cell_text(verdict->winner->cells, "total_ms").text);
    html_element(out, "td class=text", lead);
    html_element(out, "td class=text", verdict->certainty);
    html_element(out, "td class=prose", verdict->why ? verdict->why : "");
    fputs("</tr>\n", out);
    free(lead);
}

static void write_overview(FILE *out, const page *p) {
    size_t spoilt = 0;
    for (size_t i = 0; i < p->run->rows.count; i++) {
        const result_row *row = &p->run->rows.at[i];
        spoilt += !row_is_ok(row) && strcmp(row_text(row, "status"), "skipped") != 0;
    }
    size_t planned = json_array_size(json_object_get(p->run->run, "cases")) *
                     json_array_size(json_object_get(p->run->run, "variants"));
    if (spoilt > 0) {
        fprintf(out, "<p class=warning>%zu of %zu rows were wrong, failed or timed out.</p>\n",
                spoilt, p->run->rows.count);
    }
    if (p->run->traces_removed > 0) {
        fprintf(out,
                "<p class=quiet>%zu rows' traces are not in this folder, so they have no timeline "
                "and no findings.</p>\n",
                p->run->traces_removed);
    }
    if (planned > p->run->rows.count) {
        fprintf(out, "<p class=warning>The run is unfinished: it has %zu of its %zu rows.</p>\n",
                p->run->rows.count, planned);
    }
    if (p->run->emulated) {
        fprintf(out, "<p class=warning>%s%s</p>\n", EMULATED_WARNING,
                p->run->traced_program ? "" : " No variant is ranked.");
    }
    if (!is_ranked(p->run)) {
        return;
    }
    fputs("<table>\n<tr><th class=text>case</th><th class=text>fastest</th><th>total ms</th>"
          "<th class=text>lead (95% interval)</th><th class=text>how sure</th><th "
          "class=text>why</th></tr>\n",
          out);
    for (size_t i = 0; i < p->run->cases.count; i++) {
        write_verdict(out, p, i);
    }
    fputs("</table>\n", out);
}

static void write_row(FILE *out, const page *p, const result_case *which, const result_row *row) {
    fputs("<tr>", out);
    html_element(out, "td class=text", row_text(row, "variant"));
    html_element(out, "td class=text", row_text(row, "status"));
    if (!row_is_ok(row)) {
        html_element(out, "td class=prose colspan=14", row_text(row, "reason"));
        fputs("</tr>\n", out);
        return;
    }
    html_element(out, "td", cell_text(row->cells, "total_ms").text);
    html_element(out, "td", precision_text(row).text);
    html_element(out, "td", row_text(row, "reps"));
    for (const shown_column *c = shown_columns(which); c->column; c++) {
        html_element(out, "td", cell_text(row->cells, c->column).text);
    }
    if (is_ranked(p->run)) {
        html_element(out, "td", speed_up_text(p, which, row).text);
    }
    fputs("</tr>\n", out);
}

static void write_notes(FILE *out, const page *p, const result_row *row) {
    char *remarks = row_remarks(row);
    fputs("<li>", out);
    html_element(out, "span class=strong", row_text(row, "variant"));
    if (p->beside_traces && *row_text(row, "trace")) {
        html_link(out, row_text(row, "trace"), "", "trace for Perfetto");
        fputs(". ", out);
    }
    if (!isnan(row_number(row, "ceiling_share"))) {
        fprintf(out, "The work runs at %.0f%% of its ceiling, which is ",
                100 * row_number(row, "ceiling_share"));
        html_text(out, row_text(row, "ceiling"));
        fputs(". ", out);
    }
    if (!isnan(row_number(row, "kernel_share"))) {
        fprintf(out, "Kernels reach %.0f%% of the memory or fp32 ceiling. ",
                100 * row_number(row, "kernel_share"));
    }
    if (!isnan(row_number(row, "sm_clock_mhz"))) {
        fprintf(out, "SM clock %.0f MHz. ", row_number(row, "sm_clock_mhz"));
    }
    if (remarks) {
        fputs("Note: ", out);
        html_text(out, remarks);
    }
    fputs("</li>\n", out);
    free(remarks);
}

static void write_details(FILE *out, const result_case *which) {
    static const char *const columns[] = {"bytes",          "h2d_bytes",  "d2h_bytes",
                                          "repeated_bytes", "gpu_faults", "cpu_faults"};
    fputs("<details><summary>Each buffer's traffic, and the answers</summary>\n<table>\n<tr><th "
          "class=text>variant</th>"
          "<th class=text>buffer</th><th>size</th><th>to device</th><th>to host</th><th>moved "
          "again</th>"
          "<th>GPU faults</th><th>CPU faults</th></tr>\n",
          out);
    const json_t *answers = NULL;
    for (size_t r = 0; r < which->rows.count; r++) {
        const result_row *row = which->rows.at[r];
        answers = !answers && row_is_ok(row) ? row->answers : answers;
        for (size_t i = 0; i < json_array_size(row->buffers); i++) {
            const json_t *buffer = json_array_get(row->buffers, i);
            fputs("<tr>", out);
            html_element(out, "td class=text", i == 0 ? row_text(row, "variant") : "");
            html_element(out, "td class=text", json_member_text(buffer, "buffer"));
            for (size_t column = 0; column < COUNT_OF(columns); column++) {
                html_element(out, "td", cell_text(buffer, columns[column]).text);
            }
            fputs("</tr>\n", out);
        }
    }
    fputs("</table>\n<table>\n", out);
    for (size_t i = 0; i < json_array_size(answers); i++) {
        fputs("<tr>", out);
        html_element(out, "td class=text", json_member_text(json_array_get(answers, i), "name"));
        html_element(out, "td", answer_text(json_array_get(answers, i)).text);
        fputs("</tr>\n", out);
    }
    fputs("</table>\n</details>\n", out);
}

static void write_case(FILE *out, const page *p, size_t index) {
    const result_case *which = &p->run->cases.at[index];
    char *label = case_label(p->run, which);
    char *heading = format("h2 id=case%zu", index + 1);
    html_element(out, heading, label);
    free(heading);
    free(label);
    html_element(out, "p class=quiet", which->params);
    fprintf(out,
            "<table>\n<tr><th class=text>variant</th><th class=text>status</th><th>%stotal ms</th>"
            "<th>&plusmn;</th><th>reps</th>",
            p->run->emulated ? "emulated " : "");
    for (const shown_column *c = shown_columns(which); c->column; c++) {
        html_element(out, "th", c->heading);
    }
    fputs(!is_ranked(p->run) ? "</tr>\n" : "<th>over " BASELINE "</th></tr>\n", out);
    for (size_t i = 0; i < which->rows.count; i++) {
        write_row(out, p, which, which->rows.at[i]);
    }
    fputs("</table>\n<ul class=quiet>\n", out);
    for (size_t i = 0; i < which->rows.count; i++) {
        if (row_is_ok(which->rows.at[i])) {
            write_notes(out, p, which->rows.at[i]);
        }
    }
    fputs("</ul>\n", out);
    advice_write_html(out, p->run, which, &p->findings[index]);
    predictions_write_html(out, p->run, which);
    write_gallery(out, &p->by_case[index]);
    write_details(out, which);
}

void page_write(const page *contents, const char *folder) {
    const results *run = contents->run;
    output_file file = output_open(folder, "index.html");
    FILE *out = file.stream;
    fputs(HEAD, out);
    about_write_heading(out, run);
    write_overview(out, contents);
    write_gallery(out, &contents->speed_ups);
    write_gallery(out, &contents->curves);
    for (size_t i = 0; i < run->cases.count; i++) {
        write_case(out, contents, i);
    }
    about_write_machine(out, run);
    fputs("</html>\n", out);
    output_close(&file);
}
