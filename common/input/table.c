#include "input/table.h"

#include "base/number.h"

enum {
    SURVEYED_ROWS = 16, /* in which every cell is a clue to the decimal mark */
    UNIT_ROWS = 3,
    PREAMBLE_BYTES = 8192,
    MISFITS = 3, /* after which a separator that was guessed under `columns` is guessed again */
};

static struct span held(const struct buffer *buffer)
{
    return (struct span){buffer->data, buffer->length};
}

static bool reject(struct table *table, enum rejection kind, const char *cause, struct span line)
{
    return ledger_reject(table->ledger, (struct refusal){kind, NULL, cause}, line);
}

static bool is_comment(struct span line)
{
    line = span_trim(line);
    return line.length && *line.at == '#';
}

static void use_separator(struct table *table, char separator)
{
    struct notation *notation = &table->observation->notation;
    table->header.separator = separator;
    notation->one_column = separator == SEPARATOR_NONE;
    notation->commas_separate = separator == ',' || notation->one_column;
}

static void swap(struct header *a, struct header *b)
{
    struct header kept = *a;
    *a = *b;
    *b = kept;
}

static void drop_rival(struct table *table)
{
    struct span line = held(&table->rival.line);
    if (table->rival.width && table->rows && !is_comment(line))
        reject(table, REJECT_MALFORMED, "text among the rows", line);
    table->rival.width = 0;
}

static void adopt(struct table *table, struct header *header)
{
    swap(&table->header, header);
    header->width = 0;
    drop_rival(table);
    table->rows = table->misfits = table->judged = 0;
    table->unit_rows = UNIT_ROWS;
    table->observation->notation = (struct notation){0};
    use_separator(table, table->header.separator);
    buffer_free(&table->preamble);
}

/* Before the header. */

static struct span take_line(struct span *lines)
{
    struct span line = span_between(lines->at, scan_for(*lines, lines->at, '\n'));
    span_skip(lines, line.length + (line.length < lines->length));
    return line;
}

static bool reject_headless(struct table *table, struct span line)
{
    const char *cause = "no line so far names all the fields of a model; check their names, or "
                        "give the input `columns`";
    if (line.length && *line.at == '[' && span_holds(line, '{'))
        cause = "this looks like a JSON array; write one object on each line";
    else if (span_holds(line, '=') && span_holds(line, ' '))
        cause = "if this is line protocol, give the input `format: influx`";
    return !is_comment(line) && reject(table, REJECT_NO_HEADER, cause, line);
}

static void reject_titles(struct table *table)
{
    struct span titles = held(&table->preamble);
    if (table->judged == titles.length)
        return;
    span_skip(&titles, table->judged);
    while (titles.length)
        reject_headless(table, take_line(&titles));
    table->judged = table->preamble.length;
}

static bool mostly_digits(struct span line)
{
    long balance = 0;
    for (size_t i = 0; i < line.length; i++)
        balance += is_digit(line.at[i]) - ((unsigned char)((line.at[i] | 0x20) - 'a') < 26);
    return balance > 0;
}

static bool seek_header(struct table *table, struct span line)
{
    if (header_detect(&table->trial, line, SEPARATOR_NONE, table->observation)) {
        adopt(table, &table->trial);
        return false;
    }
    if (table->preamble.length >= PREAMBLE_BYTES) {
        reject_titles(table);
        return reject_headless(table, line);
    }
    buffer_append(&table->preamble, line.at, line.length);
    buffer_text(&table->preamble, "\n");
    if (table->judged || (mostly_digits(line) && !is_comment(line)))
        reject_titles(table);
    return false;
}

/* A change of header. */

static bool known_name(const struct table *table, struct span name)
{
    return name.length &&
           (lookup_find_alike(&table->header.names, name, NULL) != LOOKUP_NONE ||
            lookup_find_alike(&table->observation->schema->lookup, name, NULL) != LOOKUP_NONE);
}

/* Of a possible header's cells: names met before, and what looks like a value. */
struct likeness {
    size_t known, values;
};

static struct likeness compare(const struct table *table, const struct cells *cells)
{
    struct likeness likeness = {0};
    for (const struct span *cell = cells->items; cell < cells->items + cells->count; cell++) {
        double number;
        if (known_name(table, *cell))
            likeness.known++;
        else if (cell->length)
            likeness.values += is_digit(*cell->at) || numeral_missing(*cell) ||
                               number_parse(cell->at, cell->length, &number);
    }
    return likeness;
}

static bool punctuated(const struct header *header)
{
    return header->separator != SEPARATOR_BLANKS && header->separator != SEPARATOR_NONE;
}

