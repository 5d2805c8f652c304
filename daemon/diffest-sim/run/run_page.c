/* A summary as a page. */
#include "summary.h"

#include "../page/map.h"
#include "base/memory.h"
#include "page/plot.h"
#include "report/figure.h"
#include "workers.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_MAPS = 12 };

/* A rule keeps its colour from one report to the next. */
static const char *rule_colour(const struct scenario *scenario, size_t index)
{
    const struct contender *contender = &scenario->contenders[index];
    if (!contender->config)
        return PAGE_INK;
    for (size_t i = 0; i < index; i++)
        if (scenario->contenders[i].silent == contender->silent &&
            (contender->silent ||
             scenario->contenders[i].config->models[0].rule == contender->config->models[0].rule))
            return page_colour(2 + index % 6);
    return contender->silent ? PAGE_GREY
                             : page_colour(contender->config->models[0].rule != RULE_POOL);
}

static void write_facts(struct buffer *page, const struct scenario *scenario)
{
    static const char *const events[] = {"partitions", "restarts", "late joiners", "clock jumps",
                                         "a changing parameter"};
    const struct faults *faults = &scenario->faults;
    buffer_text(page, "<ul class=\"facts\">");
    page_element(page, "li", "%s model", model_type_name(scenario->layout.spec->type));
    page_element(page, "li", "%s nodes, %s topology",
                 figure_count((double)scenario->nodes.count).text,
                 scenario->links ? "listed" : shape_names[scenario->shape]);
    page_element(page, "li", "%s readings each, one every %s",
                 figure_count((double)scenario->readings).text,
                 figure_duration(scenario->period).text);
    page_element(page, "li", "%s runs from seed %.0f", figure_count((double)scenario->runs).text,
                 (double)scenario->seed);
    if (faults->loss > 0)
        page_element(page, "li", "%g%% loss", 100 * faults->loss);
    if (faults->duplication > 0)
        page_element(page, "li", "%g%% duplication", 100 * faults->duplication);
    if (faults->delay + faults->reordering > 0)
        page_element(page, "li", "delay up to %gs", faults->delay + faults->reordering);
    if (faults->unsynchronised)
        page_element(page, "li", "unsynchronised");
    for (size_t type = 0; type < COUNT_OF(events); type++)
        for (size_t i = 0; i < scenario->event_count; i++)
            if (scenario->events[i].type == type) {
                page_element(page, "li", "%s", events[type]);
                break;
            }
    buffer_text(page, "</ul>");
}

static void write_cards(struct buffer *page, const struct run_summary *summary)
{
    const struct scenario *scenario = summary->scenario;
    buffer_text(page, "<div class=\"cards\">");
    for (size_t i = 0; summary->kind_count && summary->rules + i < summary->central; i++) {
        const struct rule_summary *rule = &summary->rules[i];
        const struct accuracy *score = rule->kinds;
        double ratio = score->rmse / summary->central->kinds->rmse;
        buffer_format(page, "<div class=\"card\" style=\"border-top-color:%s\">",
                      rule_colour(scenario, i));
        page_element(page, "h3", "%s", rule->name);
        if (isfinite(ratio) && score->missing == 0) {
            page_element(page, "strong", ratio < 100 ? "%#.3g×" : "%.0f×", ratio);
            page_element(page, "p", "a central server's error in %s", score->kind);
            page_element(page, "p", "95%% intervals hold the truth %.0f%% of the time",
                         100 * score->coverage);
        } else {
            page_element(page, "strong", "No answer");
            page_element(page, "p", "for %.3g%% of the values of %s", 100 * score->missing,
                         score->kind);
        }
        page_element(page, "p", "%s sent per node", figure_bytes(rule->bytes_per_node).text);
        buffer_text(page, "</div>");
    }
    buffer_text(page, "</div>");
}

