#include "replay_page.h"

#include "base/memory.h"
#include "report/parameters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PARAMETERS = 12, MOST_NAMED = 6, MOST_GROUPS = 4 };

/* Who shares one parameter. Groups are numbered from 1, largest first; 0 is for those alone. */
struct page_grouping {
    size_t *numbers; /* of each unit */
    size_t count;
};

static bool pool_together(const struct instance_result *a, const struct instance_result *b,
                          const char *parameter)
{
    const struct comparison *out = result_comparison(result_parameter(a, parameter), b->source);
    const struct comparison *back = result_comparison(result_parameter(b, parameter), a->source);
    return (out || back) && (!out || out->verdict == VERDICT_SHARED) &&
           (!back || back->verdict == VERDICT_SHARED);
}

/* Each unit joins the group of the first before it with which it pools. */
static struct page_grouping find_groups(struct arena *arena, const struct replayed_unit *units,
                                        size_t count, const char *parameter)
{
    size_t *firsts = arena_new(arena, count, sizeof *firsts);
    size_t *sizes = arena_new(arena, count, sizeof *sizes);
    for (size_t i = 0; i < count; i++) {
        size_t other = 0;
        while (other < i && !pool_together(units[i].result, units[other].result, parameter))
            other++;
        firsts[i] = other < i ? firsts[other] : i;
        sizes[firsts[i]]++;
    }
    struct page_grouping groups = {arena_new(arena, count, sizeof *groups.numbers), 0};
    for (;;) {
        size_t largest = 0;
        for (size_t i = 0; i < count; i++)
            largest = sizes[i] > sizes[largest] ? i : largest;
        if (sizes[largest] < 2)
            return groups;
        sizes[largest] = 0;
        groups.count++;
        for (size_t i = 0; i < count; i++)
            groups.numbers[i] = firsts[i] == largest ? groups.count : groups.numbers[i];
    }
}

/* Appends "3 units (a, b, c)", if the group has any. */
static void describe_group(struct buffer *text, const struct replayed_unit *units, size_t count,
                           const struct page_grouping *groups, size_t number)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += groups->numbers[i] == number;
    if (!size)
        return;
    buffer_format(text, "%s%s%zu %s", text->length ? "; " : "", size == count ? "all " : "", size,
                  number == 1 ? "share one value"
                  : number    ? "share another"
                              : "in no group");
    for (size_t i = 0, named = 0; size <= MOST_NAMED && size < count && i < count; i++)
        if (groups->numbers[i] == number) {
            named++;
            buffer_format(text, "%s%s%s", named == 1 ? " (" : ", ", units[i].result->source,
                          named == size ? ")" : "");
        }
}

static bool stands_apart(const struct replayed_unit *unit, const char *name)
{
    const struct parameter_result *parameter = result_parameter(unit->result, name);
    return parameter && parameter->verdict == VERDICT_DIFFERS;
}

static bool is_compared(const struct replayed_unit *units, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t p = 0; p < units[i].result->count; p++)
            if (units[i].result->parameters[p].compared)
                return true;
    return false;
}

void page_loners(struct replay_page *report, const struct replayed_unit *units, size_t count)
{
    struct buffer text = {0};
    for (size_t p = 0; p < units->result->count && p < MOST_PARAMETERS; p++) {
        const char *name = units->result->parameters[p].name;
        struct page_grouping groups = find_groups(&report->arena, units, count, name);
        size_t alone = 0, named = 0;
        for (size_t i = 0; i < count; i++)
            alone += !groups.numbers[i];
        for (size_t i = 0; alone <= MOST_NAMED && 2 * alone < count && i < count; i++)
            if (!groups.numbers[i] && !page_standing(&units[i].alerts) &&
                stands_apart(&units[i], name))
                buffer_format(&text, "%s%s",
                              named++       ? ", "
                              : text.length ? "; "
                                            : "",
                              units[i].result->source);
        if (named)
            buffer_format(&text, " (%s)", name);
    }
    if (text.length)
        page_element(&report->page, "p", "Unlike all others in %s, though not in alert: %s.",
                     units->spec->name, text.data);
    buffer_free(&text);
}

