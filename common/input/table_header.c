#include "input/table_header.h"

#include "base/number.h"

#include <math.h>

enum { PREAMBLE_BYTES = 8192 };

void table_use_separator(struct table *table, char separator)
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
        table_reject(table, REJECT_MALFORMED, "text among the rows", line);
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
    table_use_separator(table, table->header.separator);
    buffer_free(&table->preamble);
    buffer_clear(&table->sample);
    table->timed = false;
}

/* Before the header. */

static struct span take_line(struct span *lines)
{
    struct span line = span_between(lines->at, scan_for(*lines, lines->at, '\n'));
    span_skip(lines, line.length + (line.length < lines->length));
    return line;
}

/* A piece of an array, or of an object that is spread over lines. */
static bool looks_like_json(struct span line)
{
    static const char *const brackets[] = {"[", "]", "}", "},", NULL};
    return span_among(span_trim(line), brackets) || memmem(line.at, line.length, "\":", 2);
}

static bool reject_headless(struct table *table, struct span line)
{
    const char *cause = "no line so far names all the fields of a model; check their names, or "
                        "give the input `columns`";
    if (looks_like_json(line))
        cause = "this looks like part of a JSON document; write one object on each line";
    else if (span_holds(line, '=') && span_holds(line, ' '))
        cause = "if this is line protocol, give the input `format: influx`";
    return !is_comment(line) && table_reject(table, REJECT_NO_HEADER, cause, line);
}

void table_reject_titles(struct table *table)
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

bool table_seek_header(struct table *table, struct span line)
{
    if (header_detect(&table->trial, line, SEPARATOR_NONE, table->observation)) {
        adopt(table, &table->trial);
        return false;
    }
    if (table->preamble.length >= PREAMBLE_BYTES) {
        table_reject_titles(table);
        return reject_headless(table, line);
    }
    buffer_append(&table->preamble, line.at, line.length);
    buffer_text(&table->preamble, "\n");
    if (table->judged || (mostly_digits(line) && !is_comment(line)))
        table_reject_titles(table);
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

/* As in "error,temp,timeout". */
static bool opens_like_a_message(const struct table *table, const struct header *header)
{
    static const char *const levels[] = {"error", "err",   "warning", "warn", "info",
                                         "debug", "fatal", "notice",  NULL};
    struct span word = header->cells.items[0];
    if (known_name(table, word))
        return false;
    span_skip(&word, word.length && *word.at == '[');
    size_t length = 0;
    while (length < word.length && !strchr(":] ", word.at[length]))
        length++;
    return span_among((struct span){word.at, length}, levels);
}

bool table_consider_header(struct table *table, struct span line)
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
    if (convincing && !is_comment(line) && !opens_like_a_message(table, trial)) {
        adopt(table, trial);
    } else {
        drop_rival(table);
        swap(&table->rival, trial);
    }
    return true;
}

static bool splits_to_fit(struct table *table, const struct header *header, char separator,
                          struct span line)
{
    return cells_split(&table->cells, line, separator) == SPLIT_DONE &&
           header_fits(header, &table->cells);
}

bool table_reads_under(struct table *table, const struct header *header, char separator,
                       struct span line)
{
    if (!splits_to_fit(table, header, separator, line))
        return false;
    struct notation notation = table->observation->notation;
    table->observation->notation = (struct notation){0};
    bool read = !header->numeric || table_pick_cells(table, header);
    observation_clear(table->observation);
    table->observation->notation = notation;
    return read;
}

/* From 0 for two cells that look alike, to 1. */
static double unlikeness(struct span one, struct span other)
{
    double a, b;
    bool text = numeral_read(one, &(struct notation){0}, &a);
    if (numeral_missing(one) || numeral_missing(other))
        return 0.5;
    if (text != (numeral_read(other, &(struct notation){0}, &b) != NULL))
        return 1;
    return text || a == b ? 0 : fmin(1, fabs(a - b) / (fabs(a) + fabs(b)));
}

/* Whether the rival moves a column that, to judge by the row just split, has stayed where it was.
 */
static bool row_belies_rival(struct table *table)
{
    const struct header *header = &table->header, *rival = &table->rival;
    const struct cells *row = &table->cells;
    struct cells *sample = &table->trial.cells;
    if (!table->sample.length || rival->separator != header->separator ||
        cells_split(sample, held(&table->sample), header->separator) != SPLIT_DONE)
        return false;
    double stayed = 0, moved = 0;
    for (size_t to = 0; to < rival->names.count && to < row->count; to++) {
        size_t from = lookup_find_alike(&header->names, rival->names.names[to], NULL);
        if (from < sample->count && from < row->count) {
            stayed += unlikeness(sample->items[from], row->items[from]);
            moved += unlikeness(sample->items[from], row->items[to]);
        }
    }
    return stayed < moved;
}

/* Whether the rival wins when a row fits both. Any sentence splits on blanks, so such a rival must
 * be mostly familiar, unless the present header has had no rows and may itself be a title. */
static bool rival_is_likelier(struct table *table)
{
    const struct header *rival = &table->rival;
    bool comment = is_comment(held(&rival->line));
    if (opens_like_a_message(table, rival) || row_belies_rival(table))
        return false;
    if (punctuated(rival))
        return rival->complete || !comment;
    if (rival->width == 1 || punctuated(&table->header))
        return false;
    if (!table->rows && (!comment || is_comment(held(&table->header.line))))
        return true;
    return 2 * compare(table, &rival->cells).known > rival->width;
}

void table_judge_rival(struct table *table, struct span line)
{
    struct header *rival = &table->rival, *header = &table->header;
    bool old_fits = table_reads_under(table, header, header->separator, line);
    if (table_reads_under(table, rival, rival->separator, line) &&
        (!old_fits || rival_is_likelier(table)))
        adopt(table, rival);
    else if (old_fits)
        drop_rival(table);
}

bool table_claim_inheritance(struct table *table, struct span line)
{
    struct header *rival = &table->rival;
    if (!rival->width || header_detect(&table->trial, line, SEPARATOR_NONE, table->observation))
        return false;
    if (table_reads_under(table, rival, rival->separator, line)) {
        adopt(table, rival);
        return true;
    }
    if (punctuated(rival) && splits_to_fit(table, rival, rival->separator, line) &&
        cells_filled(&table->cells) > 1 && !compare(table, &table->cells).values)
        rival->width = 0;
    return false;
}

void table_guess_separator(struct table *table, struct span line)
{
    struct header *header = &table->header;
    if (header->width == 1 || table_reads_under(table, header, header->separator, line))
        return;
    for (const char *separator = HEADER_SEPARATORS; *separator; separator++)
        if (table_reads_under(table, header, *separator, line)) {
            table_use_separator(table, *separator);
            table->rows = 0;
            return;
        }
}

bool table_is_data(struct table *table, struct span line)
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
    if ((known || one_line_of_text) && table_consider_header(table, line))
        return false;
    if (table->unit_rows && table->header.numeric && table->header.width > 1 &&
        !compare(table, &table->cells).values) {
        table->unit_rows--;
        return false;
    }
    return true;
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
            table_use_separator(table, columns->count == 1 ? SEPARATOR_NONE : ',');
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
