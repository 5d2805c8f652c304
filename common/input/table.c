#include "input/table_header.h"

#include "input/timestamp.h"

enum {
    SURVEYED_ROWS = 16, /* in which every cell is a clue to the decimal mark */
    SAMPLE_PERIOD = 64, /* lines between the samples that follow those rows */
    MISFITS = 3, /* after which a separator that was guessed under `columns` is guessed again */
};

static bool reject_misfit(struct table *table, enum split split, struct span line)
{
    if (split == SPLIT_DONE && !cells_filled(&table->cells))
        return false;
    bool wide = table->cells.count > table->header.width;
    if (table_consider_header(table, line) || is_comment(line))
        return false;
    table->misfits += table->misfits < MISFITS;
    _Static_assert(LIMIT_COLUMNS == 4096, "the message names the limit");
    if (split == SPLIT_TOO_WIDE)
        return table_reject(table, REJECT_TOO_LONG, "the limit is 4096 columns", line);
    if (split != SPLIT_DONE)
        return table_reject(table, REJECT_MALFORMED, "text follows a closing quote", line);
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
    if (!span_among(table->cells.items[0], words))
        return false;
    for (size_t i = 0; i < table->header.pick_count; i++)
        if (!table->header.picks[i].column)
            return false;
    return true;
}

static bool opens_with_time(const struct table *table)
{
    static const char *const names[] = {"t", "ts", "time", "timestamp", "date", "datetime", NULL};
    struct span cell = table->cells.items[0];
    double time;
    return cell.length && is_digit(*cell.at) &&
           (span_among(table->header.names.names[0], names) || span_holds(cell, ':') ||
            (cell.length >= 10 && timestamp_parse(cell, NULL, &time)));
}

static void take_sample(struct table *table, struct span line)
{
    buffer_clear(&table->sample);
    buffer_append(&table->sample, line.at, line.length);
    /* With a `time` field, such a line is rejected for its time. */
    table->timed = !table->observation->time_name.at && opens_with_time(table);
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

static bool read_cells(struct table *table, struct span line)
{
    const struct header *header = &table->header;
    if (*line.at == '#' && (line.length == 1 || is_blank(line.at[1])))
        return reject_misfit(table, SPLIT_DONE, line);
    for (size_t i = 0; table->rows < SURVEYED_ROWS && i < table->cells.count; i++)
        if (header->width > 1 || !span_holds(table->cells.items[i], ','))
            notation_note(&table->observation->notation, table->cells.items[i]);
    size_t numbers = table_pick_cells(table, header);
    if (!numbers && !table_is_data(table, line))
        return false;
    if (*line.at > '9' && table->rows && is_summary(table))
        return table_reject(table, REJECT_MALFORMED, "a row of totals", line);
    if (numbers && table->timed && is_word(table->cells.items[0]))
        return !is_comment(line) &&
               table_reject(table, REJECT_MALFORMED, "text among the rows", line);
    if (header->twice)
        return ledger_reject(
            table->ledger,
            (struct refusal){REJECT_AMBIGUOUS, header->twice, "two columns have this name"}, line);
    if ((table->rows < SURVEYED_ROWS || table->ledger->line_number % SAMPLE_PERIOD == 0) &&
        (numbers || !header->numeric))
        take_sample(table, line);
    table->rows += table->rows < SURVEYED_ROWS && (numbers || !header->numeric);
    table->unit_rows = table->misfits = 0;
    table->observation->line = line;
    return true;
}

/* A quoted cell that spans lines. */

static void abandon_open(struct table *table)
{
    if (table->open.length && !table->open_given)
        table_reject(table, REJECT_MALFORMED, "a quote is never closed", held(&table->open));
    buffer_clear(&table->open);
    table->open_given = false;
}

/* Returns whether the line belongs to the open row. A row that was cut short inside its quotes
 * must not swallow the good rows after it. */
static bool continue_open(struct table *table, struct span line)
{
    const struct header *header = &table->header;
    size_t before = table->open.length;
    bool closes = false;
    for (size_t i = 0; i < line.length; i++)
        closes ^= line.at[i] == '"';
    if (table->open_given || before + line.length >= LIMIT_LINE ||
        (!closes && table_reads_under(table, header, header->separator, line))) {
        abandon_open(table);
        return false;
    }
    buffer_text(&table->open, "\n");
    buffer_append(&table->open, line.at, line.length);
    enum split split = closes ? cells_split(&table->cells, held(&table->open), header->separator)
                              : SPLIT_OPEN_QUOTE;
    table->open_given = split == SPLIT_DONE && header_fits(header, &table->cells);
    if (table->open_given || split == SPLIT_OPEN_QUOTE)
        return true;
    table->open.length = before;
    abandon_open(table);
    return false;
}

bool table_read(struct table *table, struct span line)
{
    const struct header *header = &table->header;
    if (!header->width && !table_claim_inheritance(table, line))
        return table_seek_header(table, line);
    if (table->open.length && continue_open(table, line))
        return table->open_given && read_cells(table, held(&table->open));
    if (table->rival.width)
        table_judge_rival(table, line);
    if (!header->line.length && (table->rows < 2 || table->misfits >= MISFITS))
        table_guess_separator(table, line);

    enum split split = cells_split(&table->cells, line, header->separator);
    if (split == SPLIT_DONE && header_fits(header, &table->cells))
        return read_cells(table, line);
    if (split != SPLIT_OPEN_QUOTE)
        return reject_misfit(table, split, line);
    buffer_append(&table->open, line.at, line.length);
    return false;
}

void table_settle(struct table *table)
{
    table_reject_titles(table);
    if (table->open.length)
        abandon_open(table);
}

static void archive_header(struct table *table, struct header *header, struct archive *archive)
{
    size_t separator = (unsigned char)header->separator;
    struct buffer line = header->width && archive->out ? header->line : (struct buffer){0};
    archive_size(archive, &separator, 127);
    archive_buffer(archive, &line);
    if (!archive_loading(archive))
        return;
    if (line.length)
        header_from_line(header, held(&line), (char)separator, table->observation);
    else
        header->separator = (char)separator;
    buffer_free(&line);
}

void table_archive(struct table *table, struct archive *archive)
{
    struct notation *notation = &table->observation->notation;
    if (table->open_given)
        abandon_open(table);
    archive_header(table, &table->header, archive);
    archive_header(table, &table->rival, archive);
    archive_size(archive, &table->rows, SURVEYED_ROWS);
    archive_size(archive, &table->unit_rows, UNIT_ROWS);
    archive_size(archive, &table->misfits, MISFITS);
    archive_buffer(archive, &table->preamble);
    archive_size(archive, &table->judged, table->preamble.length);
    archive_buffer(archive, &table->open);
    archive_buffer(archive, &table->sample);
    archive_flag(archive, &table->timed);
    archive_flag(archive, &notation->decimal_comma);
    archive_flag(archive, &notation->decimal_point);
    if (table->header.width)
        table_use_separator(table, table->header.separator);
}

void table_free(struct table *table)
{
    header_free(&table->header);
    header_free(&table->rival);
    header_free(&table->trial);
    cells_free(&table->cells);
    buffer_free(&table->preamble);
    buffer_free(&table->open);
    buffer_free(&table->sample);
}
