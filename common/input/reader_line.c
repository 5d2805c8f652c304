/* One line, in whichever format, to an observation. */
#include "input/reader_state.h"

#include "input/influx.h"
#include "input/json_line.h"
#include "input/labelled.h"
#include "input/prefix.h"

static bool reject(struct reader *reader, const char *cause, struct span line)
{
    return ledger_reject(reader->ledger, (struct refusal){REJECT_MALFORMED, NULL, cause}, line);
}

static void read_again(struct reader *reader, struct span lines)
{
    struct buffer again = {0};
    buffer_append(&again, lines.at, lines.length);
    if (reader->again_left.length) {
        buffer_text(&again, "\n");
        buffer_append(&again, reader->again_left.at, reader->again_left.length);
    }
    buffer_free(&reader->again);
    reader->again = again;
    reader->again_left = span_held(&again);
    reader->busy = true;
}

/* Quotes that span lines. */

/* Of lines that are read again only the last may open a quote: each of the others was within one
 * already, and holding them over and over would take quadratic time. */
bool reader_hold_open(struct reader *reader, struct span line)
{
    if (reader->again_left.length)
        return reject(reader, influx_open_string, line);
    buffer_append(&reader->open, line.at, line.length);
    reader->open_count = 1;
    return false;
}

/* The first line was cut short within its quotes, and must not swallow the good ones after it. */
static void abandon_open(struct reader *reader)
{
    struct span lines = span_held(&reader->open);
    reject(reader, influx_open_string, span_take_line(&lines));
    if (lines.length)
        read_again(reader, lines);
    buffer_free(&reader->open);
}

static enum table_result try_joined(struct reader *reader)
{
    struct span lines = span_held(&reader->open);
    if (reader->settings.format != FORMAT_INFLUX)
        return table_try_joined(&reader->table, lines);
    const char *cause = influx_read(span_trim(lines), &reader->scratch, &reader->observation);
    return !cause ? TABLE_ROW : cause == influx_open_string ? TABLE_OPEN : TABLE_NOTHING;
}

/* Returns whether the line completes a reading, which it then becomes. */
static __attribute__((noinline)) bool continue_open(struct reader *reader, struct span *line)
{
    buffer_text(&reader->open, "\n");
    buffer_append(&reader->open, line->at, line->length);
    enum table_result result = span_holds(*line, '"') ? try_joined(reader) : TABLE_OPEN;
    reader->open_count++;
    if (result == TABLE_ROW) {
        buffer_free(&reader->joined);
        reader->joined = reader->open;
        reader->open = (struct buffer){0};
        *line = span_held(&reader->joined);
        return line->length <= LIMIT_LINE || ledger_reject(reader->ledger, line_too_long, *line);
    }
    if (result == TABLE_NOTHING || reader->open_count >= LIMIT_QUOTED_LINES ||
        reader->open.length > LIMIT_LINE)
        abandon_open(reader);
    return false;
}

/* JSON. */

static __attribute__((noinline)) void supply_prefix(struct reader *reader)
{
    struct span rest = reader->prefix;
    prefix_supply_time(&reader->observation, prefix_take_time(&rest));
    rest = span_trim(rest);
    rest.length -= rest.length && strchr(":,;", rest.at[rest.length - 1]);
    observation_supply(&reader->observation, span_of("topic"), rest);
}

bool reader_next_element(struct reader *reader)
{
    if (!reader->batch.rest.length ||
        !batch_next(&reader->batch, &reader->scratch, &reader->observation)) {
        reader->batch.rest.length = 0;
        return false;
    }
    if (reader->prefix.length)
        supply_prefix(reader);
    return true;
}

static inline bool read_json(struct reader *reader, struct span line, const char *start)
{
    struct span json = span_between(start, span_end(line));
    reader->form = FORM_JSON;
    reader->prefix = span_between(line.at, start);
    reader->observation.line = line;
    const char *cause = *start == '['
                            ? batch_start(&reader->batch, json)
                            : json_line_read(json, &reader->scratch, &reader->observation);
    if (cause)
        return reject(reader, cause, line);
    if (*start == '[') {
        reader->busy = true;
        return false;
    }
    if (reader->prefix.length)
        supply_prefix(reader);
    return true;
}

static bool opens_array(struct span text)
{
    size_t next = 1;
    while (next < text.length && (unsigned char)text.at[next] <= ' ')
        next++;
    return *text.at == '[' && next < text.length &&
           (text.at[next] == '{' || (text.at[next] == ']' && next + 1 == text.length));
}