/* Returns whether the line was taken as a header, or held as a rival to the present one. A single
 * familiar word is not enough to change the header at once: "retrying temp sensor" has one. */
static bool consider_header(struct table *table, struct span line)
{
    struct header *trial = &table->trial;
    if (span_equal(line, held(&table->header.line))) {
        drop_rival(table);
        table->unit_rows = UNIT_ROWS;
        return true;
    }
    bool complete = header_detect(trial, line, table->header.separator, table->observation);
    struct likeness likeness = compare(table, &trial->cells);
    size_t known = likeness.known, named = trial->names.count;
    if (!known || (!complete && !punctuated(trial)) ||
        (likeness.values && (known < 2 || !complete)))
        return false;
    if (!complete && table->columns->count)
        return true;
    bool convincing = known >= 2 && (known == named || (punctuated(trial) && 2 * known >= named));
    if (convincing && !is_comment(line)) {
        adopt(table, trial);
    } else {
        drop_rival(table);
        swap(&table->rival, trial);
    }
    return true;
}

/* Rows. */

/* Reads the picked cells, and returns how many were numbers. */
static inline size_t pick_cells(struct table *table, const struct header *header)
{
    size_t numbers = 0;
    for (const struct pick *pick = header->picks, *end = pick + header->pick_count; pick < end;
         pick++)
        numbers +=
            observation_set(table->observation, pick->field, table->cells.items[pick->column]);
    return numbers;
}

static bool splits_to_fit(struct table *table, const struct header *header, char separator,
                          struct span line)
{
    return cells_split(&table->cells, line, separator) == SPLIT_DONE &&
           header_fits(header, &table->cells);
}

/* Whether the line reads as a row of that header. Any line fits one column, so for a table of
 * numbers the test is that it has one. */
static bool reads_under(struct table *table, const struct header *header, char separator,
                        struct span line)
{
    if (!splits_to_fit(table, header, separator, line))
        return false;
    struct notation notation = table->observation->notation;
    table->observation->notation = (struct notation){0};
    bool read = !header->numeric || pick_cells(table, header);
    observation_clear(table->observation);
    table->observation->notation = notation;
    return read;
}

/* Whether the rival wins when a row fits both. Any sentence splits on blanks, so such a rival must
 * be mostly familiar, unless the present header has had no rows and may itself be a title. */
static bool rival_is_likelier(const struct table *table)
{
    const struct header *rival = &table->rival;
    bool comment = is_comment(held(&rival->line));
    if (punctuated(rival))
        return rival->complete || !comment;
    if (rival->width == 1 || punctuated(&table->header))
        return false;
    if (!table->rows && (!comment || is_comment(held(&table->header.line))))
        return true;
    return 2 * compare(table, &rival->cells).known > rival->width;
}

static void judge_rival(struct table *table, struct span line)
{
    struct header *rival = &table->rival, *header = &table->header;
    bool old_fits = reads_under(table, header, header->separator, line);
    if (reads_under(table, rival, rival->separator, line) &&
        (!old_fits || rival_is_likelier(table)))
        adopt(table, rival);
    else if (old_fits)
        drop_rival(table);
}

/* Returns whether the first row has come under an inherited header. Text in the very shape of
 * that header is another header, whose columns we do not want. */
static bool claim_inheritance(struct table *table, struct span line)
{
    struct header *rival = &table->rival;
    if (!rival->width || header_detect(&table->trial, line, SEPARATOR_NONE, table->observation))
        return false;
    if (reads_under(table, rival, rival->separator, line)) {
        adopt(table, rival);
        return true;
    }
    if (punctuated(rival) && splits_to_fit(table, rival, rival->separator, line) &&
        cells_filled(&table->cells) > 1 && !compare(table, &table->cells).values)
        rival->width = 0;
    return false;
}

/* Under `columns` the rows show the separator. */
static void guess_separator(struct table *table, struct span line)
{
    struct header *header = &table->header;
    if (header->width == 1 || reads_under(table, header, header->separator, line))
        return;
    for (const char *separator = HEADER_SEPARATORS; *separator; separator++)
        if (reads_under(table, header, *separator, line)) {
            use_separator(table, *separator);
            table->rows = 0;
            return;
        }
}

