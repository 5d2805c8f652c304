/* `get`: a table, or one line per estimate as CSV or InfluxDB line protocol. */
#include "base/json.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "client.h"
#include "report/reply.h"
#include "report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const tag_names[] = {"node", "model", "instance", "parameter", "label"};
static const char *const value_names[] = {"estimate", "sd",          "low",         "high",
                                          "alone",    "alone_sd",    "alone_low",   "alone_high",
                                          "spread",   "shared_with", "observations"};

struct line {
    const char *tags[COUNT_OF(tag_names)];
    double values[COUNT_OF(value_names)]; /* NAN: not known */
};

typedef void line_writer(struct buffer *out, const struct line *line);

static void write_csv_text(struct buffer *out, const char *text)
{
    char *safe = memory_text(text);
    text_make_printable(safe);
    bool quoted = strpbrk(safe, ",;\" ");
    buffer_text(out, quoted ? "\"" : "");
    /* A spreadsheet would run such a cell as a formula. */
    if (*safe && strchr("=+-@", *safe))
        buffer_text(out, "'");
    for (const char *at = safe; *at; at++)
        buffer_append(out, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    buffer_text(out, quoted ? "\"" : "");
    free(safe);
}

static void write_csv(struct buffer *out, const struct line *line)
{
    for (size_t i = 0; i < COUNT_OF(line->tags); i++) {
        buffer_text(out, i ? "," : "");
        write_csv_text(out, line->tags[i]);
    }
    for (size_t i = 0; i < COUNT_OF(line->values); i++) {
        buffer_text(out, ",");
        if (isfinite(line->values[i]))
            json_write_number(out, line->values[i], NUMBER_EXACT);
    }
    buffer_text(out, "\n");
}

static void write_influx_tag(struct buffer *out, const char *name, const char *text)
{
    char *safe = memory_text(text);
    text_make_printable(safe);
    buffer_format(out, ",%s=", name);
    for (const char *at = safe; *at; at++) {
        if (strchr(", =", *at))
            buffer_text(out, "\\");
        /* Readers disagree on a backslash in a tag, and a last one swallows the separator. */
        buffer_append(out, *at == '\\' ? "_" : at, 1);
    }
    free(safe);
}

static void write_influx(struct buffer *out, const struct line *line)
{
    buffer_text(out, "diffestd");
    for (size_t i = 0; i < COUNT_OF(line->tags); i++)
        if (*line->tags[i])
            write_influx_tag(out, tag_names[i], line->tags[i]);
    const char *separator = " ";
    for (size_t i = 0; i < COUNT_OF(line->values); i++) {
        if (isfinite(line->values[i])) {
            buffer_format(out, "%s%s=", separator, value_names[i]);
            json_write_number(out, line->values[i], NUMBER_EXACT);
            separator = ",";
        }
    }
    buffer_text(out, "\n");
}

static void write_parameter(struct buffer *out, const char *node, const cJSON *model,
                            const cJSON *parameter, line_writer *write)
{
    size_t count = (size_t)cJSON_GetArraySize(reply_item(parameter, "labels"));
    struct element *pooled = reply_elements(parameter, "estimate", count);
    struct element *alone = reply_elements(reply_item(parameter, "alone"), "estimate", count);
    struct element *spread = reply_elements(parameter, "spread", count);
    char *name = memory_text(model->string), *instance = name + strcspn(name, "/");
    if (*instance)
        *instance++ = '\0';
    double sharing = 0;
    for (const cJSON *other = reply_members(parameter, "shared_with"); other; other = other->next)
        sharing += other->valuedouble >= REPORT_SHARED;
    for (size_t i = 0; i < count; i++)
        write(out, &(struct line){{node, name, instance, parameter->string, pooled[i].label},
                                  {pooled[i].value, pooled[i].sd, pooled[i].low, pooled[i].high,
                                   alone[i].value, alone[i].sd, alone[i].low, alone[i].high,
                                   spread[i].value, sharing, reply_number(model, "observations")}});
    free(name);
    free(pooled);
    free(alone);
    free(spread);
}

static void write_lines(struct buffer *out, const cJSON *reply, line_writer *write)
{
    for (const cJSON *model = reply_members(reply, "models"); model; model = model->next)
        for (const cJSON *item = reply_members(model, "parameters"); item; item = item->next)
            write_parameter(out, reply_text(reply, "node"), model, item, write);
}

static void render_csv(struct buffer *out, const cJSON *reply)
{
    for (size_t i = 0; i < COUNT_OF(tag_names); i++)
        buffer_format(out, "%s%s", i ? "," : "", tag_names[i]);
    for (size_t i = 0; i < COUNT_OF(value_names); i++)
        buffer_format(out, ",%s", value_names[i]);
    buffer_text(out, "\n");
    write_lines(out, reply, write_csv);
}

static void render_influx(struct buffer *out, const cJSON *reply)
{
    write_lines(out, reply, write_influx);
}

int command_get(const struct client *client)
{
    return client_ask(client, client_request(client, "get"),
                      client->output == OUTPUT_CSV      ? render_csv
                      : client->output == OUTPUT_INFLUX ? render_influx
                                                        : report_get);
}
