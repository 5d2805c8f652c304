#include "input/table_header.h"

#include "input/timestamp.h"

enum {
    SAMPLE_PERIOD = 127, /* lines between later samples; a prime, so as to meet every sensor */
    MISFITS = 3, /* after which a separator that was guessed under `columns` is guessed again */
    LABEL_BYTES = 4096,
};

_Static_assert(LIMIT_COLUMNS == 4096, "the message names the limit");
const struct refusal table_too_wide = {REJECT_TOO_LONG, NULL, "the limit is 4096 columns"};

void table_use_separator(struct table *table, char separator)
{
    struct notation *notation = &table->observation->notation;
    table->header.separator = separator;
    notation->one_column = separator == SEPARATOR_NONE;
    notation->semicolons = separator == ';';
    notation->tabs = separator == '\t';
}

bool table_reads_under(struct table *table, const struct header *header, char separator,
                       struct span line)
{
    if (cells_split(&table->cells, line, separator) != SPLIT_DONE ||
        !header_fits(header, &table->cells))
        return false;
    struct observation_memory memory = observation_pause(table->observation);
    bool read = !header->numeric || table_pick_cells(table, header);
    observation_resume(table->observation, memory);
    return read;
}

/* Under `columns` the rows show the separator. The comma is tried late, as it also splits 9;21,5.
 */
static void guess_separator(struct table *table, struct span line)
{
    struct header *header = &table->header;
    if (header->width == 1 || (table->rows && header->separator != ',' &&
                               table_reads_under(table, header, header->separator, line)))
        return;
    for (const char *separator = HEADER_SEPARATORS; *separator; separator++)
        if (table_reads_under(table, header, *separator, line)) {
            table->rows = *separator == header->separator ? table->rows : table->rows > 0;
            table_use_separator(table, *separator);
            return;
        }
}

/* What rows are like. */

/* Sensors are numbered or lettered, as probe7 or a. */
static struct span stem(struct span label)
{
    size_t length = label.length;
    while (length && is_digit(label.at[length - 1]))
        length--;
    return (struct span){label.at, label.length == 1 ? 0 : length};
}

bool table_has_label(const struct table *table, struct span word)
{
    for (struct span labels = span_held(&table->labels); labels.length;) {
        struct span label = span_take_line(&labels);
        if (span_equal(label, word) ||
            (stem(word).length < word.length && span_equal(stem(label), stem(word))))
            return true;
    }
    return false;
}

static size_t last_picked(const struct header *header)
{
    size_t last = 0;
    for (size_t i = 0; i < header->pick_count; i++)
        last = header->picks[i].column > last ? header->picks[i].column : last;
    return last;
}

static void note_tail(struct table *table)
{
    const struct header *header = &table->header;
    size_t words = 0, from = last_picked(header) + 1;
    for (size_t i = from; i < header->names.count; i++) {
        struct span cell = table->cells.items[i];
        if (cell.length && cell_is_value(cell))
            table->tail = TAIL_VALUES;
        words += cell.length > 0;
    }
    if (table->tail == TAIL_UNKNOWN && words && from + words == header->names.count)
        table->tail = TAIL_WORDS;
}

static __attribute__((noinline)) void take_sample(struct table *table)
{
    struct span first = table->cells.items[0], label = {0};
    /* With a `time` field, a line with a word there is rejected for its time. */
    table->timed =
        !table->observation->time_count && first.length && is_digit(*first.at) &&
        (timestamp_is_named(table->header.names.names[0]) || timestamp_is_evident(first));
    for (size_t i = 0; i < table->cells.count && i < 2 && !table->timed; i++)
        if (!label.length && !cell_is_value(table->cells.items[i]))
            label = table->cells.items[i];
    for (size_t i = 0; i < table->cells.count && !table->valued; i++)
        table->valued = table->cells.items[i].length && cell_is_value(table->cells.items[i]);
    if (table->tail != TAIL_VALUES)
        note_tail(table);
    /* Only a row with no time can be all words. */
    if (label.length && !timestamp_is_evident(first) &&
        table->labels.length + label.length < LABEL_BYTES && !table_has_label(table, label)) {
        buffer_append(&table->labels, label.at, label.length);
        buffer_text(&table->labels, "\n");
    }
}

/* Whether the columns from this one on hold only words, as rows or else their names show. */
static bool ends_in_words(const struct table *table, size_t from)
{
    static const char *const names[] = {"note",    "notes", "comment", "comments", "remark",
                                        "remarks", "event", "message", NULL};
    if (table->tail != TAIL_UNKNOWN)
        return table->tail == TAIL_WORDS;
    while (from < table->header.names.count && span_among(table->header.names.names[from], names))
        from++;
    return from == table->header.names.count;
}

