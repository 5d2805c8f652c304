#include "replay_page.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    WEEK = 7 * 86400,
    FINE_CELLS = 1024,
    COARSE_CELLS = 128,
    MOST_POINTS = 100000, /* in all plots of readings, which keeps the file to a few megabytes */
    LEAST_POINTS = 24,
    OPEN_PLOTS = 6,
};

struct trace_shape replay_page_shape(size_t nodes)
{
    return (struct trace_shape){nodes * FINE_CELLS > MOST_POINTS ? COARSE_CELLS : FINE_CELLS, WEEK};
}

/* The units. */

static void add_unit(struct replay_page *report, size_t node, const struct model_spec *spec,
                     const struct instance_result *result)
{
    const char *value = result->name + strlen(spec->name) + (spec->by != NULL);
    struct replayed_unit unit = {
        node, spec, {report->fleet->names.items[node], spec->name, value}, .result = result};
    for (size_t i = 0; i < report->alerts->count; i++) {
        const struct alert *alert = report->alerts->items[i];
        if (subject_compare(&alert->subject, &unit.subject) != 0)
            continue;
        unit.alerts.items = arena_grow(&report->arena, unit.alerts.items, unit.alerts.count,
                                       sizeof(struct alert *));
        unit.alerts.items[unit.alerts.count++] = alert;
    }
    const struct trace *trace = traces_find(report->traces[node], spec->name, value, 0);
    if (trace && !isnan(trace->last_time)) {
        report->from = fmin(report->from, (double)trace->oldest * trace->width);
        report->to = fmax(report->to, trace->last_time);
    }
    report->units = arena_grow(&report->arena, report->units, report->count, sizeof unit);
    report->units[report->count++] = unit;
}

static const struct model_spec *find_spec(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->model_count; i++)
        if (strcmp(config->models[i].name, name) == 0)
            return &config->models[i];
    return NULL;
}

static void add_model(struct replay_page *report, const char *name)
{
    for (size_t node = 0; node < report->history->count; node++) {
        const struct model_spec *spec = find_spec(report->fleet->configs[node], name);
        const struct result_list *results = &report->history->nodes[node];
        for (size_t i = 0; spec && i < results->count; i++) {
            const char *instance = results->items[i]->name;
            if (strcspn(instance, "/") == strlen(name) && !strncmp(instance, name, strlen(name)))
                add_unit(report, node, spec, results->items[i]);
        }
    }
}

static void gather_units(struct replay_page *report)
{
    const struct fleet *fleet = report->fleet;
    report->from = report->to = NAN;
    for (size_t i = 0; i < fleet->loaded_count; i++)
        for (size_t k = 0; k < fleet->loaded[i]->model_count; k++) {
            const char *name = fleet->loaded[i]->models[k].name;
            size_t first = 0;
            while (!find_spec(fleet->loaded[first], name))
                first++;
            if (first == i)
                add_model(report, name);
        }
}

size_t replay_page_model_size(const struct replay_page *report, size_t first)
{
    size_t end = first;
    while (end < report->count &&
           strcmp(report->units[end].spec->name, report->units[first].spec->name) == 0)
        end++;
    return end - first;
}

void replay_page_address(const void *context, struct subject subject, struct buffer *address)
{
    const struct replay_page *report = context;
    for (size_t i = 0; i < report->count && !address->length; i++)
        if (subject_compare(&report->units[i].subject, &subject) == 0)
            buffer_format(address, "#unit-%zu", i + 1);
}

/* Their readings. */

static struct trace *find_typical(const struct replay_page *report, const char *model, size_t field)
{
    const struct trace **all = NULL;
    size_t count = 0;
    for (size_t node = 0; node < report->history->count; node++)
        traces_gather(report->traces[node], model, field, &all, &count);
    struct trace *typical = trace_typical(all, count);
    free(all);
    return typical;
}