static void write_error_plot(struct buffer *page, const struct run_summary *summary, size_t kind)
{
    const struct scenario *scenario = summary->scenario;
    struct curve curves[MOST_RULES + 1];
    for (size_t i = 0; i < scenario->contender_count; i++) {
        const struct accuracy *accuracy = &summary->rules[i].kinds[kind];
        curves[i] =
            (struct curve){summary->rules[i].name, rule_colour(scenario, i), .y = accuracy->median,
                           .dashed = !scenario->contenders[i].config};
        if (!curves[i].dashed) {
            curves[i].low = accuracy->lower_quartile;
            curves[i].high = accuracy->upper_quartile;
        }
    }
    char *title = memory_format("RMSE of %s", summary->rules->kinds[kind].kind);
    plot_curves(page, &(struct plot){.title = title,
                                     .x_label = "readings per node",
                                     .logarithmic = true,
                                     .x = summary->checkpoints,
                                     .points = scenario->checkpoints,
                                     .curves = curves,
                                     .count = scenario->contender_count});
    free(title);
}

static void write_results(struct buffer *page, const struct run_summary *summary)
{
    page_section(page, "Error against time",
                 "The root mean squared error over all nodes, on a log scale. Lines are the median "
                 "run, and bands hold the middle half of the runs. The central estimator has every "
                 "reading in one place and is told who shares what.");
    buffer_text(page, "<div class=\"plots\">");
    for (size_t kind = 0; kind < summary->kind_count; kind++)
        write_error_plot(page, summary, kind);
    buffer_text(page, "</div>");
    page_section(
        page, "At the end",
        "Over all runs. Sharers are pairs of nodes with the same true value, and strangers "
        "are the rest; a pair counts once one has heard of the other. A false alarm is a "
        "node leaving a group though its own truth had not changed.");
    struct sheet sheet = {0};
    summary_accuracy(summary, &sheet);
    page_table(page, "accuracy", &sheet);
    summary_costs(summary, &sheet);
    page_table(page, "costs", &sheet);
    if (summary_changes(summary, &sheet))
        page_table(page, "changes", &sheet);
}

/* One parameter under one rule, in the first run. */
struct pooling_map {
    const struct names *names;
    const struct node_estimates *views;
    size_t parameter;
    const size_t *groups;
};

static enum bond judge_bond(const void *context, size_t listener, size_t speaker)
{
    const struct pooling_map *belief = context;
    const struct comparison *other = result_comparison(
        belief->views[listener].parameters[belief->parameter], belief->names->items[speaker]);
    bool pooled = other && other->verdict == VERDICT_SHARED;
    if (belief->groups[listener] == belief->groups[speaker])
        return pooled ? BOND_SHARED : BOND_MISSED;
    return pooled ? BOND_WRONG : BOND_APART;
}

static void write_map(struct buffer *page, const struct plan *plan,
                      const struct node_estimates *views, size_t p, const struct point *places)
{
    const struct scenario *scenario = plan->scenario;
    const struct parameter *parameter = &scenario->layout.parameters[p];
    size_t count = scenario->nodes.count, *groups = memory_new(count, sizeof *groups);
    for (size_t i = 0; i < count; i++)
        while (groups[i] < i && !parameter_equal(parameter, plan_truth(plan, i, plan->last_round),
                                                 plan_truth(plan, groups[i], plan->last_round)))
            groups[i]++;
    const char **colours = map_colours(groups, count);
    map_draw(page,
             &(struct map){parameter->name, plan->topology, &scenario->nodes, places, colours,
                           judge_bond, &(struct pooling_map){&scenario->nodes, views, p, groups}});
    free(colours);
    free(groups);
}