static bool reject_misfit(struct table *table, enum split split, struct span line)
{
    if (split == SPLIT_DONE && !cells_filled(&table->cells))
        return false;
    bool wide = table->cells.count > table->header.width;
    if (consider_header(table, line) || is_comment(line))
        return false;
    table->misfits += table->misfits < MISFITS;
    _Static_assert(LIMIT_COLUMNS == 4096, "the message names the limit");
    if (split == SPLIT_TOO_WIDE)
        return reject(table, REJECT_TOO_LONG, "the limit is 4096 columns", line);
    if (split != SPLIT_DONE)
        return reject(table, REJECT_MALFORMED, "text follows a closing quote", line);
    const char *cause =
        wide ? "more cells than the table has columns" : "fewer cells than the table has columns";
    if (wide && table->header.separator == ',')
        cause = "more cells than the table has columns; a comma in a number, as in 1,234 or 12,5, "
                "is ambiguous where commas also separate";
    return reject(table, REJECT_COLUMN_COUNT, cause, line);
}

/* For a row that fits but gave no number: returns whether it is data all the same. */
static bool is_data(struct table *table, struct span line)
{
    if (!cells_filled(&table->cells))
        return false;
    size_t known = 0, values = 0;
    for (size_t i = 0; i < table->cells.count; i++) {
        struct span cell = table->cells.items[i];
        bool value = cell.length && is_digit(*cell.at);
        values += value;
        known += !value && known_name(table, cell);
    }
    bool one_line_of_text = table->header.width == 1 && table->header.numeric && !values;
    if ((known || one_line_of_text) && consider_header(table, line))
        return false;
    if (table->unit_rows && table->header.numeric && table->header.width > 1 &&
        !compare(table, &table->cells).values) {
        table->unit_rows--;
        return false;
    }
    return true;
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

static bool read_cells(struct table *table, struct span line)
{
    const struct header *header = &table->header;
    if (*line.at == '#' && (line.length == 1 || is_blank(line.at[1])))
        return reject_misfit(table, SPLIT_DONE, line);
    for (size_t i = 0; table->rows < SURVEYED_ROWS && i < table->cells.count; i++)
        if (header->width > 1 || !span_holds(table->cells.items[i], ','))
            notation_note(&table->observation->notation, table->cells.items[i]);
    size_t numbers = pick_cells(table, header);
    if (!numbers && !is_data(table, line))
        return false;
    if (*line.at > '9' && table->rows && is_summary(table))
        return reject(table, REJECT_MALFORMED, "a row of totals", line);
    if (header->twice)
        return ledger_reject(
            table->ledger,
            (struct refusal){REJECT_AMBIGUOUS, header->twice, "two columns have this name"}, line);
    table->rows += table->rows < SURVEYED_ROWS && (numbers || !header->numeric);
    table->unit_rows = table->misfits = 0;
    table->observation->line = line;
    return true;
}

/* A quoted cell that spans lines. */

static void abandon_open(struct table *table)
{
    if (table->open.length && !table->open_given)
        reject(table, REJECT_MALFORMED, "a quote is never closed", held(&table->open));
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
        (!closes && reads_under(table, header, header->separator, line))) {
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
    if (!header->width && !claim_inheritance(table, line))
        return seek_header(table, line);
    if (table->open.length && continue_open(table, line))
        return table->open_given && read_cells(table, held(&table->open));
    if (table->rival.width)
        judge_rival(table, line);
    if (!header->line.length && (table->rows < 2 || table->misfits >= MISFITS))
        guess_separator(table, line);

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
    reject_titles(table);
    if (table->open.length)
        abandon_open(table);
}

void table_bind(struct table *table, const struct names *columns, struct observation *observation,
                struct ledger *ledger)
{
    table->columns = columns;
    table->observation = observation;
    table->ledger = ledger;
    if (table->rival.width)
        header_map(&table->rival, observation);
    if (table->header.line.length) {
        header_map(&table->header, observation);
    } else if (columns->count) {
        header_from_names(&table->header, columns, observation);
        if (columns->count == 1 || !table->header.separator)
            use_separator(table, columns->count == 1 ? SEPARATOR_NONE : ',');
    }
    /* New models may know a header that the old ones did not. */
    for (struct span lines = held(&table->preamble); lines.length && !table->header.width;)
        if (header_detect(&table->trial, take_line(&lines), SEPARATOR_NONE, observation))
            adopt(table, &table->trial);
}

void table_inherit(struct table *table, const struct table *old)
{
    const struct header *header = old->header.width ? &old->header : &old->rival;
    if (header->width && header->line.length && !table->header.width)
        header_from_line(&table->rival, held(&header->line), header->separator, table->observation);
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
    archive_flag(archive, &notation->decimal_comma);
    archive_flag(archive, &notation->decimal_point);
    if (table->header.width)
        use_separator(table, table->header.separator);
}

void table_free(struct table *table)
{
    header_free(&table->header);
    header_free(&table->rival);
    header_free(&table->trial);
    cells_free(&table->cells);
    buffer_free(&table->preamble);
    buffer_free(&table->open);
}