static void write_unit(struct replay_page *report, const struct replayed_unit *unit,
                       struct trace *const *typical, bool open)
{
    struct buffer *page = &report->page;
    char *name = page_subject(unit->subject);
    /* A link to what a closed list holds opens it. */
    buffer_format(page, "\n<details%s>", open ? " open=\"open\"" : "");
    if (unit->alerts.count)
        page_element(page, "summary", "%s: %zu alert%s", name, unit->alerts.count,
                     page_plural(unit->alerts.count));
    else
        page_element(page, "summary", "%s", name);
    buffer_format(page, "<div id=\"unit-%zu\">", (size_t)(unit - report->units) + 1);
    size_t points = MOST_POINTS / report->count;
    for (size_t i = 0; traces_field(unit->spec, i); i++) {
        const struct trace *trace =
            traces_find(report->traces[unit->node], unit->spec->name, unit->subject.instance, i);
        if (trace && !isnan(trace->last_time))
            page_readings(page, &(struct readings){unit->subject,
                                                   unit->spec,
                                                   i,
                                                   trace,
                                                   typical[i],
                                                   {NAN, NAN, NAN},
                                                   NULL,
                                                   &unit->alerts,
                                                   (double)trace->oldest * trace->width,
                                                   report->to,
                                                   points > LEAST_POINTS ? points : LEAST_POINTS});
    }
    buffer_text(page, "</div></details>");
    free(name);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct replayed_unit *a = *(const struct replayed_unit *const *)left,
                               *b = *(const struct replayed_unit *const *)right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank)
                              : strverscmp(a->result->source, b->result->source);
}

static void write_readings(struct replay_page *report, const struct replayed_unit *units,
                           size_t count)
{
    struct trace *typical[TRACES_PER_UNIT];
    for (size_t i = 0; i < TRACES_PER_UNIT; i++)
        typical[i] = find_typical(report, units->spec->name, i);
    page_element(&report->page, "h3", "Readings");
    const struct replayed_unit **sorted =
        arena_new(&report->arena, count, sizeof(struct replayed_unit *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &units[i];
    qsort(sorted, count, sizeof(struct replayed_unit *), compare_ranks);
    for (size_t i = 0; i < count; i++)
        write_unit(report, sorted[i], typical, !i || (sorted[i]->alerts.count && i < OPEN_PLOTS));
    for (size_t i = 0; i < TRACES_PER_UNIT; i++)
        trace_free(typical[i]);
}

/* The frame. */

static void write_notes(struct buffer *page, const struct replay_history *history)
{
    if (!history->noted)
        return;
    size_t first = history->noted > HISTORY_NOTES ? history->noted - HISTORY_NOTES : 0;
    buffer_text(page, "<details><summary>Who left a group, and when</summary>");
    if (first)
        page_element(page, "p", "The last %d of %zu times.", HISTORY_NOTES, history->noted);
    struct sheet sheet = {.layout = "llw"};
    sheet_heading(&sheet, "After|Node|Event");
    for (size_t i = first; i < history->noted; i++) {
        const struct note *note = &history->notes[i % HISTORY_NOTES];
        sheet_cell(&sheet, "%s", figure_duration(note->seconds).text);
        sheet_cell(&sheet, "%s", note->node);
        sheet_cell(&sheet, "%s", note->message);
    }
    page_table(page, "events", &sheet);
    buffer_text(page, "</details>");
}

static void write_traffic(struct replay_page *report)
{
    size_t nodes = report->fleet->names.count;
    if (nodes > 1)
        page_element(&report->page, "p class=\"note\"",
                     "Each of the %s nodes sent %s on average%s.", figure_count((double)nodes).text,
                     figure_bytes((double)report->bytes / (double)nodes).text,
                     report->skipped ? ", heartbeats in long silences aside" : "");
}

enum status replay_page_save(struct replay_page *report, const char *path)
{
    struct buffer *page = &report->page;
    gather_units(report);
    page_begin(page, "What the replay found", NULL);
    page_findings(report);
    for (size_t i = 0; i < report->count; i += replay_page_model_size(report, i))
        page_groups(report, &report->units[i], replay_page_model_size(report, i));
    if (report->flaws->count) {
        page_element(page, "h2", "Lines that were not used");
        page_table(page, "rejected", report->flaws);
    }
    for (size_t i = 0, number = 1; i < report->count; i += replay_page_model_size(report, i)) {
        const struct replayed_unit *units = &report->units[i];
        page_element(page, "h2", "%s (%s)", units->spec->name, model_type_name(units->spec->type));
        write_readings(report, units, replay_page_model_size(report, i));
        page_model(report, units, replay_page_model_size(report, i), number++);
    }
    write_notes(page, report->history);
    write_traffic(report);
    arena_free(&report->arena);
    return page_save(page, path);
}
