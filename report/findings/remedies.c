#include "report/findings/remedies.h"

#include "lib/files.h"
#include "report/analysis/run_info.h"
#include "report/findings/remedy_choice.h"
#include "report/html/html.h"
#include "report/text/format.h"
#include "report/text/wrap.h"
#include "store/csv_lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PAGE_ROWS = 5 }; /* for each remedy */

static const struct {
    const char *key, *title, *counted;
} kinds[FINDING_KIND_COUNT] = {
    [PAGEABLE_COPIES] = {"pageable_copies", "pageable copies", "copies"},
    [TINY_COPIES] = {"tiny_copies", "many tiny copies", "copies that could be batched"},
    [MISSED_OVERLAP] = {"missed_overlap", "copies that could overlap", "rounds without overlap"},
    [ALLOCATION_IN_LOOP] = {"allocation_in_loop", "allocation inside a loop",
                            "repeated allocations"},
    [DEMAND_PAGING] = {"demand_paging", "demand paging", "faults"},
    [PING_PONG] = {"ping_pong", "CPU-GPU ping-pong", "faults on pages that had already migrated"},
    [PREFETCH_WAITED_FOR] = {"prefetch_waited_for", "sync right after a prefetch", "syncs"},
    [THRASHING_BY_EVICTION] = {"thrashing", "thrashing (eviction)", "faults on evicted pages"},
    [THRASHING_BY_CONTENTION] = {"thrashing", "thrashing (contention)",
                                 "thrashing or throttling events"},
    [GPU_IDLE] = {"gpu_idle", "GPU idle while the host works", "gaps"},
};

static const char *direction_of(const finding *one) {
    return one->kind != DEMAND_PAGING     ? ""
           : strcmp(one->to, "host") == 0 ? " to the host"
                                          : " to the device";
}

static cell occurrences_text(const finding *one) {
    cell text = {"once"};
    if (one->occurrences > 1) {
        snprintf(text.text, sizeof text.text, "%" PRIu64 " times", one->occurrences);
    }
    return text;
}

/* One remedy often serves many buffers, and the largest alone would understate its worth. */
static void append_total(char **text, const finding_list *found, const finding *one) {
    size_t count = 0;
    double ms = 0;
    for (const finding *other = found->at; other < found->at + found->count; other++) {
        if (remedy_for(other) == remedy_for(one) && other->row == one->row) {
            count++;
            ms += other->ms;
        }
    }
    if (count > 1) {
        char *total = xasprintf("%s ms with %zu more like it", time_text(ms).text, count - 1);
        str_append(text, "; ", total);
        free(total);
    }
}

static char *evidence_of(const finding *one) {
    char *text = !one->lacks_count ? xasprintf("%s: %" PRIu64, kinds[one->kind].counted, one->count)
                                   : xasprintf("faults not recorded");
    if (one->bytes > 0) {
        str_append(&text, "; ", readable_bytes((double)one->bytes).text);
    }
    if (one->bytes > 0 && *one->to) {
        str_append(&text, " to the ", one->to);
    }
    return text;
}

static char *part_text(const finding *one) {
    return xasprintf("bytes %" PRIu64 " to %" PRIu64, one->part.first, one->part.end);
}

static char *remedy_of(const finding *one) {
    char *text = xasprintf("%s", one->refuted ? "None." : remedy_text(remedy_for(one)));
    if (!one->refuted && interval_length(one->part) > 0) {
        char *part = part_text(one);
        str_append(&text, " Keep to ", part);
        str_append(&text, "", " of the buffer.");
        free(part);
    }
    if (one->measured) {
        str_append(&text, " Measured here: ", one->measured);
        str_append(&text, "", ".");
    }
    return text;
}

static const char *or_dash(const char *text) {
    return *text ? text : "-";
}

static const char *bound_of(const results *run, const finding *one) {
    return one->is_upper_bound && !run->emulated ? "up to " : "";
}

