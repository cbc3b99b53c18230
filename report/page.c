#include "report/page.h"

#include "common/files.h"
#include "common/json.h"
#include "report/html.h"
#include "report/words.h"

#include <stdlib.h>

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n<style>\n"
    "body { font: 15px/1.45 system-ui, sans-serif; max-width: 1200px; margin: 2em auto; "
    "padding: 0 1em; color: #1a1a1a; background: white; }\n"
    "h2 { margin: 2em 0 0; } img { width: 100%; } .quiet { color: #555; margin-top: .2em; }\n"
    ".warning { background: #FFF4D6; border-left: 4px solid #E69F00; padding: .6em 1em; }\n"
    "table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums; }\n"
    "th, td { padding: .25em .8em; text-align: right; border-bottom: 1px solid #ddd; }\n"
    ".text { text-align: left; }\n"
    "</style>\n";

static void write_row(FILE *out, const json_t *row) {
    fputs("<tr>", out);
    html_element(out, "td class=text", row_text(row, "variant"));
    html_element(out, "td class=text", row_text(row, "status"));
    for (const shown_column *c = shown_columns; c->column; c++) {
        html_element(out, "td", cell_text(row, c->column).text);
    }
    char *remarks = row_remarks(row);
    html_element(out, "td class=text", remarks ? remarks : row_text(row, "reason"));
    free(remarks);
    fputs("</tr>\n", out);
}

static void write_case(FILE *out, const results *run, const result_case *which,
                       const char *timeline) {
    char *title = case_title(run, which);
    html_element(out, "h2", title);
    free(title);
    html_element(out, "p class=quiet", which->params);
    fputs("<table>\n<tr><th class=text>variant</th><th class=text>status</th>", out);
    for (const shown_column *c = shown_columns; c->column; c++) {
        html_element(out, "th", c->heading);
    }
    fputs("<th class=text>notes</th></tr>\n", out);
    for (size_t i = 0; i < which->rows.count; i++) {
        write_row(out, which->rows.at[i]);
    }
    fputs("</table>\n", out);
    if (timeline) {
        html_figure(out, timeline, "The variants' timelines, on one time axis");
    }
}

void page_write(const results *run, char *const *timelines, const char *folder) {
    output_file file = output_open(folder, "index.html");
    FILE *out = file.stream;
    char *title = format("faultline: %s", run->device);
    fputs(HEAD, out);
    html_element(out, "title", title);
    html_element(out, "h1", title);
    char *facts =
        format("Started %s, at commit %s, with seed %.0f.", json_member_text(run->run, "started"),
               json_member_text(run->run, "commit"), json_member_number(run->run, "seed"));
    html_element(out, "p class=quiet", facts);
    if (run->emulated) {
        html_element(out, "p class=warning", EMULATED_WARNING);
    }
    for (size_t i = 0; i < run->cases.count; i++) {
        write_case(out, run, &run->cases.at[i], timelines[i]);
    }
    fputs("</html>\n", out);
    output_close(&file);
    free(facts);
    free(title);
}
