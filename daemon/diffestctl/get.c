/* `get`: a table, or one line per estimate as CSV or InfluxDB line protocol. */
#include "base/json.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "parts.h"
#include "report/reply.h"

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

static void write_instance(struct buffer *out, const char *node,
                           const struct instance_result *result, line_writer *write)
{
    char *name = memory_text(result->name), *instance = name + strcspn(name, "/");
    if (*instance)
        *instance++ = '\0';
    for (size_t p = 0; p < result->count; p++) {
        const struct parameter_result *parameter = &result->parameters[p];
        const struct marginals *pooled = &parameter->pooled, *alone = &parameter->alone;
        for (size_t i = 0; i < parameter->count; i++)
            write(out, &(struct line){{node, name, instance, parameter->name, parameter->labels[i]},
                                      {pooled->estimate[i], pooled->sd[i], pooled->low[i],
                                       pooled->high[i], alone->estimate[i], alone->sd[i],
                                       alone->low[i], alone->high[i], parameter->spread[i],
                                       (double)parameter->sharing, result->observations}});
    }
    free(name);
}

static void write_lines(struct buffer *out, const cJSON *reply, line_writer *write)
{
    for (const cJSON *entry = reply_members(reply, "models"); entry; entry = entry->next) {
        struct instance_result *result = reply_instance(entry);
        write_instance(out, reply_text(reply, "node"), result, write);
        result_free(result);
    }
}

static void write_csv_header(struct buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(tag_names); i++)
        buffer_format(out, "%s%s", i ? "," : "", tag_names[i]);
    for (size_t i = 0; i < COUNT_OF(value_names); i++)
        buffer_format(out, ",%s", value_names[i]);
    buffer_text(out, "\n");
}

static void render_csv(struct buffer *out, const struct reply_part *part)
{
    if (part->first)
        write_csv_header(out);
    write_lines(out, part->json, write_csv);
}

static void render_influx(struct buffer *out, const struct reply_part *part)
{
    write_lines(out, part->json, write_influx);
}

static void render_table(struct buffer *out, const struct reply_part *part)
{
    buffer_text(out, part->first ? "" : "\n");
    reply_table(out, part->json);
}

int command_get(const struct client *client)
{
    return parts_ask(client, client_request(client, "get"),
                     client->output == OUTPUT_CSV      ? render_csv
                     : client->output == OUTPUT_INFLUX ? render_influx
                                                       : render_table,
                     NULL);
}
