#include "input/reader.h"

#include "base/memory.h"
#include "input/influx.h"
#include "input/json_line.h"
#include "input/lines.h"
#include "input/table.h"
#include "input/timestamp.h"

#include <math.h>
#include <stdlib.h>

struct reader {
    struct line_settings settings;
    struct ledger *ledger;
    struct lines lines;
    struct table table;
    struct observation observation;
    struct buffer scratch;
    bool json_seen;
};

struct reader *reader_new(const struct line_settings *settings, const struct schema *schema,
                          struct ledger *ledger)
{
    struct reader *reader = memory_new(1, sizeof *reader);
    reader->ledger = ledger;
    if (settings) {
        struct line_settings *own = &reader->settings;
        own->format = settings->format;
        own->time = settings->time ? memory_text(settings->time) : NULL;
        own->time_format = settings->time_format ? memory_text(settings->time_format) : NULL;
        own->columns.count = settings->columns.count;
        own->columns.items = memory_new(own->columns.count, sizeof *own->columns.items);
        for (size_t i = 0; i < own->columns.count; i++)
            own->columns.items[i] = memory_text(settings->columns.items[i]);
    }
    reader->observation.notation.commas_separate = true;
    reader_bind(reader, schema);
    return reader;
}

void reader_free(struct reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->settings.columns.count; i++)
        free(reader->settings.columns.items[i]);
    free(reader->settings.columns.items);
    free(reader->settings.time);
    free(reader->settings.time_format);
    lines_free(&reader->lines);
    table_free(&reader->table);
    observation_free(&reader->observation);
    buffer_free(&reader->scratch);
    free(reader);
}

void reader_bind(struct reader *reader, const struct schema *schema)
{
    observation_bind(&reader->observation, schema, reader->settings.time);
    table_bind(&reader->table, &reader->settings.columns, &reader->observation, reader->ledger);
}

void reader_inherit(struct reader *reader, const struct reader *old)
{
    table_inherit(&reader->table, &old->table);
}

static bool read_time(struct reader *reader)
{
    struct observation *observation = &reader->observation;
    struct value *value = &observation->values[observation->time_field];
    const char *format = reader->settings.time_format;
    /* Seconds since boot pass through such numbers too, but they start lower. */
    const struct ledger *ledger = reader->ledger;
    bool first = !ledger->own.accepted && !(ledger->input && ledger->input->accepted);
    const char *doubt = first && !format ? timestamp_doubt(value->text) : NULL;
    if (doubt)
        return ledger_reject(reader->ledger,
                             (struct refusal){REJECT_AMBIGUOUS, reader->settings.time, doubt},
                             observation->line);
    if (value->text.length && timestamp_parse(value->text, format, &observation->time)) {
        /* So that a date can be a regressor. */
        if (value->refusal && value->refusal->kind == REJECT_NOT_A_NUMBER)
            *value = (struct value){.text = value->text, .number = observation->time};
        return true;
    }
    const char *cause = !value->text.length ? "the line has no time"
                        : format            ? "does not match `time_format`"
                                 : "neither ISO 8601 nor Unix time; give the input a `time_format`";
    return ledger_reject(reader->ledger,
                         (struct refusal){REJECT_BAD_TIME, reader->settings.time, cause},
                         observation->line);
}

static bool unless_malformed(struct reader *reader, const char *cause, struct span line)
{
    reader->observation.line = line;
    return !cause ||
           ledger_reject(reader->ledger, (struct refusal){REJECT_MALFORMED, NULL, cause}, line);
}

static bool read_json(struct reader *reader, struct span line)
{
    return unless_malformed(reader, json_line_read(line, &reader->scratch, &reader->observation),
                            line);
}

/* A byte-order mark may open any line, where files were joined. */
static inline struct span without_mark(struct span line)
{
    if (line.length >= 3 && !memcmp(line.at, "\xef\xbb\xbf", 3))
        span_skip(&line, 3);
    return line;
}

static inline bool read_line(struct reader *reader, struct span line)
{
    enum line_format format = reader->settings.format;
    line = without_mark(line);
    struct span text = span_trim(line);
    if (!text.length)
        return false;
    observation_clear(&reader->observation);
    if (format == FORMAT_INFLUX)
        return *text.at != '#' &&
               unless_malformed(reader, influx_read(text, &reader->scratch, &reader->observation),
                                text);
    if (format == FORMAT_JSON || (format == FORMAT_AUTO && *text.at == '{')) {
        reader->json_seen = true;
        table_settle(&reader->table);
        return read_json(reader, text);
    }
    bool read = table_read(&reader->table, line);
    /* Among lines of JSON, other text is no title. */
    if (!read && reader->json_seen && !reader->table.header.width)
        table_settle(&reader->table);
    return read;
}