/* Where an object, or an array of them, begins that runs to the end of the line. Or NULL. */
static const char *find_json(struct span text)
{
    char last = text.at[text.length - 1];
    const char *brace = last == '}' || last == ']' ? memchr(text.at, '{', text.length) : NULL;
    if (!brace || *text.at == '#')
        return NULL;
    struct span before = span_trim(span_between(text.at, brace));
    struct span after = span_trim(span_between(brace + 1, span_end(text)));
    if (!after.length || *after.at != '"' || span_holds(before, '"'))
        return NULL;
    if (last == '}')
        return brace;
    return before.length && before.at[before.length - 1] == '[' ? span_end(before) - 1 : NULL;
}

/* Labelled values. */

static void accept_labels(struct reader *reader)
{
    reader->labels_seen = true;
    table_settle(&reader->table);
    read_again(reader, span_held(&reader->labelled));
    buffer_free(&reader->labelled);
}

/* "Temperature: 25" may also be a title above a table, but no title comes twice. Returns whether
 * the line was taken. */
static bool hold_labelled(struct reader *reader, struct span text)
{
    uint64_t fields = labelled_probe(text, &reader->observation);
    if (!fields)
        return false;
    buffer_append(&reader->labelled, text.at, text.length);
    buffer_text(&reader->labelled, "\n");
    if (reader->labelled_fields & fields)
        accept_labels(reader);
    reader->labelled_fields |= fields;
    return true;
}

static bool read_labelled(struct reader *reader, struct span text)
{
    reader->form = FORM_LABELLED;
    reader->observation.line = text;
    return labelled_read(text, &reader->observation) ||
           (*text.at != '#' && reject(reader, "text among the labelled values", text));
}

bool reader_release(struct reader *reader)
{
    if (reader->open.length) {
        abandon_open(reader);
    } else if (reader->labelled.length) {
        accept_labels(reader);
    } else {
        table_settle(&reader->table);
        return false;
    }
    return true;
}

/* Choosing among them. */

static __attribute__((noinline)) bool read_unknown(struct reader *reader, struct span line,
                                                   struct span text)
{
    enum line_format format = reader->settings.format;
    if (format == FORMAT_INFLUX) {
        reader->form = FORM_INFLUX;
        reader->observation.line = text;
        if (*text.at == '#')
            return false;
        const char *cause = influx_read(text, &reader->scratch, &reader->observation);
        return !cause || (cause == influx_open_string ? reader_hold_open(reader, line)
                                                      : reject(reader, cause, text));
    }
    if (format == FORMAT_CSV)
        return reader_row(reader, line);
    bool table = format == FORMAT_AUTO && table_is_certain(&reader->table);
    const char *json = *text.at == '{' || opens_array(text) ? text.at
                       : table                              ? NULL
                                                            : find_json(text);
    if (json || format == FORMAT_JSON) {
        reader->json_seen = true;
        table_settle(&reader->table);
        if (!json)
            return reject(reader, "not a JSON object; write one object on each line", text);
        return read_json(reader, text, json);
    }
    if (reader->labels_seen)
        return read_labelled(reader, text);
    if (!table && hold_labelled(reader, text))
        return false;
    bool read = reader_row(reader, line);
    if (reader->labelled.length && table_is_certain(&reader->table))
        buffer_free(&reader->labelled);
    /* Among lines of JSON, other text is no title. */
    if (!read && reader->json_seen && !reader->table.header.width)
        table_settle(&reader->table);
    return read;
}

/* A byte-order mark may open any line, where files were joined. */
static inline struct span without_mark(struct span line)
{
    if (line.length >= 3 && !memcmp(line.at, "\xef\xbb\xbf", 3))
        span_skip(&line, 3);
    return line;
}

bool reader_any_line(struct reader *reader, struct span line)
{
    if (reader->open.length && !continue_open(reader, &line))
        return false;
    observation_clear(&reader->observation);
    if (line.length && *line.at == '{' && reader->form == FORM_JSON)
        return read_json(reader, line, line.at);
    line = without_mark(line);
    struct span text = span_trim(line);
    return text.length && read_unknown(reader, line, text);
}

/* Messages. */

static bool read_bare(struct reader *reader, struct span text)
{
    struct observation *observation = &reader->observation;
    reader->form = FORM_BARE;
    observation->line = text;
    if (text.length >= 2 && *text.at == '"' && text.at[text.length - 1] == '"')
        text = (struct span){text.at + 1, text.length - 2};
    observation_offer(observation, reader_bare_name(reader), text);
    observation_offer(observation, span_of("value"), text);
    return true;
}

bool reader_whole_message(struct reader *reader, struct span text)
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
    if (*text.at == '{' || opens_array(text) || reader->settings.format == FORMAT_JSON)
        return read_json(reader, text, text.at);
    return labelled_probe(text, &reader->observation) ? read_labelled(reader, text)
                                                      : read_bare(reader, text);
}
