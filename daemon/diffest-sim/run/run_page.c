#include "run_page.h"

#include "../page/map.h"
#include "../page/plot.h"
#include "base/memory.h"
#include "report/figure.h"
#include "report/reply.h"
#include "summary.h"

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
    page_element(page, "li", "%s model", model_type_name(scenario->anatomy.spec->type));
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

static void write_cards(struct buffer *page, const struct scenario *scenario, const cJSON *summary)
{
    const cJSON *rule = reply_members(summary, "rules");
    const cJSON *best =
        reply_members(reply_item(reply_item(summary, "rules"), CENTRAL_NAME), "parameters");
    buffer_text(page, "<div class=\"cards\">");
    for (size_t i = 0; best && scenario->contenders[i].config; i++, rule = rule->next) {
        const cJSON *score = reply_members(rule, "parameters");
        double ratio = reply_number(score, "rmse") / reply_number(best, "rmse");
        buffer_format(page, "<div class=\"card\" style=\"border-top-color:%s\">",
                      rule_colour(scenario, i));
        page_element(page, "h3", "%s", rule->string);
        if (isfinite(ratio) && reply_number(score, "missing") == 0) {
            page_element(page, "strong", ratio < 100 ? "%#.3g×" : "%.0f×", ratio);
            page_element(page, "p", "a central server's error in %s", score->string);
            page_element(page, "p", "95%% intervals hold the truth %.0f%% of the time",
                         100 * reply_number(score, "coverage"));
        } else {
            page_element(page, "strong", "No answer");
            page_element(page, "p", "for %.3g%% of the values of %s",
                         100 * reply_number(score, "missing"), score->string);
        }
        page_element(page, "p", "%s sent per node",
                     figure_bytes(reply_number(rule, "bytes_per_node")).text);
        buffer_text(page, "</div>");
    }
    buffer_text(page, "</div>");
}

static double *read_series(const cJSON *object, const char *key, double *values)
{
    size_t count = 0;
    for (const cJSON *item = reply_item(object, key)->child; item; item = item->next)
        values[count++] = cJSON_IsNull(item) ? NAN : item->valuedouble;
    return values;
}

static void write_error_plot(struct buffer *page, const struct scenario *scenario,
                             const cJSON *summary, const char *kind)
{
    size_t points = scenario->checkpoints;
    double *numbers = memory_new(3 * scenario->contender_count + 1, points * sizeof *numbers);
    struct curve curves[MOST_RULES + 1];
    const cJSON *rule = reply_members(summary, "rules");
    for (size_t i = 0; i < scenario->contender_count; i++, rule = rule->next) {
        const cJSON *series =
            reply_item(reply_item(reply_item(rule, "parameters"), kind), "over_time");
        double *own = numbers + (3 * i + 1) * points;
        curves[i] = (struct curve){rule->string, rule_colour(scenario, i), .y = own,
                                   .dashed = !scenario->contenders[i].config};
        read_series(series, "median_rmse", own);
        if (!curves[i].dashed) {
            curves[i].low = read_series(series, "lower_quartile", own + points);
            curves[i].high = read_series(series, "upper_quartile", own + 2 * points);
        }
    }
    char *title = memory_format("RMSE of %s", kind);
    plot_curves(page, &(struct plot){.title = title,
                                     .x_label = "readings per node",
                                     .logarithmic = true,
                                     .legend = true,
                                     .x = read_series(summary, "checkpoints", numbers),
                                     .points = points,
                                     .curves = curves,
                                     .count = scenario->contender_count});
    free(title);
    free(numbers);
}