/* A cell that was dropped would have moved the time from its column, or a word into a number's. */
bool table_is_merely_short(const struct table *table)
{
    const struct header *header = &table->header;
    const struct observation *observation = table->observation;
    const struct cells *row = &table->cells;
    if (row->count >= header->names.count || observation->wide)
        return false;
    if (last_picked(header) < row->count && ends_in_words(table, last_picked(header) + 1))
        return true;
    size_t column = 0;
    for (size_t i = 0; i < header->pick_count; i++)
        if (header->picks[i].column < row->count && header->picks[i].column > column)
            column = header->picks[i].column;
    while (column < row->count && !timestamp_is_evident(row->items[column]))
        column++;
    if (!column || column == row->count)
        return false;
    for (size_t i = 0; i < observation->time_count; i++)
        if (header_column(header, observation->time_fields[i]) == column)
            return true;
    return timestamp_is_named(header->names.names[column]);
}

/* One line. */

static bool reject_misfit(struct table *table, enum split split, struct span line)
{
    if (split == SPLIT_DONE && !cells_filled(&table->cells))
        return false;
    bool wide = table->cells.count > table->header.width;
    if (table_consider_header(table, line) || is_comment(line))
        return false;
    table->misfits += table->misfits < MISFITS;
    if (split == SPLIT_TOO_WIDE)
        return ledger_reject(table->ledger, table_too_wide, line);
    if (split != SPLIT_DONE)
        return table_reject(table, REJECT_MALFORMED,
                            split == SPLIT_OPEN_QUOTE ? "a quote is never closed"
                                                      : "text follows a closing quote",
                            line);
    const char *cause =
        wide ? "more cells than the table has columns" : "fewer cells than the table has columns";
    if (wide && table->header.separator == ',')
        cause = "more cells than the table has columns; a comma in a number, as in 1,234 or 12,5, "
                "is ambiguous where commas also separate";
    return table_reject(table, REJECT_COLUMN_COUNT, cause, line);
}

/* Only where no model reads the first column, in which these words could be names. */
static bool is_summary(const struct table *table)
{
    static const char *const words[] = {"total", "totals", "sum", "average", NULL};
    return span_among(table->cells.items[0], words) && !header_picks_column(&table->header, 0);
}

/* Where the time belongs, as in "retry 500", or a time that was commented out. */
static bool is_word(struct span cell)
{
    if (!cell.length || is_digit(*cell.at) || numeral_missing(cell))
        return false;
    for (size_t i = 0; *cell.at != '#' && i < cell.length; i++)
        if (is_digit(cell.at[i]))
            return false;
    return true;
}

/* For a row that fits but gave no number: returns whether it is data all the same. */
static __attribute__((noinline)) bool is_data(struct table *table, struct span line)
{
    const struct header *header = &table->header;
    size_t filled = cells_filled(&table->cells), values = 0, known = 0;
    for (size_t i = 0; i < filled && values + known < 8; i++) {
        struct span cell = table->cells.items[i];
        bool value = cell.length && table_cell_is_value(table, i, cell);
        values += value;
        known += !value && lookup_find_alike(&header->names, cell, NULL) != LOOKUP_NONE;
    }
    if (!filled || ((known || !values) && table_consider_header(table, line)))
        return false;
    bool units = !values && table->unit_rows && header->width > 1 &&
                 (header->numeric || table->observation->wide);
    table->unit_rows -= units;
    return !units;
}

static inline bool read_cells(struct table *table, struct span line)
{
    const struct header *header = &table->header;
    if (*line.at == '#' && (line.length == 1 || is_blank(line.at[1])))
        return reject_misfit(table, SPLIT_DONE, line);
    for (size_t i = 0; table->rows < SURVEYED_ROWS && i < table->cells.count; i++)
        if (header->width > 1 || !span_holds(table->cells.items[i], ','))
            notation_note(&table->observation->notation, table->cells.items[i]);
    size_t numbers = table_pick_cells(table, header);
    if (!numbers && !is_data(table, line))
        return false;
    if (table->doubted && !table_clear_doubt(table, line))
        return false;
    if (header->width == 1 && !table_continues(table, line))
        return false;
    if (*line.at > '9' && table->rows && is_summary(table))
        return table_reject(table, REJECT_MALFORMED, "a row of totals", line);
    if (table->timed && (numbers || table->observation->wide) && is_word(table->cells.items[0]))
        return !is_comment(line) &&
               table_reject(table, REJECT_MALFORMED, "text among the rows", line);
    if (header->twice)
        return ledger_reject(
            table->ledger,
            (struct refusal){REJECT_AMBIGUOUS, header->twice, "two columns have this name"}, line);
    if ((table->rows < SURVEYED_ROWS ||
         (uint32_t)table->ledger->line_number % SAMPLE_PERIOD == 0) &&
        (numbers || !header->numeric)) {
        take_sample(table);
        table->rows += table->rows < SURVEYED_ROWS;
    }
    table->unit_rows = table->misfits = 0;
    table->observation->line = line;
    return true;
}