static void write_maps(struct buffer *page, const struct first_run *first_run)
{
    const struct scenario *scenario = first_run->plan->scenario;
    const struct layout *layout = &scenario->layout;
    struct point *places = NULL;
    for (size_t i = scenario->contender_count; i-- > 0;) {
        if (!scenario->contenders[i].config || scenario->contenders[i].silent)
            continue;
        if (!places) {
            places = map_places(first_run->plan->topology);
            page_section(page, "Who shares what",
                         "The first run. Nodes of one colour have the same true value, and grey "
                         "ones a value of their own. A coloured link joins neighbours that found "
                         "they share it, a dotted one those that did not, and a red one those that "
                         "pooled values that differ, even slightly.");
        }
        page_element(page, "h3", "%s", scenario->contenders[i].name);
        buffer_text(page, "<div class=\"maps\">");
        for (size_t p = 0; p < layout->count && p < MOST_MAPS; p++)
            if (!layout->parameters[p].known)
                write_map(page, first_run->plan, first_run->views[i], p, places);
        buffer_text(page, "</div>");
    }
    free(places);
}

/* Four significant digits of the largest true element, and a matrix row by row. */
static void add_values(struct sheet *sheet, const struct parameter *parameter, const double *values,
                       const double *truth)
{
    double largest = 0;
    for (size_t i = 0; i < parameter->size; i++)
        largest = fmax(largest, fabs(truth[parameter->offset + i]));
    /* With spaces that do not break, a narrow cell wraps a matrix between its rows. */
    const char *within = parameter->side < 5 ? ",\xc2\xa0" : ", ";
    struct buffer text = {0};
    for (size_t i = 0; i < parameter->size; i++)
        buffer_format(&text, "%s%s",
                      i == 0                ? ""
                      : i % parameter->side ? within
                                            : "; ",
                      figure_value(values[parameter->offset + i], largest / 100).text);
    sheet_cell(sheet, "%s", text.data);
    buffer_free(&text);
}

static void write_estimates(struct buffer *page, const struct first_run *first_run)
{
    const struct scenario *scenario = first_run->plan->scenario;
    const struct layout *layout = &scenario->layout;
    page_section(page, "Final estimates",
                 "Up to three nodes of the first run, beside the truth. Matrices go row by row.");
    char alignments[MOST_RULES + 5] = "ll";
    memset(alignments + 2, 'w', scenario->contender_count + 1);
    struct sheet sheet = {.layout = alignments};
    sheet_heading(&sheet, "Node|Parameter|True");
    for (size_t i = 0; i < scenario->contender_count; i++)
        sheet_cell(&sheet, "%s", scenario->contenders[i].name);
    /* Of fifteen, these are the nodes of the paper's Table I. */
    const size_t shown[] = {0, scenario->nodes.count / 3, scenario->nodes.count * 8 / 15};
    for (size_t n = 0; n < COUNT_OF(shown); n++) {
        const double *truth = plan_truth(first_run->plan, shown[n], first_run->plan->last_round);
        for (size_t p = 0; p < layout->count && (n == 0 || shown[n] != shown[n - 1]); p++) {
            const struct parameter *parameter = &layout->parameters[p];
            if (parameter->known)
                continue;
            sheet_cell(&sheet, "%s", p == 0 ? scenario->nodes.items[shown[n]] : "");
            sheet_cell(&sheet, "%s", parameter->name);
            add_values(&sheet, parameter, truth, truth);
            for (size_t i = 0; i < scenario->contender_count; i++)
                add_values(&sheet, parameter, first_run->views[i][shown[n]].estimate, truth);
        }
    }
    page_table(page, "estimates", &sheet);
}

enum status run_page_save(const char *path, const struct run_summary *summary,
                          const struct first_run *first_run)
{
    const struct scenario *scenario = first_run->plan->scenario;
    struct buffer page = {0};
    page_begin_report(&page, scenario->title);
    if (scenario->description)
        page_element(&page, "p", "%s", scenario->description);
    write_facts(&page, scenario);
    if (summary->central != summary->end)
        write_cards(&page, summary);
    write_results(&page, summary);
    write_maps(&page, first_run);
    write_estimates(&page, first_run);
    return page_save(&page, path);
}
