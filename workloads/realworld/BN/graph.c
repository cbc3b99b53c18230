#include "graph.h"

#include "common/csv.h"

#include <inttypes.h>
#include <stdlib.h>

bn_parents bn_members(bn_set set) {
    bn_parents parents = {0};
    for (; set; set >>= 8) {
        parents.node[parents.count++] = (uint8_t)bn_first_member(set);
    }
    return parents;
}

static uint8_t node_named(const csv_reader *csv, size_t column, const bn_data *data) {
    const char *field = csv->fields.at[column];
    const char *spellings[] = {csv_unguarded(field), field};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        for (uint32_t node = 0; node < data->nodes; node++) {
            if (strcmp(data->names[node], spellings[i]) == 0) {
                return (uint8_t)node;
            }
        }
    }
    refuse("%s:%" PRIu64 ": the data has no variable called '%s'", csv->path, csv->line, field);
}

static bool is_ancestor_or_self(const bn_graph *graph, uint8_t candidate, uint8_t node) {
    bool seen[BN_MAX_NODES] = {0};
    uint8_t pending[BN_MAX_NODES] = {node};
    seen[node] = true;
    for (size_t count = 1; count > 0;) {
        const bn_parents *parents = &graph->of[pending[--count]];
        for (uint32_t i = 0; i < parents->count; i++) {
            if (!seen[parents->node[i]]) {
                seen[parents->node[i]] = true;
                pending[count++] = parents->node[i];
            }
        }
    }
    return seen[candidate];
}

void bn_read_graph(const char *path, const bn_data *data, bn_graph *graph) {
    csv_reader csv = csv_open(path);
    size_t from_column = csv_column(&csv, "from");
    size_t to_column = csv_column(&csv, "to");
    while (csv_next(&csv)) {
        uint8_t from = node_named(&csv, from_column, data);
        uint8_t to = node_named(&csv, to_column, data);
        if (is_ancestor_or_self(graph, to, from)) {
            refuse("%s:%" PRIu64 ": the arc from '%s' to '%s' closes a cycle", path, csv.line,
                   data->names[from], data->names[to]);
        }
        bn_parents *parents = &graph->of[to];
        if (!memchr(parents->node, from, parents->count)) {
            parents->node[parents->count++] = from;
        }
    }
    csv_close(&csv);
}

void bn_write_csv(FILE *out, const bn_data *data, const bn_graph *graph) {
    fputs("from,to\n", out);
    for (uint32_t node = 0; node < data->nodes; node++) {
        for (uint32_t i = 0; i < graph->of[node].count; i++) {
            csv_write_text(out, data->names[graph->of[node].node[i]]);
            fputc(',', out);
            csv_write_text(out, data->names[node]);
            fputc('\n', out);
        }
    }
}

static void write_dot_name(FILE *out, const char *name) {
    char *valid = valid_utf8(name);
    fputc('"', out);
    for (const char *at = valid; *at; at++) {
        if (*at == '"' || *at == '\\') {
            fputc('\\', out);
        }
        if (*at == '&') {
            fputs("&amp;", out); /* Graphviz reads entities in labels */
        } else {
            fputc(*at, out);
        }
    }
    fputc('"', out);
    free(valid);
}

void bn_write_dot(FILE *out, const bn_data *data, const bn_graph *graph, double score) {
    fprintf(out, "digraph BN {\n    label=\"score %.6f\";\n", score);
    for (uint32_t node = 0; node < data->nodes; node++) {
        fputs("    ", out);
        write_dot_name(out, data->names[node]);
        fputs(";\n", out);
        for (uint32_t i = 0; i < graph->of[node].count; i++) {
            fputs("    ", out);
            write_dot_name(out, data->names[graph->of[node].node[i]]);
            fputs(" -> ", out);
            write_dot_name(out, data->names[node]);
            fputs(";\n", out);
        }
    }
    fputs("}\n", out);
}