void findings_print(FILE *out, const results *run, const finding_list *found) {
    bool shown[REMEDY_COUNT] = {0};
    for (size_t i = 0; i < found->count; i++) {
        const finding *one = &found->at[i];
        if (shown[remedy_for(one)] || one->refuted) {
            continue;
        }
        shown[remedy_for(one)] = true;
        char *line = xasprintf(
            "  finding: %s%s, %s, %s%s %sms at stake%s%s%s%s%s%s", kinds[one->kind].title,
            direction_of(one), occurrences_text(one).text, bound_of(run, one),
            time_text(one->ms).text, run->emulated ? "emulated " : "",
            run->traced_program ? "" : " in ",
            run->traced_program ? "" : row_text(one->row, "variant"),
            *one->buffer ? "; buffer " : "", one->buffer, *one->site ? "; at " : "", one->site);
        if (interval_length(one->part) > 0) {
            char *part = part_text(one);
            str_append(&line, "; only ", part);
            free(part);
        }
        append_total(&line, found, one);
        if (one->measured) {
            str_append(&line, "; ", one->measured);
        }
        print_wrapped(out, 4, "%s", line);
        free(line);
    }
}

void findings_print_remedies(FILE *out, const results *run, const finding_list *by_case) {
    bool shown[REMEDY_COUNT] = {0};
    const char *heading = "\nRemedies (findings.csv has every finding):\n";
    for (const finding_list *found = by_case; found < by_case + run->cases.count; found++) {
        for (size_t i = 0; i < found->count; i++) {
            const finding *one = &found->at[i];
            remedy_id fix = remedy_for(one);
            if (!shown[fix] && !one->refuted) {
                fputs(heading, out);
                print_wrapped(out, 4, "  %s%s%s: %s", kinds[one->kind].title, direction_of(one),
                              remedy_condition(fix), remedy_text(fix));
                shown[fix] = true;
                heading = "";
            }
        }
    }
}

static void write_line(FILE *out, const results *run, const finding *one) {
    const result_row *row = one->row;
    const char *fields[] = {row_text(row, "workload"),
                            row_text(row, "variant"),
                            row_text(row, "size"),
                            row_text(row, "params"),
                            run->device,
                            kinds[one->kind].key,
                            one->buffer,
                            one->site,
                            one->to};
    line_write_fields(out, fields, COUNT_OF(fields));
    if (!one->lacks_count) {
        fprintf(out, "%" PRIu64, one->count);
    }
    fputc(',', out);
    if (one->kind != THRASHING_BY_CONTENTION && one->kind != GPU_IDLE) {
        fprintf(out, "%" PRIu64, one->bytes);
    }
    fprintf(out, ",%.6f,%s,", one->ms,
            run->emulated         ? "emulated"
            : one->is_upper_bound ? "upper bound"
                                  : "estimate");
    char *remedy = remedy_of(one);
    csv_write_text(out, remedy);
    free(remedy);
    fprintf(out, ",%" PRIu64 "\n", one->occurrences);
}

void findings_write_csv(const results *run, const finding_list *by_case, const char *folder) {
    output_file file = output_open(folder, "findings.csv");
    fputs("workload,variant,size,params,device,finding,buffer,call_site,to,count,bytes,"
          "at_stake_ms,basis,remedy,occurrences\n",
          file.stream);
    for (const finding_list *found = by_case; found < by_case + run->cases.count; found++) {
        for (size_t i = 0; i < found->count; i++) {
            write_line(file.stream, run, &found->at[i]);
        }
    }
    output_close(&file);
}