static bool next_line(struct reader *reader, struct span *input, bool last)
{
    for (struct span line; lines_next(&reader->lines, input, last, reader->ledger, &line);)
        if (read_line(reader, line) && (!reader->settings.time || read_time(reader)))
            return true;
    if (last)
        table_settle(&reader->table);
    return false;
}

const struct observation *reader_next(struct reader *reader, struct span *input, bool last)
{
    return next_line(reader, input, last) ? &reader->observation : NULL;
}

static bool read_bare(struct reader *reader, struct span topic, struct span text)
{
    struct observation *observation = &reader->observation;
    observation->line = text;
    if (text.length >= 2 && *text.at == '"' && text.at[text.length - 1] == '"')
        text = (struct span){text.at + 1, text.length - 2};
    const char *slash = memrchr(topic.at, '/', topic.length);
    observation_offer(observation, slash ? span_between(slash + 1, span_end(topic)) : topic, text);
    observation_offer(observation, span_of("value"), text);
    return true;
}

static bool read_whole(struct reader *reader, struct span topic, struct span text)
{
    text = without_mark(text);
    while (text.length && (unsigned char)*text.at <= ' ')
        span_skip(&text, 1);
    while (text.length && (unsigned char)text.at[text.length - 1] <= ' ')
        text.length--;
    if (!text.length)
        return false;
    reader->ledger->line_number++;
    if (text.length > LIMIT_LINE)
        return ledger_reject(reader->ledger, line_too_long, text);
    observation_clear(&reader->observation);
    bool json = *text.at == '{' || reader->settings.format == FORMAT_JSON;
    return (json ? read_json(reader, text) : read_bare(reader, topic, text)) &&
           (!reader->settings.time || read_time(reader));
}

const struct observation *reader_message(struct reader *reader, struct span topic,
                                         struct span *payload)
{
    const struct line_settings *settings = &reader->settings;
    bool read;
    if (settings->columns.count || settings->format == FORMAT_CSV ||
        settings->format == FORMAT_INFLUX) {
        read = next_line(reader, payload, true);
    } else {
        read = payload->length && read_whole(reader, topic, *payload);
        payload->length = 0;
    }
    if (!read)
        return NULL;
    observation_offer(&reader->observation, span_of("topic"), topic);
    return &reader->observation;
}

static size_t cells_held(const struct cells *cells)
{
    return cells->capacity * sizeof *cells->items + cells->scratch.capacity;
}

static size_t header_held(const struct header *header)
{
    return header->line.capacity + cells_held(&header->cells) +
           header->names.size * (sizeof *header->names.buckets + sizeof *header->names.names / 2);
}

size_t reader_held(const struct reader *reader)
{
    const struct table *table = &reader->table;
    return reader->lines.partial.capacity + reader->scratch.capacity + table->preamble.capacity +
           table->open.capacity + table->sample.capacity + cells_held(&table->cells) +
           header_held(&table->header) + header_held(&table->rival) + header_held(&table->trial);
}

void reader_archive(struct reader *reader, struct archive *archive)
{
    archive_integer(archive, &reader->ledger->line_number);
    archive_flag(archive, &reader->json_seen);
    lines_archive(&reader->lines, archive);
    table_archive(&reader->table, archive);
    if (archive_loading(archive))
        reader_bind(reader, reader->observation.schema);
}

static const char *separator_name(char separator)
{
    switch (separator) {
    case ',':
        return "comma";
    case ';':
        return "semicolon";
    case '\t':
        return "tab";
    case SEPARATOR_BLANKS:
        return "spaces";
    default:
        return "none (one column)";
    }
}

void reader_describe(const struct reader *reader, struct buffer *out)
{
    const struct header *header = &reader->table.header;
    bool influx = reader->settings.format == FORMAT_INFLUX, table = header->width && !influx;
    buffer_format(out, "  format     %s\n",
                  influx              ? "InfluxDB line protocol"
                  : reader->json_seen ? table ? "JSON Lines and a table" : "JSON Lines"
                  : table             ? "table"
                                      : "unknown: no JSON and no header");
    const struct buffer *preamble = &reader->table.preamble;
    if (!table && !reader->json_seen && preamble->length) {
        char first[TALLY_TEXT];
        span_show(first, sizeof first,
                  (struct span){preamble->data, strcspn(preamble->data, "\n")});
        buffer_format(out, "  opens with %s\n", first);
    }
    if (!table)
        return;
    buffer_format(out, "  separator  %s%s\n  %s    ", separator_name(header->separator),
                  reader->observation.notation.decimal_comma ? ", with decimal commas" : "",
                  header->line.length ? "header " : "columns");
    for (size_t i = 0; i < header->names.count; i++) {
        char name[LIMIT_NAME + 1];
        span_show(name, sizeof name, header->names.names[i]);
        buffer_format(out, "%s%s", name, i + 1 < header->names.count ? " | " : "\n");
    }
}
