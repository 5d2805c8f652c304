#include "replay_page.h"

#include "../page/map.h"
#include "../page/plot.h"
#include "base/memory.h"
#include "math/special.h"
#include "report/figure.h"
#include "report/reply.h"
#include "report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ELEMENTS = 6, MOST_PARAMETERS = 12 };

/* One instance of a model on one node. */
struct subject {
    char *name; /* as it appears in `shared_with` */
    const char *node, *model;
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

static const cJSON *model_at(const struct chapter *chapter, size_t look, size_t subject)
{
    const cJSON *node = reply_item(chapter->history->looks[look], chapter->subjects[subject].node);
    return reply_item(reply_item(node, "models"), chapter->subjects[subject].model);
}

static const cJSON *parameter_at(const struct chapter *chapter, size_t look, size_t subject)
{
    return reply_item(reply_item(model_at(chapter, look, subject), "parameters"),
                      chapter->parameter);
}

static const cJSON *result_of(const struct chapter *chapter, size_t subject)
{
    return parameter_at(chapter, chapter->history->count - 1, subject);
}

static double number_at(const cJSON *object, const char *key, int element)
{
    const cJSON *item = cJSON_GetArrayItem(reply_item(object, key), element);
    return item && !cJSON_IsNull(item) ? item->valuedouble : NAN;
}

static struct range range_at(const cJSON *object, int element)
{
    return (struct range){number_at(object, "estimate", element), number_at(object, "low", element),
                          number_at(object, "high", element)};
}

/* Each subject joins the group of the first before it with which it pools, unless that one says
 * otherwise. */
static void find_groups(struct chapter *chapter)
{
    const cJSON **shared = memory_new(chapter->count, sizeof(cJSON *));
    for (size_t i = 0; i < chapter->count; i++) {
        shared[i] = reply_item(result_of(chapter, i), "shared_with");
        chapter->groups[i] = i;
        for (size_t j = 0; j < i && chapter->groups[i] == i; j++) {
            double out = reply_number(shared[i], chapter->subjects[j].name);
            double back = reply_number(shared[j], chapter->subjects[i].name);
            if (fmin(out, back) > 0.5)
                chapter->groups[i] = chapter->groups[j];
        }
    }
    free(shared);
}

static enum bond find_bond(const void *context, size_t listener, size_t speaker)
{
    const struct chapter *chapter = context;
    return chapter->groups[listener] == chapter->groups[speaker] ? BOND_SHARED : BOND_APART;
}

static void plot_ends(const struct chapter *chapter, int element, const char *label)
{
    struct ranges rows[HISTORY_NODES];
    for (size_t i = 0; i < chapter->shown; i++)
        rows[i] = (struct ranges){chapter->subjects[i].name,
                                  strcmp(chapter->colours[i], PAGE_GREY) == 0 ? PAGE_INK
                                                                              : chapter->colours[i],
                                  range_at(result_of(chapter, i), element),
                                  range_at(reply_item(result_of(chapter, i), "alone"), element)};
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

static void plot_estimates(const struct chapter *chapter, int element, const char *label)
{
    double values[HISTORY_NODES][HISTORY_LOOKS];
    struct curve curves[HISTORY_NODES];
    for (size_t i = 0; i < chapter->shown; i++) {
        for (size_t look = 0; look < chapter->history->count; look++)
            values[i][look] = number_at(parameter_at(chapter, look, i), "estimate", element);
        curves[i] = (struct curve){chapter->subjects[i].name, chapter->colours[i], .y = values[i]};
    }
    plot_over_time(chapter,
                   (struct plot){.title = "estimates", .curves = curves, .count = chapter->shown},
                   label);
}

static double median_sd(const struct chapter *chapter, size_t look, int element, bool alone)
{
    double values[HISTORY_NODES];
    size_t count = 0;
    for (size_t i = 0; i < chapter->shown; i++) {
        const cJSON *object = parameter_at(chapter, look, i);
        values[count] = number_at(alone ? reply_item(object, "alone") : object, "sd", element);
        count += !isnan(values[count]);
    }
    return count ? special_median(values, count) : NAN;
}

static void plot_uncertainty(const struct chapter *chapter, int element, const char *label)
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

static void add_range(struct sheet *sheet, const cJSON *object, int element)
{
    struct range range = range_at(object, element);
    double margin = figure_margin(range.value, range.low, range.high);
    sheet_cell(sheet, "%s", figure_value(range.value, margin).text);
    sheet_cell(sheet, "%s", figure_interval(range.low, range.high, margin).text);
}

static void add_rows(const struct chapter *chapter, int element, const char *label,
                     struct sheet *sheet)
{
    for (size_t i = 0; i < chapter->shown; i++) {
        size_t sharers = 0, heard = 0;
        for (const cJSON *peer = reply_members(result_of(chapter, i), "shared_with"); peer;
             peer = peer->next, heard++)
            sharers += peer->valuedouble > 0.5;
        sheet_cell(sheet, "%s", i == 0 ? label : "");
        sheet_cell(sheet, "%s", chapter->subjects[i].name);
        add_range(sheet, result_of(chapter, i), element);
        add_range(sheet, reply_item(result_of(chapter, i), "alone"), element);
        sheet_cell(sheet, "%zu of %zu", sharers, heard);
    }
}

static void write_parameter(struct chapter *chapter, const cJSON *parameter, struct buffer *maps,
                            struct sheet *sheet)
{
    chapter->parameter = parameter->string;
    find_groups(chapter);
    chapter->colours = map_colours(chapter->groups, chapter->count);
    if (chapter->mapped)
        map_draw(maps,
                 &(struct map){parameter->string, chapter->fleet->topology, &chapter->fleet->names,
                               chapter->places, chapter->colours, find_bond, chapter});
    const cJSON *labels = reply_item(parameter, "labels");
    int size = cJSON_GetArraySize(labels);
    /* Of a covariance, only the variances. */
    int stride = strncmp(parameter->string, "covariance", 10) == 0 ? (int)sqrt(size) + 1 : 1;
    for (int element = 0; element < size && element < MOST_ELEMENTS * stride; element += stride) {
        const char *own = cJSON_GetStringValue(cJSON_GetArrayItem(labels, element));
        char *label = size > 1 && own ? memory_format("%s (%s)", parameter->string, own)
                                      : memory_text(parameter->string);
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
    for (const cJSON *node = chapter->history->looks[chapter->history->count - 1]->child; node;
         node = node->next)
        for (const cJSON *model = reply_members(node, "models"); model; model = model->next) {
            if (strcspn(model->string, "/") != length || strncmp(model->string, name, length) != 0)
                continue;
            chapter->subjects =
                memory_resize(chapter->subjects, chapter->count + 1, sizeof *chapter->subjects);
            chapter->subjects[chapter->count++] =
                (struct subject){memory_format("%s%s", node->string, model->string + length),
                                 node->string, model->string};
            chapter->mapped &= !model->string[length];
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
    if (spec->components != 1 && strcmp(model_type_name(spec->type), "mixture") == 0)
        page_element(page, "p", "Components are numbered by the first field of their means.");
    if (chapter->shown < chapter->count)
        page_element(page, "p", "Plots and the table show the first %zu of %zu.", chapter->shown,
                     chapter->count);
    chapter->groups = memory_new(chapter->count, sizeof *chapter->groups);
    struct sheet sheet = {.layout = "llrrrrr"};
    sheet_heading(&sheet, "Parameter|Node|Estimate|95% interval|Alone|95% interval|Shared with");
    const cJSON *parameter =
        reply_members(model_at(chapter, chapter->history->count - 1, 0), "parameters");
    for (size_t p = 0; parameter && p < MOST_PARAMETERS; p++, parameter = parameter->next)
        write_parameter(chapter, parameter, &maps, &sheet);
    if (maps.length)
        buffer_format(page, "<h3>Who shares what</h3><div class=\"maps\">%s</div>", maps.data);
    page_element(page, "h3", "Final estimates");
    char *id = memory_format("estimates-%zu", number);
    page_table(page, id, &sheet);
    for (size_t i = 0; i < chapter->count; i++)
        free(chapter->subjects[i].name);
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
           history->seconds[history->count - 1] < 5 * units[unit].seconds)
        unit++;
    chapter->time_label = units[unit].name;
    for (size_t i = 0; i < history->count; i++)
        chapter->times[i] = history->seconds[i] / units[unit].seconds;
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
                 figure_duration(history->seconds[history->count - 1]).text);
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
