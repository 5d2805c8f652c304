/* A line of words among the rows may be a new header or a logger's message, and taking one for the
 * other shifts a column. So:
 *
 * - If it has another shape than the header, the next row shows which of the two it belongs to.
 * - If rows would fit both, it is the new header only if its names leave no doubt.
 * - It is a message if it opens as messages do, and names no field that is read.
 * - Otherwise rows are rejected until a header comes whose names leave no doubt.
 *
 * In a table of one column a bad reading is a word too, so there the values after it decide. */
#include "input/table_header.h"

#include "base/digest.h"
#include "input/timestamp.h"

static void swap(struct header *a, struct header *b)
{
    struct header kept = *a;
    *a = *b;
    *b = kept;
}

static void drop_rival(struct table *table)
{
    struct span line = span_held(&table->rival.line);
    if (table->rival.width && table->rows && !is_comment(line))
        table_reject(table, REJECT_MALFORMED, "text among the rows", line);
    table->rival.width = 0;
}

void table_adopt(struct table *table, struct header *header)
{
    swap(&table->header, header);
    header->width = 0;
    drop_rival(table);
    table->rows = table->misfits = table->judged = 0;
    table->unit_rows = UNIT_ROWS;
    table->timed = table->doubted = table->interrupted = false;
    table->usual = (struct usual){0};
    table->tail = TAIL_UNKNOWN;
    table->observation->notation = (struct notation){.stated = table->observation->notation.stated};
    table_use_separator(table, table->header.separator);
    buffer_free(&table->preamble);
    buffer_free(&table->lack);
    buffer_clear(&table->labels);
}

bool table_cell_is_value(const struct table *table, size_t column, struct span cell)
{
    const struct header *header = &table->header;
    for (const struct pick *pick = header->picks; pick < header->picks + header->pick_count;
         pick++) {
        if (pick->column != column || !table->observation->fields[pick->field].numeric ||
            observation_is_time(table->observation, pick->field))
            continue;
        double number;
        numeral_take_unit(&cell);
        const struct refusal *refusal = numeral_read(cell, &(struct notation){0}, &number);
        if (refusal && refusal->kind == REJECT_NOT_A_NUMBER)
            return timestamp_is_evident(cell);
    }
    return cell_is_value(cell);
}

/* Of a possible header's cells. */
struct header_likeness {
    size_t known;  /* names in the header or the configuration */
    size_t values; /* of the others */
    size_t labels; /* words that rows have opened with */
    size_t filled;
};

static struct header_likeness compare(const struct table *table, const struct header *other)
{
    struct header_likeness likeness = {0};
    for (size_t i = 0; i < other->names.count; i++) {
        struct span name = other->names.names[i];
        if (!name.length)
            continue;
        bool known = lookup_find_alike(&table->header.names, name, NULL) != LOOKUP_NONE ||
                     observation_wants(table->observation, name);
        likeness.filled++;
        likeness.known += known;
        likeness.values += !known && table_cell_is_value(table, i, name);
        likeness.labels += table_has_label(table, name) && (!known || table->observation->narrow);
    }
    return likeness;
}

static bool has_same_picks(const struct header *a, const struct header *b)
{
    return a->pick_count && a->pick_count == b->pick_count &&
           memcmp(a->picks, b->picks, a->pick_count * sizeof *a->picks) == 0;
}

static bool opens_alike(const struct header *a, const struct header *b)
{
    return a->names.count && b->names.count && span_alike(a->names.names[0], b->names.names[0]);
}

/* It moves no field that is read; or all its names are known; or it opens as the header does,
 * which a message would not, and has another known name; or it outdoes a title. */
static bool leaves_no_doubt(const struct table *table, const struct header *other)
{
    const struct header *header = &table->header;
    struct header_likeness likeness = compare(table, other), own = compare(table, header);
    size_t own_names = 0;
    for (size_t i = 0; i < header->names.count; i++)
        own_names += !cell_is_value(header->names.names[i]);
    return (has_same_picks(header, other) && !table->observation->wide) ||
           (likeness.known == likeness.filled && likeness.filled >= (own.filled > 1 ? 2 : 1)) ||
           (opens_alike(header, other) && likeness.known + table->observation->wide >= 2) ||
           (!table->rows && other->complete &&
            (likeness.filled - likeness.values > own_names ||
             other->pick_count > header->pick_count));
}

static bool opens_as_message(struct span line)
{
    static const char *const levels[] = {"error", "err",    "warning", "warn",  "fatal",
                                         "fail",  "failed", "info",    "debug", NULL};
    while (line.length && !is_letter(*line.at))
        span_skip(&line, 1);
    struct span word = {line.at, 0};
    while (word.length < line.length &&
           (is_letter(line.at[word.length]) || line.at[word.length] == '_'))
        word.length++;
    return span_among(word, levels);
}

static const struct refusal unknown_columns = {
    REJECT_NO_HEADER, NULL,
    "follows text that could be a new header, so its columns are unknown; "
    "rows count again after a header with known names, or give the input `columns`"};

