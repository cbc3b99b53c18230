#include "report/html/about.h"

#include "lib/json.h"
#include "report/html/html.h"
#include "report/text/format.h"
#include "report/text/notes.h"

#include <stdlib.h>

static const char TRACED_METHOD[] = "<p>The program ran once, and its times include the cost of "
                                    "tracing it. Nothing checked its results.</p>\n";

static void write_import_origin(FILE *out, const results *run, const json_t *imported) {
    const char *version = json_member_text(imported, "nsight_version");
    const char *started = json_member_text(run->run, "started");
    char *facts =
        xasprintf("Recorded by Nsight Systems%s%s%s%s, and imported from %s at commit %s.",
                  *version ? " " : "", version, *started ? " at " : "", started,
                  json_member_text(imported, "file"), json_member_text(run->run, "commit"));
    html_element(out, "p class=quiet", facts);
    free(facts);
}

void about_write_origin(FILE *out, const results *run) {
    if (json_object_get(run->run, "imported")) {
        write_import_origin(out, run, json_object_get(run->run, "imported"));
        return;
    }
    char *facts = xasprintf("Started %s, at commit %s, ", json_member_text(run->run, "started"),
                            json_member_text(run->run, "commit"));
    char *ending = run->traced_program
                       ? xasprintf("tracing:")
                       : xasprintf("with seed %.0f.", json_member_number(run->run, "seed"));
    str_append(&facts, "", ending);
    const json_t *words = json_object_get(run->run, "program");
    /* A stored trace may hold arguments that nobody asked to record. */
    bool with_arguments = json_is_true(json_object_get(run->run, "arguments_recorded"));
    for (size_t i = 0; i < json_array_size(words) && (i == 0 || with_arguments); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        str_append(&facts, " ", word ? word : "");
    }
    html_element(out, "p class=quiet", facts);
    free(ending);
    free(facts);
}

/* The parts are all shards, or all whole runs, which have no positions in a plan and no node. */
static void write_parts(FILE *out, const json_t *parts) {
    static const char *const columns[] = {"started", "commit", "folder", "node"};
    if (json_array_size(parts) == 0) {
        return;
    }
    bool shards = shard_positions(json_array_get(parts, 0)) != NULL;
    size_t shown = shards ? COUNT_OF(columns) : COUNT_OF(columns) - 1;
    fprintf(out, "<table>\n<tr><th>merged %s</th><th>rows</th>", shards ? "shard" : "run");
    for (size_t column = 0; column < shown; column++) {
        html_element(out, "th class=text", columns[column]);
    }
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        fprintf(out, "</tr>\n<tr><td>%.0f</td><td>%.0f</td>",
                json_member_number(json_object_get(part, "shard"), "index"),
                json_member_number(part, "rows"));
        for (size_t column = 0; column < shown; column++) {
            html_element(out, "td class=text", json_member_text(part, columns[column]));
        }
    }
    fputs("</tr>\n</table>\n", out);
}

/* Frees `fact`. */
static void append_fact(char **text, char *fact) {
    str_append(text, "; ", fact);
    free(fact);
}

static void write_host_side(FILE *out, const results *run) {
    const json_t *method = json_object_get(run->run, "method");
    const json_t *placement = json_object_get(run->run, "placement");
    double threads = json_member_number(method, "host_threads");
    char *text =
        threads > 0
            ? xasprintf("The host writes inputs and reads outputs with %.0f "
                        "thread%s, and asks for %s pages",
                        threads, threads > 1 ? "s" : "", json_member_text(method, "host_pages"))
            : xasprintf("The host writes inputs and reads outputs with one thread");
    const char *huge_pages = json_member_text(placement, "transparent_huge_pages");
    if (*huge_pages) {
        append_fact(&text, xasprintf("transparent huge pages: %s", huge_pages));
    }
    if (json_member_number(placement, "numa_node") >= 0) {
        bool elsewhere = json_is_false(json_object_get(placement, "on_that_node"));
        append_fact(&text, xasprintf("the GPU's NUMA node: %.0f%s",
                                     json_member_number(placement, "numa_node"),
                                     elsewhere ? ", whose CPUs this run could not use" : ""));
    }
    if (*json_member_text(placement, "cpus")) {
        append_fact(&text, xasprintf("CPUs: %s", json_member_text(placement, "cpus")));
    }
    str_append(&text, "", ".");
    html_element(out, "p", text);
    free(text);
}

static void write_method(FILE *out, const results *run) {
    fputs(run_is_warm(run)
              ? "<p>This run kept its buffers, and left unchanged inputs where they were. "
              : "<p>Total time runs from before the first allocation to after the last free. ",
          out);
    if (run_has_scenario(run, REUSED)) {
        fputs("Steady time is a further round on the same buffers: the host writes the inputs "
              "again, they move again, and it reads the outputs. ",
              out);
    }
    fputs("Work time runs from the inputs being in place to the host having read every output. "
          "Variants take turns in a seeded random order, and their results are verified. L2 is not "
          "flushed between rounds.</p>\n",
          out);
    write_host_side(out, run);
    char *tracing = tracing_cost_text(run);
    if (tracing) {
        html_element(out, "p", tracing);
        free(tracing);
    }
}

void about_write_machine(FILE *out, const results *run) {
    const json_t *ceilings = json_object_get(run->run, "ceilings");
    const json_t *device = json_object_get(run->run, "device");
    const char *pci = json_member_text(device, "pci");
    fputs("<h2>Machine and method</h2>\n", out);
    if (json_object_get(run->run, "imported")) {
        html_element(out, "p", run->device);
        fputs(TRACED_METHOD, out);
        return;
    }
    char *facts = xasprintf("%s%s%s; driver for CUDA %s; toolkit %s; %s.", run->device,
                            *pci ? " at PCI address " : "", pci, json_member_text(device, "driver"),
                            json_member_text(device, "toolkit"),
                            json_member_text(json_object_get(run->run, "host"), "cpu"));
    html_element(out, "p", facts);
    free(facts);
    write_parts(out, json_object_get(run->run, "parts"));
    if (run->traced_program) {
        fputs(TRACED_METHOD, out);
    } else {
        write_method(out, run);
    }
    if (!json_is_object(ceilings)) {
        fputs(run->emulated ? ""
                            : "<p>No ceilings were known. After <code>faultline calibrate</code>, "
                              "runs show how near each row comes to the limit that binds it.</p>\n",
              out);
        return;
    }
    fputs("<table>\n<tr><th class=text>ceiling</th><th>measured</th></tr>\n", out);
    for (size_t i = 0; i < CEILING_COUNT; i++) {
        fprintf(out, "<tr><td class=text>%s</td><td>%s</td></tr>\n", ceiling_table[i].label,
                ceiling_text(ceilings, (ceiling)i).text);
    }
    fputs("</table>\n", out);
}
