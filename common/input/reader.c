#include "input/reader_state.h"

#include "base/memory.h"
#include "input/zone.h"

#include <stdlib.h>

/* Of the saved form. It is saved with each reader, as a file that is not open keeps its reader's
 * bytes as they are from one snapshot to the next. */
enum { VERSION_SAVED = 1 };

static const struct refusal undecodable = {REJECT_NOT_TEXT, NULL,
                                           "holds bytes that its `encoding` does not have"};

static void take_settings(struct reader *reader, const struct line_settings *settings,
                          const struct schema *schema)
{
    const struct line_settings *own = &reader->settings;
    bool same = own->encoding && settings->encoding && !strcmp(own->encoding, settings->encoding);
    reader->settings = line_settings_copy(settings, &reader->arena);
    if (!same) {
        decoder_free(reader->decoder);
        reader->decoder = own->encoding ? decoder_new(own->encoding) : NULL;
    }
    reader->busy |= reader->decoder != NULL;
    reader->shaped = own->time.count || own->repeats || own->narrow_field || own->wide_by;
    reader_bind(reader, schema);
}

struct reader *reader_new(const struct line_settings *settings, const struct schema *schema,
                          struct ledger *ledger)
{
    struct reader *reader = memory_new(1, sizeof *reader);
    reader->ledger = ledger;
    ledger->explain = reader_explain;
    ledger->reader = reader;
    take_settings(reader, settings ? settings : &(struct line_settings){0}, schema);
    return reader;
}

static bool same_names(const struct names *a, const struct names *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    return a->count == b->count;
}

void reader_configure(struct reader *reader, const struct line_settings *settings)
{
    const struct line_settings *own = &reader->settings;
    if (settings->format != own->format) {
        reader->form = FORM_BARE;
        reader->labels_seen = false;
    }
    if (!same_names(&settings->columns, &own->columns)) {
        table_free(&reader->table);
        reader->table = (struct table){0};
    }
    struct arena old = reader->arena;
    reader->arena = (struct arena){0};
    take_settings(reader, settings, reader->observation.schema);
    arena_free(&old);
}

void reader_free(struct reader *reader)
{
    if (!reader)
        return;
    struct buffer *buffers[] = {&reader->open,    &reader->joined,   &reader->again,
                                &reader->scratch, &reader->labelled, &reader->source,
                                &reader->hint};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    decoder_free(reader->decoder);
    lines_free(&reader->lines);
    table_free(&reader->table);
    batch_free(&reader->batch);
    repeats_free(&reader->repeats);
    observation_free(&reader->observation);
    arena_free(&reader->arena);
    free(reader);
}

void reader_bind(struct reader *reader, const struct schema *schema)
{
    struct observation *observation = &reader->observation;
    observation_bind(observation, schema, &reader->settings);
    for (size_t i = 0; i < reader->captures.count && !reader->topical; i++) {
        size_t field = observation_field(observation, reader->captures.names[i]);
        if (field != LOOKUP_NONE)
            observation->fields[field].constant = true;
    }
    table_bind(&reader->table, &reader->settings.columns, observation, reader->ledger);
    reader->hint_field = NULL;
    reader->hints = 0;
}

void reader_inherit(struct reader *reader, const struct reader *old)
{
    table_inherit(&reader->table, &old->table);
    reader->timing = old->timing;
    reader->labels_seen = old->labels_seen;
}

static void set_source(struct reader *reader, enum capture_kind kind, struct span source)
{
    const struct names *patterns = &reader->settings.sources;
    buffer_clear(&reader->source);
    buffer_append(&reader->source, source.at, source.length);
    reader->topical = kind == CAPTURE_TOPIC;
    size_t i = 0;
    while (i < patterns->count &&
           !capture_match(patterns->items[i], kind, span_held(&reader->source), &reader->captures))
        i++;
    if (i == patterns->count)
        reader->captures.count = 0;
    reader->shaped |= reader->topical || reader->captures.count;
}

bool reader_set_path(struct reader *reader, const char *path)
{
    set_source(reader, CAPTURE_PATH, span_of(path));
    struct span name = reader_bare_name(reader);
    struct names *columns = &reader->settings.columns;
    if (name.length && !columns->count && reader->settings.format == FORMAT_AUTO) {
        *columns = (struct names){arena_new(&reader->arena, 1, sizeof *columns->items), 1};
        columns->items[0] =
            arena_keep(&reader->arena, memory_format("%.*s", (int)name.length, name.at));
    }
    reader_bind(reader, reader->observation.schema);
    return reader->captures.count || !reader->settings.sources.count;
}

void reader_set_arrival(struct reader *reader, double time)
{
    reader->arrival = time;
    if (!reader->settings.time.count)
        reader->observation.utc_offset = reader_utc_offset(reader, time);
}

int reader_utc_offset(const struct reader *reader, double time)
{
    return reader->settings.zone ? zone_offset(reader->settings.zone, time) : 0;
}

/* Reading. */

