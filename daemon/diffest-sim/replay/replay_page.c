/* The report of `replay`. */
#include "history.h"

#include "../page/map.h"
#include "../page/plot.h"
#include "base/memory.h"
#include "math/special.h"
#include "report/figure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ELEMENTS = 6, MOST_PARAMETERS = 12 };

/* One instance of a model on one node. */
struct subject {
    size_t node;
    const struct instance_result *final;
};

/* One model's part of the page. */
struct chapter {
    struct buffer *page;
    const struct fleet *fleet;
    const struct replay_history *history;
    const struct point *places;
    const char *time_label;
    double times[HISTORY_LOOKS];

    struct subject *subjects;
    size_t count, shown;
    bool mapped; /* subjects and nodes are the same */

    const char *parameter; /* being written */
    size_t *groups;
    const char **colours;
};

/* NULL if the look does not have it. */
static const struct parameter_result *parameter_at(const struct chapter *chapter, size_t look,
                                                   size_t subject)
{
    const struct subject *whose = &chapter->subjects[subject];
    return result_parameter(
        history_find(&chapter->history->looks[look], whose->node, whose->final->name),
        chapter->parameter);
}

static const struct parameter_result *result_of(const struct chapter *chapter, size_t subject)
{
    return result_parameter(chapter->subjects[subject].final, chapter->parameter);
}

/* NULL if the parameter is, or lacks the element. */
static const struct marginals *marginals_of(const struct parameter_result *parameter,
                                            size_t element, bool alone)
{
    if (!parameter || element >= parameter->count)
        return NULL;
    return alone ? &parameter->alone : &parameter->pooled;
}

static struct range range_at(const struct parameter_result *parameter, size_t element, bool alone)
{
    const struct marginals *found = marginals_of(parameter, element, alone);
    return found
               ? (struct range){found->estimate[element], found->low[element], found->high[element]}
               : (struct range){NAN, NAN, NAN};
}

/* Each subject joins the group of the first before it with which it pools, unless that one says
 * otherwise. */
static void find_groups(struct chapter *chapter)
{
    for (size_t i = 0; i < chapter->count; i++) {
        chapter->groups[i] = i;
        for (size_t j = 0; j < i && chapter->groups[i] == i; j++) {
            const struct comparison *out =
                result_comparison(result_of(chapter, i), chapter->subjects[j].final->source);
            const struct comparison *back =
                result_comparison(result_of(chapter, j), chapter->subjects[i].final->source);
            if ((out || back) && (!out || out->verdict == VERDICT_SHARED) &&
                (!back || back->verdict == VERDICT_SHARED))
                chapter->groups[i] = chapter->groups[j];
        }
    }
}

static enum bond find_bond(const void *context, size_t listener, size_t speaker)
{
    const struct chapter *chapter = context;
    return chapter->groups[listener] == chapter->groups[speaker] ? BOND_SHARED : BOND_APART;
}

static void plot_ends(const struct chapter *chapter, size_t element, const char *label)
{
    struct ranges rows[HISTORY_NODES];
    for (size_t i = 0; i < chapter->shown; i++)
        rows[i] = (struct ranges){chapter->subjects[i].final->source,
                                  strcmp(chapter->colours[i], PAGE_GREY) == 0 ? PAGE_INK
                                                                              : chapter->colours[i],
                                  range_at(result_of(chapter, i), element, false),
                                  range_at(result_of(chapter, i), element, true)};
    char *title = memory_format("%s: at the end", label);
    plot_ranges(chapter->page, title, rows, chapter->shown);
    free(title);
}

static void plot_over_time(const struct chapter *chapter, struct plot plot, const char *label)
{
    char *title = memory_format("%s: %s", label, plot.title);
    plot.title = title;
    plot.x_label = chapter->time_label;
    plot.x = chapter->times;
    plot.points = chapter->history->count;
    plot_curves(chapter->page, &plot);
    free(title);
}

static void plot_estimates(const struct chapter *chapter, size_t element, const char *label)
{
    double values[HISTORY_NODES][HISTORY_LOOKS];
    struct curve curves[HISTORY_NODES];
    for (size_t i = 0; i < chapter->shown; i++) {
        for (size_t look = 0; look < chapter->history->count; look++)
            values[i][look] = range_at(parameter_at(chapter, look, i), element, false).value;
        curves[i] =
            (struct curve){chapter->subjects[i].final->source, chapter->colours[i], .y = values[i]};
    }
    plot_over_time(chapter,
                   (struct plot){.title = "estimates", .curves = curves, .count = chapter->shown},
                   label);
}

