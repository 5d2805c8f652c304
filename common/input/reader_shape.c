/* What an input's settings make of a line that has been read. */
#include "input/reader_state.h"

#include "base/digest.h"
#include "input/prefix.h"
#include "input/timestamp.h"

static const struct refusal not_a_row = {
    REJECT_MALFORMED, NULL, "`wide` is for tables, and cannot split JSON or labelled values"};

struct span reader_bare_name(const struct reader *reader)
{
    for (size_t i = 0; i < reader->captures.count; i++)
        if (span_equal(reader->captures.names[i], span_of("field")))
            return reader->captures.values[i];
    struct span topic = reader->topical ? span_held(&reader->source) : span_of("");
    const char *slash = memrchr(topic.at, '/', topic.length);
    return slash ? span_between(slash + 1, span_end(topic)) : topic;
}

/* Where a line came from is surer than what it says. */
static __attribute__((noinline)) void add_source(struct reader *reader)
{
    const struct captures *captures = &reader->captures;
    if (reader->topical)
        observation_offer(&reader->observation, span_of("topic"), span_held(&reader->source));
    for (size_t i = 0; i < captures->count; i++)
        observation_offer(&reader->observation, captures->names[i], captures->values[i]);
}

static __attribute__((noinline)) bool is_repeat(struct reader *reader)
{
    const struct observation *observation = &reader->observation;
    const struct batch *batch = &reader->batch;
    uint64_t origin = reader->topical ? digest_of(reader->source.data, reader->source.length) : 0;
    if (batch->rest.length) {
        struct span topic = reader->prefix;
        prefix_take_time(&topic);
        origin += digest_of(batch->name.data, batch->name.length) +
                  digest_of(topic.at, topic.length) + batch->rest.length;
    }
    return repeats_seen(&reader->repeats, observation, origin,
                        observation->time_count ? observation->time : reader->arrival,
                        reader->settings.repeats);
}

static __attribute__((noinline)) bool name_value(struct reader *reader)
{
    struct observation *observation = &reader->observation;
    struct span name = observation->values[observation->label_field].text;
    struct span text = observation->values[observation->value_field].text;
    if (!name.at || !text.at) {
        const char *field = name.at ? reader->settings.narrow_value : reader->settings.narrow_field;
        return ledger_reject(reader->ledger,
                             (struct refusal){REJECT_MISSING_FIELD, field, value_absent.cause},
                             observation->line);
    }
    if (reader->form == FORM_ROW)
        observation_offer_cell(observation, name, text);
    else
        observation_offer(observation, name, text);
    return true;
}

/* An empty cell is no reading, and the time is no unit even if the input does not name it. */
bool reader_next_cell(struct reader *reader)
{
    struct observation *observation = &reader->observation;
    const struct header *header = &reader->table.header;
    while (reader->column && reader->column <= header->names.count) {
        size_t column = reader->column++ - 1;
        struct span unit = header->names.names[column], cell = reader->table.cells.items[column];
        if (!unit.length || numeral_missing(cell) || header_picks_column(header, column) ||
            (cell.length > 3 && timestamp_is_evident(cell)) ||
            (column < 2 && timestamp_is_named(unit)))
            continue;
        observation_put(observation, observation->label_field, unit);
        observation_set(observation, observation->value_field, cell);
        return true;
    }
    reader->column = 0;
    return false;
}

bool reader_shape(struct reader *reader)
{
    struct observation *observation = &reader->observation;
    if (observation->wide && reader->form != FORM_ROW)
        return ledger_reject(reader->ledger, not_a_row, observation->line);
    if (reader->topical || reader->captures.count)
        add_source(reader);
    if (observation->time_count && !timing_read(&reader->timing, &reader->settings, reader->arrival,
                                                observation, reader->ledger))
        return false;
    if (reader->settings.repeats && is_repeat(reader))
        return false;
    if (observation->narrow)
        return name_value(reader);
    if (!observation->wide)
        return true;
    reader->column = 1;
    reader->busy = true;
    return reader_next_cell(reader);
}
