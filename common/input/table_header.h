/* Within a table: which line is the header, and when another takes its place. */
#ifndef INPUT_TABLE_HEADER_H
#define INPUT_TABLE_HEADER_H

#include "input/table.h"

enum { UNIT_ROWS = 3 };

static inline struct span held(const struct buffer *buffer)
{
    return (struct span){buffer->data, buffer->length};
}

static inline bool table_reject(struct table *table, enum rejection kind, const char *cause,
                                struct span line)
{
    return ledger_reject(table->ledger, (struct refusal){kind, NULL, cause}, line);
}

static inline bool is_comment(struct span line)
{
    line = span_trim(line);
    return line.length && *line.at == '#';
}

/* Reads the picked cells, and returns how many were numbers. */
static inline size_t table_pick_cells(struct table *table, const struct header *header)
{
    size_t numbers = 0;
    for (const struct pick *pick = header->picks, *end = pick + header->pick_count; pick < end;
         pick++)
        numbers +=
            observation_set(table->observation, pick->field, table->cells.items[pick->column]);
    return numbers;
}

/* Also tells the notation whether commas separate. */
void table_use_separator(struct table *table, char separator);
/* Rejects the lines that were held as possible titles. */
void table_reject_titles(struct table *table);
/* Takes a line while there is no header. Returns false, as it is no row. */
bool table_seek_header(struct table *table, struct span line);
/* Returns whether the line was taken as a header, or held as a rival to the present one. A single
 * familiar word is not enough to change the header at once: "retrying temp sensor" has one. */
bool table_consider_header(struct table *table, struct span line);
/* Whether the line reads as a row of that header. Any line fits one column, so for a table of
 * numbers the test is that it has one. */
bool table_reads_under(struct table *table, const struct header *header, char separator,
                       struct span line);
/* Lets a row decide between the header and its rival. */
void table_judge_rival(struct table *table, struct span line);
/* Returns whether the first row has come under an inherited header. Text in the very shape of
 * that header is another header, whose columns we do not want. */
bool table_claim_inheritance(struct table *table, struct span line);
/* Under `columns` the rows show the separator. */
void table_guess_separator(struct table *table, struct span line);
/* For a row that fits but gave no number: returns whether it is data all the same. */
bool table_is_data(struct table *table, struct span line);

#endif