static double median_sd(const struct chapter *chapter, size_t look, size_t element, bool alone)
{
    double values[HISTORY_NODES];
    size_t count = 0;
    for (size_t i = 0; i < chapter->shown; i++) {
        const struct marginals *found =
            marginals_of(parameter_at(chapter, look, i), element, alone);
        if (found && !isnan(found->sd[element]))
            values[count++] = found->sd[element];
    }
    return count ? special_median(values, count) : NAN;
}

static void plot_uncertainty(const struct chapter *chapter, size_t element, const char *label)
{
    double pooled[HISTORY_LOOKS], alone[HISTORY_LOOKS];
    for (size_t look = 0; look < chapter->history->count; look++) {
        pooled[look] = median_sd(chapter, look, element, false);
        alone[look] = median_sd(chapter, look, element, true);
    }
    const struct curve curves[] = {{"alone", PAGE_GREY, .y = alone},
                                   {"pooled", page_colour(0), .y = pooled}};
    plot_over_time(chapter,
                   (struct plot){.title = "median sd",
                                 .logarithmic = true,
                                 .legend = true,
                                 .curves = curves,
                                 .count = COUNT_OF(curves)},
                   label);
}

static void add_range(struct sheet *sheet, struct range range)
{
    double margin = figure_margin(range.value, range.low, range.high);
    sheet_cell(sheet, "%s", figure_value(range.value, margin).text);
    sheet_cell(sheet, "%s", figure_interval(range.low, range.high, margin).text);
}

static void add_rows(const struct chapter *chapter, size_t element, const char *label,
                     struct sheet *sheet)
{
    for (size_t i = 0; i < chapter->shown; i++) {
        const struct parameter_result *result = result_of(chapter, i);
        sheet_cell(sheet, "%s", i == 0 ? label : "");
        sheet_cell(sheet, "%s", chapter->subjects[i].final->source);
        add_range(sheet, range_at(result, element, false));
        add_range(sheet, range_at(result, element, true));
        sheet_cell(sheet, "%zu of %zu", result ? result->sharing : 0,
                   result ? result->compared : 0);
    }
}

static void write_parameter(struct chapter *chapter, const struct parameter_result *parameter,
                            struct buffer *maps, struct sheet *sheet)
{
    chapter->parameter = parameter->name;
    find_groups(chapter);
    chapter->colours = map_colours(chapter->groups, chapter->count);
    if (chapter->mapped)
        map_draw(maps,
                 &(struct map){parameter->name, chapter->fleet->topology, &chapter->fleet->names,
                               chapter->places, chapter->colours, find_bond, chapter});
    size_t size = parameter->count,
           stride = parameter->side + 1; /* of a covariance, the variances */
    for (size_t element = 0; element < size && element < MOST_ELEMENTS * stride;
         element += stride) {
        char *label = size > 1
                          ? memory_format("%s (%s)", parameter->name, parameter->labels[element])
                          : memory_text(parameter->name);
        buffer_text(chapter->page, "<div class=\"plots\">");
        plot_ends(chapter, element, label);
        plot_estimates(chapter, element, label);
        plot_uncertainty(chapter, element, label);
        buffer_text(chapter->page, "</div>");
        add_rows(chapter, element, label, sheet);
        free(label);
    }
    free(chapter->colours);
}

static void gather_subjects(struct chapter *chapter, const char *name)
{
    size_t length = strlen(name);
    chapter->count = 0;
    chapter->mapped = chapter->fleet->names.count > 1;
    const struct look *last = &chapter->history->looks[chapter->history->count - 1];
    for (size_t node = 0; node < last->count; node++)
        for (size_t m = 0; m < last->nodes[node].count; m++) {
            const struct instance_result *model = last->nodes[node].items[m];
            if (strcspn(model->name, "/") != length || strncmp(model->name, name, length) != 0)
                continue;
            chapter->subjects =
                memory_resize(chapter->subjects, chapter->count + 1, sizeof *chapter->subjects);
            chapter->subjects[chapter->count++] = (struct subject){node, model};
            chapter->mapped &= !model->name[length];
        }
    chapter->mapped &= chapter->count == chapter->fleet->names.count;
    chapter->shown = chapter->count < HISTORY_NODES ? chapter->count : HISTORY_NODES;
}