void page_groups(struct replay_page *report, const struct replayed_unit *units, size_t count)
{
    if (!is_compared(units, count))
        return;
    struct sheet sheet = {.layout = "lw"};
    sheet_heading(&sheet, "Parameter|Units");
    for (size_t p = 0; p < units->result->count && p < MOST_PARAMETERS; p++) {
        const char *name = units->result->parameters[p].name;
        struct page_grouping groups = find_groups(&report->arena, units, count, name);
        struct buffer text = {0};
        for (size_t number = 1; number <= groups.count && number <= MOST_GROUPS; number++)
            describe_group(&text, units, count, &groups, number);
        if (groups.count > MOST_GROUPS)
            buffer_format(&text, "; %zu smaller group%s", groups.count - MOST_GROUPS,
                          page_plural(groups.count - MOST_GROUPS));
        describe_group(&text, units, count, &groups, 0);
        sheet_cell(&sheet, "%s", name);
        sheet_cell(&sheet, "%s", text.data);
        buffer_free(&text);
    }
    page_element(&report->page, "h2", "Who shares what in %s", units->spec->name);
    page_table(&report->page,
               arena_keep(&report->arena,
                          memory_format("groups-%zu", (size_t)(units - report->units) + 1)),
               &sheet);
}

static void plot_parameter(struct replay_page *report, const struct replayed_unit *units,
                           size_t count, const struct parameter_result *parameter)
{
    struct arena *arena = &report->arena;
    struct page_grouping groups = find_groups(arena, units, count, parameter->name);
    struct estimate_row *rows = arena_new(arena, count, sizeof *rows);
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        const struct parameter_result *own = result_parameter(units[i].result, parameter->name);
        size_t group = groups.numbers[i];
        if (own && own->count == parameter->count)
            rows[used++] =
                (struct estimate_row){units[i].result->source,
                                      page_standing(&units[i].alerts) ? "alert"
                                      : group == 1                    ? "shared"
                                                                      : "apart",
                                      group ? arena_keep(arena, memory_format("group %zu", group))
                                      : own->compared ? verdict_name(own->verdict)
                                                      : "",
                                      units[i].result->has_alone ? &own->alone : &own->pooled};
    }
    page_estimates(&report->page, parameter, rows, used);
}

static void add_estimate(struct sheet *sheet, struct element element)
{
    double margin = figure_margin(element.value, element.low, element.high);
    sheet_cell(sheet, "%s", figure_value(element.value, margin).text);
    sheet_cell(sheet, "%s", figure_interval(element.low, element.high, margin).text);
}

static void add_rows(struct sheet *sheet, const struct replayed_unit *units, size_t count,
                     const struct parameter_result *parameter, size_t element)
{
    char *label = report_element_label(parameter, element);
    for (size_t i = 0, rows = 0; i < count; i++) {
        const struct parameter_result *own = result_parameter(units[i].result, parameter->name);
        if (!own || own->count != parameter->count)
            continue;
        sheet_cell(sheet, rows++ ? "" : "%s%s%s", parameter->name, *label ? ": " : "", label);
        sheet_cell(sheet, "%s", units[i].result->source);
        add_estimate(sheet, report_element(own, &own->pooled, element));
        add_estimate(sheet, report_element(own, &own->alone, element));
        sheet_cell(sheet, "%zu of %zu", own->sharing, own->compared);
    }
    free(label);
}

void page_model(struct replay_page *report, const struct replayed_unit *units, size_t count,
                size_t number)
{
    struct buffer *page = &report->page;
    struct sheet sheet = {.layout = "llrrrrr"};
    sheet_heading(&sheet, "Parameter|Unit|Pooled|95% interval|Alone|95% interval|Shared with");
    page_element(page, "h3", "Parameters");
    page_element(page, "p class=\"note\"",
                 "Each unit's own estimate, with its 95%% interval. Red units are in alert, blue "
                 "ones form the largest group, and grey ones are in another or none.%s",
                 units->spec->components != 1 && result_component(units->result, "mean", 1)
                     ? " Components are numbered by the first field of their means."
                     : "");
    for (size_t p = 0; p < units->result->count && p < MOST_PARAMETERS; p++) {
        const struct parameter_result *parameter = &units->result->parameters[p];
        plot_parameter(report, units, count, parameter);
        for (size_t k = 0; k < report_element_count(parameter); k++)
            add_rows(&sheet, units, count, parameter, k);
    }
    buffer_text(page, "<details><summary>The estimates as a table</summary>");
    page_table(page, arena_keep(&report->arena, memory_format("estimates-%zu", number)), &sheet);
    buffer_text(page, "</details>");
}