static void write_row(FILE *out, const results *run, const finding_list *found, const finding *one,
                      bool is_first) {
    fputs("<tr>", out);
    if (!run->traced_program) {
        html_element(out, "td class=text", row_text(one->row, "variant"));
    }
    fprintf(out, "<td>%s%s</td><td>%s</td>", bound_of(run, one), time_text(one->ms).text,
            occurrences_text(one).text);
    char *buffer = xasprintf("%s", or_dash(one->buffer));
    if (interval_length(one->part) > 0) {
        char *part = part_text(one);
        str_append(&buffer, ", only ", part);
        free(part);
    }
    html_element(out, "td class=brief", buffer);
    html_element(out, "td class=brief", or_dash(one->site));
    char *evidence = evidence_of(one);
    if (is_first) {
        append_total(&evidence, found, one);
    }
    html_element(out, "td class=brief", evidence);
    fputs("</tr>\n", out);
    free(evidence);
    free(buffer);
}

static bool share_a_remedy(const finding *a, const finding *b) {
    return remedy_for(a) == remedy_for(b) && a->refuted == b->refuted;
}

/* What the run showed of the remedy, once for all the variants of which it showed the same. */
static void write_measured(FILE *out, const finding *first, const finding *end) {
    string_list said = {0};
    for (const finding *one = first; one < end; one++) {
        if (!share_a_remedy(first, one) || !one->measured ||
            !strings_add_once(&said, one->measured)) {
            continue;
        }
        string_list names = {0};
        fputs("<p>Measured here, against ", out);
        for (const finding *other = one; other < end; other++) {
            if (share_a_remedy(first, other) && other->measured &&
                strcmp(other->measured, one->measured) == 0 &&
                strings_add_once(&names, row_text(other->row, "variant"))) {
                fputs(names.count > 1 ? ", " : "", out);
                html_text(out, row_text(other->row, "variant"));
            }
        }
        fputs(": ", out);
        html_text(out, one->measured);
        fputs(".</p>\n", out);
        free((void *)names.at);
    }
    free((void *)said.at);
}

/* The remedy of `first`, and the first few findings that it serves. Returns how many are shown. */
static size_t write_remedy(FILE *out, const results *run, const finding_list *found,
                           const finding *first) {
    const finding *end = found->at + found->count;
    fprintf(out, "<h3>%s%s</h3>\n", kinds[first->kind].title, direction_of(first));
    html_element(out, "p", first->refuted ? "No remedy." : remedy_text(remedy_for(first)));
    write_measured(out, first, end);
    fprintf(out,
            "<table class=findings>\n<tr>%s<th>%sms at stake</th><th>occurs</th><th "
            "class=text>buffer</th>"
            "<th class=text>call site</th><th class=text>evidence</th></tr>\n",
            run->traced_program ? "" : "<th class=text>variant</th>",
            run->emulated ? "emulated " : "");
    size_t rows = 0;
    for (const finding *one = first; one < end && rows < MAX_PAGE_ROWS; one++) {
        if (share_a_remedy(first, one)) {
            write_row(out, run, found, one, rows++ == 0);
        }
    }
    fputs("</table>\n", out);
    return rows;
}

void findings_write_html(FILE *out, const results *run, const result_case *which,
                         const finding_list *found) {
    if (found->count == 0) {
        fputs(case_has_a_trace(which) ? "<h2>Findings</h2>\n<p>None in what was recorded.</p>\n"
                                      : "",
              out);
        return;
    }
    fputs("<h2>Findings</h2>\n", out);
    bool shown[REMEDY_COUNT][2] = {0}; /* and whether it was refuted */
    size_t rows = 0;
    for (const finding *one = found->at; one < found->at + found->count; one++) {
        if (!shown[remedy_for(one)][one->refuted]) {
            shown[remedy_for(one)][one->refuted] = true;
            rows += write_remedy(out, run, found, one);
        }
    }
    fputs("<p class=quiet>", out);
    if (rows < found->count) {
        fprintf(out, "findings.csv has %zu more. ", found->count - rows);
    }
    fprintf(out, "%s</p>\n",
            run->emulated ? "These emulated times and their ranking say nothing about a GPU."
                          : "Two findings can cover the same time, so their times do not add up.");
}