/* A time has no line break, so such a row was cut short. */
static bool may_stay_open(const struct table *table)
{
    const struct observation *observation = table->observation;
    size_t column = table->cells.unsound;
    for (size_t i = 0; i < observation->time_count; i++)
        if (header_column(&table->header, observation->time_fields[i]) == column)
            return false;
    return column || !table->timed;
}

enum table_result table_read(struct table *table, struct span line)
{
    const struct header *header = &table->header;
    if (!header->width && !table_claim_inheritance(table, line))
        return table_seek_header(table, line);
    if (table->rival.width)
        table_judge_rival(table, line);
    if (!header->line.length && (table->rows < 2 || table->misfits >= MISFITS))
        guess_separator(table, line);

    enum split split = cells_split(&table->cells, line, header->separator);
    if (split == SPLIT_OPEN_QUOTE && may_stay_open(table))
        return TABLE_OPEN;
    if (split != SPLIT_DONE || !header_fits(header, &table->cells)) {
        if (split != SPLIT_DONE || !table_is_merely_short(table))
            return reject_misfit(table, split, line);
        cells_pad(&table->cells, header->names.count);
    }
    return read_cells(table, line);
}

enum table_result table_try_joined(struct table *table, struct span lines)
{
    const struct header *header = &table->header;
    enum split split;
    if (header->width)
        split = cells_split(&table->cells, lines, header->separator);
    else
        cells_split_any(&table->cells, lines, &split);
    if (split != SPLIT_DONE)
        return split == SPLIT_OPEN_QUOTE ? TABLE_OPEN : TABLE_NOTHING;
    return !header->width || header_fits(header, &table->cells) || table_is_merely_short(table);
}

bool table_is_certain(const struct table *table)
{
    return table->rows || table->columns->count ||
           (table->header.width && is_punctuated(&table->header));
}

void table_change_sender(struct table *table)
{
    struct observation *observation = table->observation;
    struct observation_memory memory = observation_pause(observation);
    habits_free(&memory.habits);
    memory.notation.decimal_comma = memory.notation.decimal_point = false;
    observation_resume(observation, memory);
    table->rows = table->rows > 0;
}

/* Saved state. */

static void archive_header(struct table *table, struct header *header, struct archive *archive)
{
    size_t separator = (unsigned char)header->separator;
    struct buffer line = header->width && archive->out ? header->line : (struct buffer){0};
    archive_size(archive, &separator, 127);
    archive_buffer(archive, &line);
    if (!archive_loading(archive))
        return;
    if (line.length)
        header_from_line(header, span_held(&line), (char)separator, table->observation);
    else
        header->separator = (char)separator;
    buffer_free(&line);
}

void table_archive(struct table *table, struct buffer *open, struct archive *archive,
                   size_t version)
{
    struct notation *notation = &table->observation->notation;
    archive_header(table, &table->header, archive);
    archive_header(table, &table->rival, archive);
    archive_size(archive, &table->rows, SURVEYED_ROWS);
    archive_size(archive, &table->unit_rows, UNIT_ROWS);
    archive_size(archive, &table->misfits, MISFITS);
    archive_buffer(archive, &table->preamble);
    archive_size(archive, &table->judged, table->preamble.length);
    archive_buffer(archive, open);
    archive_buffer(archive, &table->labels);
    archive_flag(archive, &table->timed);
    archive_flag(archive, &notation->decimal_comma);
    archive_flag(archive, &notation->decimal_point);
    if (table->header.width)
        table_use_separator(table, table->header.separator);
    if (!version) {
        /* It had a sample row in the place of the labels. */
        table->valued = table->labels.length && table->header.numeric;
        table->rows = table->rows > 0;
        buffer_clear(&table->labels);
        return;
    }
    size_t tail = table->tail;
    archive_size(archive, &tail, TAIL_VALUES);
    table->tail = (enum table_tail)tail;
    archive_flag(archive, &table->valued);
    archive_flag(archive, &table->doubted);
    archive_buffer(archive, &table->doubter);
    archive_integer(archive, &table->overridden);
    usual_archive(&table->usual, archive);
    archive_flag(archive, &table->interrupted);
}

void table_free(struct table *table)
{
    header_free(&table->header);
    header_free(&table->rival);
    header_free(&table->trial);
    cells_free(&table->cells);
    buffer_free(&table->preamble);
    buffer_free(&table->lack);
    buffer_free(&table->labels);
    buffer_free(&table->doubter);
}
