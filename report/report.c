#include "report/report.h"

#include "common/files.h"
#include "report/page.h"
#include "report/terminal.h"
#include "report/timeline.h"

#include <libgen.h>
#include <stdlib.h>

/* Returns false if there was something to draw and it was not drawn. */
static bool draw_case(const results *run, const result_case *which, const char *out, char **svg) {
    LIST(traced_row) traced = {0};
    for (size_t i = 0; i < which->rows.count; i++) {
        const json_t *row = which->rows.at[i];
        if (*row_text(row, "trace")) {
            char *path = format("%s/%s", run->folder, row_text(row, "trace"));
            PUSH(traced, (traced_row){row, spans_read(path)});
            free(path);
        }
    }
    if (traced.count == 0) {
        return true;
    }
    char *beside_traces = format("%s/%s", out, row_text(traced.at[0].row, "trace"));
    *svg = timeline_draw(run, which, traced.at, traced.count, dirname(beside_traces));
    free(beside_traces);
    for (size_t i = 0; i < traced.count; i++) {
        spans_free(&traced.at[i].spans);
    }
    free(traced.at);
    return *svg != NULL;
}

bool report_write(const char *run_folder, const char *out) {
    results run = results_read(run_folder);
    terminal_print(stdout, &run);
    make_folders(out);
    char **timelines = allocate(run.cases.count, sizeof *timelines);
    bool drawn = true;
    for (size_t i = 0; i < run.cases.count; i++) {
        drawn &= draw_case(&run, &run.cases.at[i], out, &timelines[i]);
    }
    page_write(&run, timelines, out);
    for (size_t i = 0; i < run.cases.count; i++) {
        free(timelines[i]);
    }
    free((void *)timelines);
    say("the report is %s/index.html", out);
    return drawn;
}
