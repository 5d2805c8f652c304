/* A reader's state and its rejections, in words. */
#include "input/reader_state.h"

#include "input/influx.h"
#include "input/json_line.h"
#include "input/labelled.h"
#include "input/nearest.h"

/* A radio's log has thousands of lines from other sensors, so later hints are reused. */
enum { FRESH_HINTS = 256 };

static void offer_names(struct reader *reader, struct span line, struct nearest *nearest)
{
    struct observation *observation = &reader->observation;
    const struct lookup *columns = &reader->table.header.names;
    struct span label =
        observation->narrow ? observation->values[observation->label_field].text : (struct span){0};
    if (label.length) {
        nearest_offer(nearest, label);
        return;
    }
    /* The reader's own scratch holds texts of the observation. */
    struct buffer scratch = {0};
    struct observation names = {0};
    observation_bind(&names, &(struct schema){0}, NULL);
    names.nearest = nearest;
    names.nested = names.any_case = true;
    const char *brace = memchr(line.at, '{', line.length);
    if (reader->form == FORM_JSON && brace)
        json_line_read(span_between(brace, span_end(line)), &scratch, &names);
    else if (reader->form == FORM_INFLUX)
        influx_read(line, &scratch, &names);
    else if (reader->form == FORM_LABELLED)
        labelled_read(line, &names);
    else if (reader->form == FORM_BARE)
        nearest_offer(nearest, reader_bare_name(reader));
    for (size_t i = 0; reader->form == FORM_ROW && i < columns->count; i++)
        nearest_offer(nearest, columns->names[i]);
    observation_free(&names);
    buffer_free(&scratch);
}

const char *reader_explain(void *context, const struct refusal *refusal, struct span line)
{
    struct reader *reader = context;
    const struct observation *observation = &reader->observation;
    bool absent = refusal->cause == value_absent.cause || refusal->cause == time_absent;
    size_t field = absent ? observation_field(observation, span_of(refusal->field)) : LOOKUP_NONE;
    if (field == LOOKUP_NONE || observation->values[field].text.at)
        return refusal->cause;
    if (++reader->hints > FRESH_HINTS && reader->hints % FRESH_HINTS)
        return reader->hint_field == refusal->field ? reader->hint.data : refusal->cause;
    struct span names = reader->form == FORM_ROW ? span_held(&reader->table.header.line) : line;
    struct nearest nearest = {.wanted = refusal->field};
    buffer_clear(&reader->hint);
    buffer_text(&reader->hint, refusal->cause);
    if (span_is_utf8(names))
        offer_names(reader, line, &nearest);
    else
        buffer_text(&reader->hint, "; the text is not UTF-8, so give the input an `encoding`");
    nearest_show(&nearest, &reader->hint);
    reader->hint_field = refusal->field;
    return reader->hint.data;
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
    bool influx = reader->settings.format == FORMAT_INFLUX,
         table = header->width && !influx && !reader->labels_seen;
    buffer_format(out, "  format     %s\n",
                  influx                ? "InfluxDB line protocol"
                  : reader->json_seen   ? table ? "JSON Lines and a table" : "JSON Lines"
                  : reader->labels_seen ? "labelled values"
                  : table               ? "table"
                                        : "unknown: no JSON and no header");
    const struct buffer *preamble = &reader->table.preamble;
    if (!table && !reader->json_seen && !reader->labels_seen && preamble->length) {
        char first[TALLY_TEXT];
        span_show(first, sizeof first,
                  (struct span){preamble->data, strcspn(preamble->data, "\n")});
        buffer_format(out, "  opens with %s\n", first);
    }
    for (size_t i = 0; i < reader->captures.count; i++) {
        char value[LIMIT_NAME + 1];
        struct span name = reader->captures.names[i];
        span_show(value, sizeof value, reader->captures.values[i]);
        buffer_format(out, "  path gives %.*s: %s\n", (int)name.length, name.at, value);
    }
    if (reader->left_waiting)
        buffer_text(out, "  waiting    the last line waits for its newline\n");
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
