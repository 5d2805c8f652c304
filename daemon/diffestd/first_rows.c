#include "first_rows.h"

#include "base/limits.h"
#include "base/memory.h"
#include "report/sheet.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

enum { SHOWN = 5 };

struct kept_row {
    char unit[LIMIT_NAME + 1];
    double time, numbers[LIMIT_FIELDS + 1];
};

struct model_rows {
    const struct model_spec *spec;
    uint64_t count;
    struct kept_row kept[SHOWN + 1];
};

struct first_rows {
    struct router *router;
    size_t count;
    struct model_rows models[];
};

/* Keeps the earliest, since units close their periods apart. */
static const struct refusal *take(void *context, const struct row *row)
{
    struct model_rows *model = context;
    size_t at = model->count < SHOWN ? (size_t)model->count : SHOWN;
    for (; at && model->kept[at - 1].time > row->time; at--)
        model->kept[at] = model->kept[at - 1];
    model->count++;
    span_show(model->kept[at].unit, sizeof model->kept[at].unit, row->unit);
    model->kept[at].time = row->time;
    memcpy(model->kept[at].numbers, row->numbers, model_row_width(model->spec) * sizeof(double));
    return NULL;
}

static void flush(void *context)
{
    (void)context;
}

struct first_rows *first_rows_new(const struct config *config, struct router *router)
{
    struct first_rows *rows =
        memory_new(1, sizeof *rows + config->model_count * sizeof *rows->models);
    rows->router = router;
    rows->count = config->model_count;
    router_restart(router, config->fields, config->field_count);
    for (struct model_rows *model = rows->models; model < rows->models + rows->count; model++) {
        model->spec = &config->models[model - rows->models];
        router_add(router, (struct row_sink){model->spec, take, flush, .context = model});
    }
    return rows;
}

void first_rows_free(struct first_rows *rows)
{
    free(rows);
}

static void add_time(struct sheet *sheet, double time)
{
    char text[64] = "-";
    struct tm parts;
    /* Where time_t has 32 bits, a later time does not fit. */
    if (fabs(time) < (sizeof(time_t) > 4 ? 1e12 : 0x1p31) &&
        gmtime_r(&(time_t){(time_t)floor(time)}, &parts))
        strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &parts);
    sheet_cell(sheet, "%s", text);
}

static void show_table(const struct model_rows *model, struct buffer *out)
{
    const struct model_spec *spec = model->spec;
    size_t width = model_row_width(spec), shown = model->count < SHOWN ? model->count : SHOWN;
    bool timed = !isnan(model->kept[0].time);
    size_t labels = (size_t)timed + (spec->by != NULL);
    char layout[LIMIT_FIELDS + 4] = {0};
    memset(layout, 'r', labels + width);
    memset(layout, 'l', labels);
    struct sheet sheet = {.layout = layout};
    if (timed)
        sheet_cell(&sheet, "time (UTC)");
    if (spec->by)
        sheet_cell(&sheet, "%s", spec->by);
    for (size_t i = 0; i < width; i++)
        sheet_cell(&sheet, "%s", model_row_field(spec, i));
    for (const struct kept_row *row = model->kept; row < model->kept + shown; row++) {
        if (timed)
            add_time(&sheet, row->time);
        if (spec->by)
            sheet_cell(&sheet, "%s", row->unit);
        if (spec->categories.count)
            sheet_cell(&sheet, "%s", spec->categories.items[(size_t)row->numbers[0]]);
        for (size_t i = 0; !spec->categories.count && i < width; i++)
            sheet_cell(&sheet, "%.8g", row->numbers[i]);
    }
    sheet_finish(&sheet, out);
}

void first_rows_show(const struct first_rows *rows, struct buffer *out)
{
    for (size_t i = 0; i < rows->count; i++) {
        const struct model_rows *model = &rows->models[i];
        if (!model->count && !(model->spec->period > 0))
            continue;
        buffer_text(out, "\n");
        sheet_line(out, "model %s: %" PRIu64 " row%s%s", model->spec->name, model->count,
                   model->count == 1 ? "" : "s", model->count > SHOWN ? ", starting with" : "");
        if (model->count)
            show_table(model, out);
        if (model->count && model->spec->period > 0 && isnan(model->kept[0].time))
            sheet_line(out, "  the input names no `time`, so all that a file already holds falls "
                            "into one period");
        const struct refusal *refusal = router_refusal(rows->router, i);
        char cause[TALLY_TEXT];
        if (refusal && model->spec->period > 0) {
            refusal_show(cause, refusal);
            sheet_line(out, "  last passed over (%s)", cause);
        }
    }
    /* What a period loses is of no line, and so of no file. */
    const struct rejected *lost = &router_tally(rows->router)->partly;
    if (lost->count && !lost->line_number)
        sheet_line(out, "lost in part (%s)", lost->cause);
}
