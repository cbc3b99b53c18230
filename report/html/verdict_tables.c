#include "report/html/verdict_tables.h"

#include "report/analysis/run_info.h"
#include "report/html/grid_headings.h"
#include "report/html/html.h"
#include "report/html/terms.h"
#include "report/text/verdict_text.h"

#include <ctype.h>
#include <stdlib.h>

/* In report.css, r0 is the best and r1 the tied. These ratios end r2 and those after it. */
static const double shade_ends[] = {1.25, 2, 4, 10};
enum { FIRST_SLOWER_SHADE = 2 };

/* With more policies than this, the grid needs the page's whole width, and a digit less. */
enum { ROOMY_POLICIES = 8 };

typedef struct {
    const ranking *ranked;
    string_list policies;
    scenario_id last;
    bool dense;
} grid;

static size_t shade_of(policy_standing place) {
    if (place.is == STANDING_BEST || place.is == STANDING_TIED) {
        return place.is == STANDING_TIED;
    }
    size_t i = 0;
    while (i < COUNT_OF(shade_ends) && place.over_best.value >= shade_ends[i]) {
        i++;
    }
    return FIRST_SLOWER_SHADE + i;
}

static void write_ratio(FILE *out, const grid *g, const result_case *which,
                        const scenario_verdict *verdict, const char *policy) {
    const ranked_policy *found = verdict_find(verdict, policy);
    if (!found) {
        const result_row *row = case_row(which, policy);
        fprintf(out, "<td class=r>%s</td>", row && row_went_wrong(row) ? "&times;" : "-");
        return;
    }
    double ratio = found == verdict->best ? 1 : found->standing.over_best.value;
    fprintf(out, "<td class=r%zu>%.*f%s</td>", shade_of(found->standing),
            (ratio < 9.95) + (!g->dense && ratio < 99.5), ratio,
            found->standing.is == STANDING_UNDECIDED ? "?" : "");
}

static bool is_best_or_tied(const ranked_policy *policy) {
    return policy && (policy->standing.is == STANDING_BEST || policy->standing.is == STANDING_TIED);
}

/* `policy` may be NULL. A small screen breaks a long name at its underscore. */
static void write_choice(FILE *out, const char *policy) {
    fputs("<td class=\"text strong\">", out);
    for (const char *at = policy ? policy : "-"; *at; at++) {
        html_text(out, (char[]){*at, '\0'});
        fputs(*at == '_' ? "<wbr>" : "", out);
    }
    fputs("</td>\n", out);
}

static void write_row(FILE *out, const grid *g, size_t index, const char *path) {
    const case_verdict *verdict = &g->ranked->verdicts[index];
    fputs("<tr><td class=case>", out);
    html_link(out, path, "", g->ranked->row_labels.at[index]);
    fputs("</td>", out);
    for (scenario_id scenario = 0; scenario <= g->last; scenario++) {
        const ranked_policy *best = verdict->in[scenario].best;
        write_choice(out, best ? best->policy : NULL);
    }
    if (g->last == REUSED) {
        cell uses = break_even_cell(verdict);
        html_element(out, isdigit((unsigned char)*uses.text) ? "td" : "td class=quiet", uses.text);
        write_choice(out, fastest_over_uses(verdict, 1000));
    }
    for (scenario_id scenario = 0; scenario <= g->last; scenario++) {
        fputs("<td class=gap></td>", out);
        for (size_t i = 0; i < g->policies.count; i++) {
            write_ratio(out, g, &g->ranked->run->cases.at[index], &verdict->in[scenario],
                        g->policies.at[i]);
        }
    }
    fputs("</tr>\n", out);
}

static void write_headings(FILE *out, const grid *g) {
    const results *run = g->ranked->run;
    grid_begin_headings(out, g->ranked);
    for (scenario_id scenario = 0; scenario <= g->last; scenario++) {
        fprintf(out, "<th class=text rowspan=2>best<br>%s</th>", scenario_phrase(run, scenario));
    }
    if (g->last == REUSED) {
        fputs(
            "<th rowspan=2>break-<br>even</th><th class=text rowspan=2>best for<br>1,000 uses</th>",
            out);
    }
    for (scenario_id scenario = 0; scenario <= g->last; scenario++) {
        fprintf(out, "<th class=gap rowspan=2></th><th class=text colspan=%zu>%s: time / best</th>",
                g->policies.count, scenario_phrase(run, scenario));
    }
    fputs("</tr>\n<tr>", out);
    for (scenario_id scenario = 0; scenario <= g->last; scenario++) {
        grid_write_policies(out, &g->policies);
    }
    fputs("</tr></thead>\n", out);
}

