/* A table until it has a header. */
#include "input/table_header.h"

#include "input/nearest.h"

enum { PREAMBLE_BYTES = 8192 };

/* A piece of an array, or of an object that is spread over lines. */
static bool looks_like_json(struct span line)
{
    static const char *const brackets[] = {"[", "]", "}", "},", NULL};
    return span_among(span_trim(line), brackets) || memmem(line.at, line.length, "\":", 2);
}

static bool mostly_digits(struct span line)
{
    long balance = 0;
    for (size_t i = 0; i < line.length; i++)
        balance += is_digit(line.at[i]) - is_letter(line.at[i]);
    return balance > 0;
}

/* Of the first lines, the one that names the most fields was meant as the header. */
static const char *find_lack(struct table *table)
{
    struct header *trial = &table->trial;
    const char *lacking = NULL;
    size_t most = 0;
    for (struct span lines = span_held(&table->preamble); lines.length;) {
        struct span line = span_take_line(&lines);
        char separator = cells_split_any(&table->cells, line, &(enum split){0});
        header_from_line(trial, line, separator, table->observation);
        if (!lacking || trial->pick_count > most) {
            lacking = header_lacks(trial, table->observation);
            most = trial->pick_count;
        }
    }
    return lacking;
}

static void explain_lack(struct table *table)
{
    if (!span_is_utf8(span_held(&table->preamble))) {
        buffer_text(&table->lack, "the text is not UTF-8, and no line names all the fields of a "
                                  "model; give the input an `encoding`, such as windows-1252");
        return;
    }
    struct nearest nearest = {.wanted = find_lack(table)};
    for (struct span lines = span_held(&table->preamble); nearest.wanted && lines.length;) {
        cells_split_any(&table->cells, span_take_line(&lines), &(enum split){0});
        for (size_t i = 0; i < table->cells.count; i++)
            if (!cell_is_value(table->cells.items[i]) &&
                !observation_wants(table->observation, table->cells.items[i]))
                nearest_offer(&nearest, table->cells.items[i]);
    }
    buffer_text(&table->lack, "no line so far names all the fields of a model");
    if (nearest.count)
        buffer_format(&table->lack, ": no \"%s\"", nearest.wanted);
    else
        buffer_text(&table->lack, "; check their names, or give the input `columns`");
    nearest_show(&nearest, &table->lack);
}

static void reject_headless(struct table *table, struct span line)
{
    if (is_comment(line))
        return;
    if (!table->lack.length)
        explain_lack(table);
    const char *cause = table->lack.data;
    if (looks_like_json(line))
        cause = "this looks like part of a JSON document; write one object on each line";
    else if (span_holds(line, '=') && span_holds(line, ' '))
        cause = "it labels no field of a model; if it is line protocol, give the input `format: "
                "influx`";
    table_reject(table, REJECT_NO_HEADER, cause, line);
}

void table_settle(struct table *table)
{
    struct span titles = span_held(&table->preamble);
    if (table->judged == titles.length)
        return;
    span_skip(&titles, table->judged);
    while (titles.length)
        reject_headless(table, span_take_line(&titles));
    table->judged = table->preamble.length;
}

enum table_result table_seek_header(struct table *table, struct span line)
{
    enum split split;
    cells_split_any(&table->cells, line, &split);
    if (split == SPLIT_OPEN_QUOTE && table->cells.unsound)
        return TABLE_OPEN;
    if (split == SPLIT_TOO_WIDE) {
        ledger_reject(table->ledger, table_too_wide, line);
    } else if (header_detect(&table->trial, line, SEPARATOR_NONE, table->observation)) {
        table_adopt(table, &table->trial);
    } else if (table->preamble.length >= PREAMBLE_BYTES) {
        table_settle(table);
        reject_headless(table, line);
    } else {
        buffer_append(&table->preamble, line.at, line.length);
        buffer_text(&table->preamble, "\n");
        bool row = mostly_digits(line) && !is_comment(line);
        if (!row)
            buffer_clear(&table->lack);
        if (table->judged || row)
            table_settle(table);
    }
    return TABLE_NOTHING;
}

bool table_claim_inheritance(struct table *table, struct span line)
{
    struct header *rival = &table->rival;
    struct cells *cells = &table->cells;
    if (!rival->width || header_detect(&table->trial, line, SEPARATOR_NONE, table->observation))
        return false;
    if (table_reads_under(table, rival, rival->separator, line)) {
        table_adopt(table, rival);
        table->unit_rows = 0;
        return true;
    }
    bool words = header_fits(rival, cells) && cells_filled(cells) > 1;
    for (size_t i = 0; words && i < cells_filled(cells); i++)
        words = !cells->items[i].length || !cell_is_value(cells->items[i]);
    if (words)
        rival->width = 0;
    return false;
}

void table_bind(struct table *table, const struct names *columns, struct observation *observation,
                struct ledger *ledger)
{
    table->columns = columns;
    table->observation = observation;
    table->ledger = ledger;
    buffer_clear(&table->lack);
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
    for (struct span lines = span_held(&table->preamble); lines.length && !table->header.width;)
        if (header_detect(&table->trial, span_take_line(&lines), SEPARATOR_NONE, observation))
            table_adopt(table, &table->trial);
}

void table_inherit(struct table *table, const struct table *old)
{
    const struct header *header = old->header.width ? &old->header : &old->rival;
    table->valued = old->valued;
    if (header->width && header->line.length && !table->header.width && !old->doubted)
        header_from_line(&table->rival, span_held(&header->line), header->separator,
                         table->observation);
}