static bool decode_line(struct reader *reader, struct span *input, bool last, struct span *line)
{
    for (bool drained = false;;) {
        if (lines_next(&reader->lines, &reader->decoded, last && drained, reader->ledger, line)) {
            if (!span_holds(*line, DECODER_INVALID))
                return true;
            ledger_reject(reader->ledger, undecodable, *line);
        } else if (drained) {
            return false;
        } else {
            reader->decoded = decoder_take(reader->decoder, input, last);
            drained = !input->length;
        }
    }
}

/* Most lines are rows after more rows. */
static inline bool read_line(struct reader *reader, struct span line)
{
    char first = line.length ? *line.at : ' ';
    if (reader->form != FORM_ROW || !reader->table.rows || reader->open.length || first <= ' ' ||
        first == '{' || first == '[' || first == '\xef')
        return reader_any_line(reader, line);
    observation_clear(&reader->observation);
    return reader_row(reader, line);
}

static inline bool shape(struct reader *reader)
{
    return !reader->shaped || reader_shape(reader);
}

/* Gives what remains of the last line: the cells of a wide row, or the elements of an array. */
static bool next_part(struct reader *reader)
{
    if (reader_next_cell(reader))
        return true;
    while (reader_next_element(reader))
        if (shape(reader))
            return true;
    return false;
}

static __attribute__((noinline)) bool next_busy_line(struct reader *reader, struct span *input,
                                                     bool last, struct span *line)
{
    if (reader->again_left.length) {
        *line = span_take_line(&reader->again_left);
        return true;
    }
    if (reader->decoder)
        return decode_line(reader, input, last, line);
    reader->busy = false;
    return lines_next(&reader->lines, input, last, reader->ledger, line);
}

const struct observation *reader_next(struct reader *reader, struct span *input, bool last)
{
    for (struct span line;;) {
        bool more;
        if (!reader->busy)
            more = lines_next(&reader->lines, input, last, reader->ledger, &line);
        else if (next_part(reader))
            break;
        else
            more = next_busy_line(reader, input, last, &line);
        if (more && read_line(reader, line) && shape(reader))
            break;
        if (!more && !(last && reader_release(reader)))
            return NULL;
    }
    return &reader->observation;
}

static struct span decode_whole(struct reader *reader, struct span payload)
{
    buffer_clear(&reader->joined);
    while (payload.length && reader->joined.length <= LIMIT_LINE) {
        struct span piece = decoder_take(reader->decoder, &payload, true);
        buffer_append(&reader->joined, piece.at, piece.length);
    }
    decoder_take(reader->decoder, &(struct span){"", 0}, true);
    return span_held(&reader->joined);
}

const struct observation *reader_message(struct reader *reader, struct span topic,
                                         struct span *payload)
{
    const struct line_settings *settings = &reader->settings;
    bool lines = settings->columns.count || settings->wide_by || settings->format == FORMAT_CSV ||
                 settings->format == FORMAT_INFLUX;
    if (!reader->topical || !span_equal(topic, span_held(&reader->source))) {
        set_source(reader, CAPTURE_TOPIC, topic);
        if (reader->observation.habits.count)
            table_change_sender(&reader->table);
    }
    if (lines)
        return reader_next(reader, payload, true);
    struct span text =
        reader->decoder && payload->length ? decode_whole(reader, *payload) : *payload;
    payload->length = 0;
    if (reader->decoder && span_holds(text, DECODER_INVALID))
        ledger_reject(reader->ledger, undecodable, text);
    else if (text.length && reader_whole_message(reader, text) && shape(reader))
        return &reader->observation;
    return next_part(reader) ? &reader->observation : NULL;
}

bool reader_waiting(const struct reader *reader)
{
    return lines_waiting(&reader->lines);
}

void reader_leave_waiting(struct reader *reader)
{
    reader->left_waiting = reader_waiting(reader);
    if (reader->left_waiting)
        buffer_clear(&reader->lines.partial);
}

/* Memory and saved state. */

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
    return reader->lines.partial.capacity + reader->scratch.capacity + reader->open.capacity +
           reader->joined.capacity + reader->again.capacity + reader->labelled.capacity +
           reader->batch.scratch.capacity + repeats_held(&reader->repeats) +
           table->preamble.capacity + table->labels.capacity + table->doubter.capacity +
           cells_held(&table->cells) + header_held(&table->header) + header_held(&table->rival) +
           header_held(&table->trial);
}

void reader_archive(struct reader *reader, struct archive *archive)
{
    /* The first version had only the flag here. */
    size_t mark = 2 * VERSION_SAVED + reader->json_seen;
    archive_integer(archive, &reader->ledger->line_number);
    archive_size(archive, &mark, 2 * VERSION_SAVED + 1);
    reader->json_seen = mark % 2;
    size_t version = mark / 2;
    lines_archive(&reader->lines, archive, version);
    table_archive(&reader->table, &reader->open, archive, version);
    if (version) {
        archive_size(archive, &reader->open_count, LIMIT_QUOTED_LINES);
        archive_flag(archive, &reader->labels_seen);
        archive_buffer(archive, &reader->labelled);
        archive_integer(archive, &reader->labelled_fields);
        habits_archive(&reader->observation.habits, archive);
        timing_archive(&reader->timing, archive);
        repeats_archive(&reader->repeats, archive);
        decoder_archive(reader->decoder, archive);
    }
    if (archive_loading(archive))
        reader_bind(reader, reader->observation.schema);
}