static void doubt(struct table *table, const struct header *other)
{
    struct span line = span_held(&other->line);
    if (is_comment(line) && !is_comment(span_held(&table->header.line)))
        return;
    table_reject(table, REJECT_MALFORMED, "text among the rows, which could be a new header", line);
    /* Under `columns` no header will come to settle it, and the columns have been stated. */
    if (table->columns->count || (!other->pick_count && opens_as_message(line)))
        return;
    buffer_clear(&table->doubter);
    if (!table->doubted)
        buffer_append(&table->doubter, other->names.names[0].at, other->names.names[0].length);
    table->doubted = true;
}

bool table_clear_doubt(struct table *table, struct span line)
{
    /* "cellar,ERR" was a row after all, if another now opens with "cellar". */
    table->doubted =
        !table->doubter.length || !span_equal(span_held(&table->doubter), table->cells.items[0]);
    return !table->doubted || ledger_reject(table->ledger, unknown_columns, line);
}

bool table_continues(struct table *table, struct span line)
{
    const struct header *header = &table->header;
    if (!header->numeric || table->columns->count)
        return true;
    const struct value *value = &table->observation->values[header->picks[0].field];
    if (value->refusal) {
        table->interrupted |= value->refusal != &value_is_flag && table->rows == SURVEYED_ROWS &&
                              !table_cell_is_value(table, 0, value->text) &&
                              !opens_as_message(line);
        return true;
    }
    if (table->interrupted && usual_is_far(&table->usual, value->number))
        return ledger_reject(table->ledger, unknown_columns, line);
    table->interrupted = false;
    usual_note(&table->usual, value->number);
    return true;
}

static bool is_present_header(struct table *table, struct span line)
{
    if (!span_equal(line, span_held(&table->header.line)) &&
        !(table->overridden && digest_of(line.at, line.length) == table->overridden))
        return false;
    drop_rival(table);
    table->unit_rows = UNIT_ROWS;
    table->doubted = table->interrupted = false;
    return true;
}

/* Whether words in the header's own shape could name its columns. In one column, under `narrow`,
 * and among rows that are all words, a word is a reading. Units come right after a header. */
static bool could_rename(const struct table *table, const struct header *other, size_t known)
{
    const struct header *header = &table->header;
    struct span line = span_held(&other->line);
    if (header->width == 1 || table->observation->narrow || header_repeated_name(other).length)
        return false;
    if (table->unit_rows || is_comment(line))
        return known && opens_alike(header, other);
    return known || table->valued;
}

bool table_consider_header(struct table *table, struct span line)
{
    struct header *trial = &table->trial, *header = &table->header;
    if (is_present_header(table, line))
        return true;
    bool complete = header_detect(trial, line, header->separator, table->observation);
    struct header_likeness likeness = compare(table, trial);
    if (!likeness.filled ||
        ((likeness.values || likeness.labels) && (likeness.known < 2 || !complete)))
        return false;
    if (table->columns->count && likeness.known && (!complete || !table->rows)) {
        table->overridden = table->rows ? table->overridden : digest_of(line.at, line.length);
        return true;
    }
    if (trial->separator == header->separator && trial->names.count == header->names.count) {
        /* Any line of words is complete for a wide table with no `time`. */
        if (!(complete && likeness.known) && !could_rename(table, trial, likeness.known))
            return false;
        if (leaves_no_doubt(table, trial))
            table_adopt(table, trial);
        else
            doubt(table, trial);
        return true;
    }
    if (!complete && !(likeness.known && is_punctuated(trial)))
        return table->rival.width && header_fits(&table->rival, &trial->cells);
    drop_rival(table);
    swap(&table->rival, trial);
    return true;
}

/* 2 if the line has just the header's cells, 1 if it fits in some other way, else 0. */
static int fit(struct table *table, const struct header *header, struct span line)
{
    struct cells *cells = &table->cells;
    /* Any line fits one column. */
    if (header->width == 1)
        return table_reads_under(table, header, header->separator, line);
    if (cells_split(cells, line, header->separator) != SPLIT_DONE)
        return 0;
    if (cells->count == header->width && cells_filled(cells) <= header->names.count)
        return 2;
    return header_fits(header, cells) || (header == &table->header && table_is_merely_short(table));
}

void table_judge_rival(struct table *table, struct span line)
{
    struct header *rival = &table->rival, *header = &table->header;
    int old = fit(table, header, line), new = fit(table, rival, line);
    size_t values = 0;
    for (size_t i = 0; i < cells_filled(&table->cells); i++)
        values += table->cells.items[i].length && cell_is_value(table->cells.items[i]);
    /* A row of units, or more text, decides nothing. */
    if ((!old && !new) || (table->valued && !values && !(new > old)))
        return;
    /* Any sentence splits on blanks. */
    bool sure = leaves_no_doubt(table, rival);
    if (old == new && !sure && is_punctuated(header) != is_punctuated(rival))
        new += is_punctuated(rival) ? 1 : -1;
    if (new > old || (new == old &&sure)) {
        table_adopt(table, rival);
    } else if (new < old) {
        drop_rival(table);
    } else {
        doubt(table, rival);
        rival->width = 0;
    }
}