static void write_chapter(struct chapter *chapter, const struct model_spec *spec, size_t number)
{
    struct buffer *page = chapter->page, maps = {0};
    gather_subjects(chapter, spec->name);
    if (!chapter->count)
        return;
    page_element(page, "h2", "%s (%s)", spec->name, model_type_name(spec->type));
    if (spec->components != 1 && result_component(chapter->subjects[0].final, "mean", 1))
        page_element(page, "p", "Components are numbered by the first field of their means.");
    if (chapter->shown < chapter->count)
        page_element(page, "p", "Plots and the table show the first %zu of %zu.", chapter->shown,
                     chapter->count);
    chapter->groups = memory_new(chapter->count, sizeof *chapter->groups);
    struct sheet sheet = {.layout = "llrrrrr"};
    sheet_heading(&sheet, "Parameter|Node|Estimate|95% interval|Alone|95% interval|Shared with");
    const struct instance_result *first = chapter->subjects[0].final;
    for (size_t p = 0; p < first->count && p < MOST_PARAMETERS; p++)
        write_parameter(chapter, &first->parameters[p], &maps, &sheet);
    if (maps.length)
        buffer_format(page, "<h3>Who shares what</h3><div class=\"maps\">%s</div>", maps.data);
    page_element(page, "h3", "Final estimates");
    char *id = memory_format("estimates-%zu", number);
    page_table(page, id, &sheet);
    free(id);
    free(chapter->groups);
    buffer_free(&maps);
}

static void choose_time_unit(struct chapter *chapter)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"days", 86400}, {"hours", 3600}, {"minutes", 60}, {"seconds", 1}};
    const struct replay_history *history = chapter->history;
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) &&
           history->looks[history->count - 1].seconds < 5 * units[unit].seconds)
        unit++;
    chapter->time_label = units[unit].name;
    for (size_t i = 0; i < history->count; i++)
        chapter->times[i] = history->looks[i].seconds / units[unit].seconds;
}

static void write_notes(struct buffer *page, const struct replay_history *history)
{
    if (!history->noted)
        return;
    size_t first = history->noted > HISTORY_NOTES ? history->noted - HISTORY_NOTES : 0;
    page_element(page, "h2", "Who left a group, and when");
    if (first)
        page_element(page, "p", "The last %d of %zu times.", HISTORY_NOTES, history->noted);
    struct sheet sheet = {.layout = "lll"};
    sheet_heading(&sheet, "After|Node|Event");
    for (size_t i = first; i < history->noted; i++) {
        const struct note *note = &history->notes[i % HISTORY_NOTES];
        sheet_cell(&sheet, "%s", figure_duration(note->seconds).text);
        sheet_cell(&sheet, "%s", note->node);
        sheet_cell(&sheet, "%s", note->message);
    }
    page_table(page, "events", &sheet);
}

static bool defined_earlier(const struct fleet *fleet, size_t config, const char *name)
{
    for (size_t i = 0; i < config; i++)
        for (size_t k = 0; k < fleet->loaded[i]->model_count; k++)
            if (strcmp(fleet->loaded[i]->models[k].name, name) == 0)
                return true;
    return false;
}

enum status replay_page_save(const char *path, const struct fleet *fleet,
                             const struct replay_history *history, uint64_t bytes, bool skipped)
{
    struct buffer page = {0};
    struct point *places = map_places(fleet->topology);
    struct chapter chapter = {.page = &page, .fleet = fleet, .history = history, .places = places};
    choose_time_unit(&chapter);
    page_begin(&page, "What the nodes found");
    page_element(&page, "p",
                 "Each node read its own file and heard only its neighbours. Nodes of one colour "
                 "pool the parameter; black and grey ones stand alone. Bars are 95%% intervals, "
                 "with the estimate from the node's own readings in pale grey beneath.");
    buffer_text(&page, "<ul class=\"facts\">");
    page_element(&page, "li", "%s node%s", figure_count((double)fleet->names.count).text,
                 fleet->names.count == 1 ? "" : "s");
    page_element(&page, "li", "%s of virtual time",
                 figure_duration(history->looks[history->count - 1].seconds).text);
    page_element(&page, "li", "%s sent per node%s",
                 figure_bytes((double)bytes / (double)fleet->names.count).text,
                 skipped ? ", heartbeats in long silences aside" : "");
    buffer_text(&page, "</ul>");
    for (size_t i = 0, number = 1; i < fleet->loaded_count; i++)
        for (size_t k = 0; k < fleet->loaded[i]->model_count; k++)
            if (!defined_earlier(fleet, i, fleet->loaded[i]->models[k].name))
                write_chapter(&chapter, &fleet->loaded[i]->models[k], number++);
    write_notes(&page, history);
    free(chapter.subjects);
    free(places);
    return page_save(&page, path);
}