/* The policies that are best or tied in the most cases. */
static void write_leader(FILE *out, const grid *g, const case_indices *cases,
                         scenario_id scenario) {
    size_t most = 0;
    char *names = NULL;
    for (size_t i = 0; i < g->policies.count; i++) {
        size_t count = 0;
        for (size_t j = 0; j < cases->count; j++) {
            count += is_best_or_tied(
                verdict_find(&g->ranked->verdicts[cases->at[j]].in[scenario], g->policies.at[i]));
        }
        if (count > most) {
            most = count;
            free(names);
            names = NULL;
        }
        if (count == most && count > 0) {
            str_append(&names, ", ", g->policies.at[i]);
        }
    }
    if (names && cases->count > 1) {
        fprintf(out, " Best or tied most often, in %zu of %zu cases: <strong>", most, cases->count);
        html_text(out, names);
        fputs("</strong>.", out);
    }
    free(names);
}

static void write_key(FILE *out, const grid *g, const case_indices *cases) {
    fputs(run_is_warm(g->ranked->run)
              ? "<p class=lead><strong>Warm</strong>: the buffers are kept, and inputs stay where "
                "they are."
              : "<p class=lead><strong>Used once</strong>: allocate, run, free.",
          out);
    write_leader(out, g, cases, USED_ONCE);
    if (g->last == REUSED) {
        fputs("<br>\n<strong>Reused</strong>: run many times on the same buffers, with new inputs.",
              out);
        write_leader(out, g, cases, REUSED);
        fputs("<br>\n<strong>Break-even</strong>: when the best reused catches up with the best "
              "used once. <strong>1,000 uses</strong>: the least time in all, with the "
              "allocation; rounds that differ only by noise count as equal.",
              out);
    }
    fputs("</p>\n<p class=\"key quiet\"><span class=r0>best</span><span class=r1>tied: shown to be "
          "within 5%</span>",
          out);
    for (size_t i = 0; i < COUNT_OF(shade_ends); i++) {
        fprintf(out, "<span class=r%zu>under %gx</span>", FIRST_SLOWER_SHADE + i, shade_ends[i]);
    }
    fprintf(out,
            "<span class=r%zu>more</span> <span>? undecided: too noisy to call</span><span>&times; "
            "wrong or failed</span><span>- not ranked</span></p>\n",
            FIRST_SLOWER_SHADE + COUNT_OF(shade_ends));
}

void verdicts_write_grid(FILE *out, const ranking *ranked, const site_map *map,
                         const case_indices *cases) {
    grid g = {ranked, terms_policies(ranked->run, cases), USED_ONCE, false};
    g.dense = g.policies.count > ROOMY_POLICIES;
    for (size_t i = 0; i < cases->count; i++) {
        g.last = case_has_scenario(&ranked->run->cases.at[cases->at[i]], REUSED) ? REUSED : g.last;
    }
    write_key(out, &g, cases);
    fputs(GRID_SCROLL_HINT, out);
    fprintf(out, "<div class=\"beside%s\"><table class=grid>\n", g.dense ? " dense" : "");
    write_headings(out, &g);
    for (size_t i = 0; i < cases->count; i++) {
        write_row(out, &g, cases->at[i], map->case_paths.at[cases->at[i]]);
    }
    fputs("</table>\n", out);
    terms_write_variants(out, ranked->run, cases);
    fputs("</div>\n", out);
    free((void *)g.policies.at);
}

static void write_verdict_line(FILE *out, const char *label, const char *text, const char *detail) {
    fputs("<tr>", out);
    html_element(out, "th class=text", label);
    fputs("<td class=prose>", out);
    html_text(out, text);
    if (detail) {
        html_element(out, "div class=quiet", detail);
    }
    fputs("</td></tr>\n", out);
}

void verdicts_write_case(FILE *out, const ranking *ranked, const result_case *which) {
    const case_verdict *verdict = ranking_verdict(ranked, which);
    if (!verdict->in[USED_ONCE].best && verdict->cp_async.count == 0) {
        return;
    }
    fputs("<div class=verdicts><table>\n", out);
    verdict_write_lines(out, ranked, which, write_verdict_line);
    fputs("</table>\n", out);
    char *legend = verdict_legend(ranked);
    html_element(out, "p class=quiet", legend);
    free(legend);
    fputs("</div>\n", out);
}