static void write_results(struct buffer *page, const struct scenario *scenario,
                          const cJSON *summary)
{
    page_section(page, "Error against time",
                 "The root mean squared error over all nodes, on a log scale. Lines are the median "
                 "run, and bands hold the middle half of the runs. The central estimator has every "
                 "reading in one place and is told who shares what.");
    buffer_text(page, "<div class=\"plots\">");
    for (const cJSON *kind = reply_members(reply_members(summary, "rules"), "parameters"); kind;
         kind = kind->next)
        write_error_plot(page, scenario, summary, kind->string);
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
struct estimate_plot {
    const struct names *names;
    const struct node_estimates *views;
    size_t parameter;
    const size_t *groups;
};

static enum bond judge_bond(const void *context, size_t listener, size_t speaker)
{
    const struct estimate_plot *belief = context;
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
    const struct parameter *parameter = &scenario->anatomy.parameters[p];
    size_t count = scenario->nodes.count, *groups = memory_new(count, sizeof *groups);
    for (size_t i = 0; i < count; i++)
        while (groups[i] < i && !parameter_equal(parameter, plan_truth(plan, i, plan->last_round),
                                                 plan_truth(plan, groups[i], plan->last_round)))
            groups[i]++;
    const char **colours = map_colours(groups, count);
    map_draw(page, &(struct map){parameter->name, plan->topology, &scenario->nodes, places, colours,
                                 judge_bond,
                                 &(struct estimate_plot){&scenario->nodes, views, p, groups}});
    free(colours);
    free(groups);
}

static void write_maps(struct buffer *page, const struct exhibit *exhibit)
{
    const struct scenario *scenario = exhibit->plan->scenario;
    const struct anatomy *anatomy = &scenario->anatomy;
    struct point *places = NULL;
    for (size_t i = scenario->contender_count; i-- > 0;) {
        if (!scenario->contenders[i].config || scenario->contenders[i].silent)
            continue;
        if (!places) {
            places = map_places(exhibit->plan->topology);
            page_section(page, "Who shares what",
                         "The first run. Nodes of one colour have the same true value, and grey "
                         "ones a value of their own. A coloured link joins neighbours that found "
                         "they share it, a dotted one those that did not, and a red one those that "
                         "pooled values that differ, even slightly.");
        }
        page_element(page, "h3", "%s", scenario->contenders[i].name);
        buffer_text(page, "<div class=\"maps\">");
        for (size_t p = 0; p < anatomy->count && p < MOST_MAPS; p++)
            if (!anatomy->parameters[p].known)
                write_map(page, exhibit->plan, exhibit->views[i], p, places);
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

static void write_estimates(struct buffer *page, const struct exhibit *exhibit)
{
    const struct scenario *scenario = exhibit->plan->scenario;
    const struct anatomy *anatomy = &scenario->anatomy;
    page_section(page, "Final estimates",
                 "Up to three nodes of the first run, beside the truth. Matrices go row by row.");
    char layout[MOST_RULES + 5] = "ll";
    memset(layout + 2, 'r', scenario->contender_count + 1);
    struct sheet sheet = {.layout = layout};
    sheet_heading(&sheet, "Node|Parameter|True");
    for (size_t i = 0; i < scenario->contender_count; i++)
        sheet_cell(&sheet, "%s", scenario->contenders[i].name);
    /* Of fifteen, these are the nodes of the paper's Table I. */
    const size_t shown[] = {0, scenario->nodes.count / 3, scenario->nodes.count * 8 / 15};
    for (size_t n = 0; n < COUNT_OF(shown); n++) {
        const double *truth = plan_truth(exhibit->plan, shown[n], exhibit->plan->last_round);
        for (size_t p = 0; p < anatomy->count && (n == 0 || shown[n] != shown[n - 1]); p++) {
            const struct parameter *parameter = &anatomy->parameters[p];
            if (parameter->known)
                continue;
            sheet_cell(&sheet, "%s", p == 0 ? scenario->nodes.items[shown[n]] : "");
            sheet_cell(&sheet, "%s", parameter->name);
            add_values(&sheet, parameter, truth, truth);
            for (size_t i = 0; i < scenario->contender_count; i++)
                add_values(&sheet, parameter, exhibit->views[i][shown[n]].estimate, truth);
        }
    }
    page_table(page, "estimates", &sheet);
}

enum status run_page_save(const char *path, const cJSON *summary, const struct exhibit *exhibit)
{
    const struct scenario *scenario = exhibit->plan->scenario;
    struct buffer page = {0};
    page_begin(&page, scenario->title);
    if (scenario->description)
        page_element(&page, "p", "%s", scenario->description);
    write_facts(&page, scenario);
    write_cards(&page, scenario, summary);
    write_results(&page, scenario, summary);
    write_maps(&page, exhibit);
    write_estimates(&page, exhibit);
    return page_save(&page, path);
}
