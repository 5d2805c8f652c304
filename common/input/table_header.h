/* Within a table: which line is the header, and when another takes its place. */
#ifndef INPUT_TABLE_HEADER_H
#define INPUT_TABLE_HEADER_H

#include "input/table.h"

enum {
    UNIT_ROWS = 3,
    SURVEYED_ROWS = 16, /* which show what rows are like; each cell is a clue to the decimal mark */
};

extern const struct refusal table_too_wide;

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

static inline bool is_punctuated(const struct header *header)
{
    return header->separator != SEPARATOR_BLANKS && header->separator != SEPARATOR_NONE;
}

/* Reads the picked cells, and returns how many were numbers. */
static inline size_t table_pick_cells(struct table *table, const struct header *header)
{
    return observation_pick(table->observation, header->picks, header->pick_count,
                            table->cells.items);
}

/* table.c */

/* Also tells the notation. */
void table_use_separator(struct table *table, char separator);
/* Whether the line splits into a row of that header, with a number where one is wanted. */
bool table_reads_under(struct table *table, const struct header *header, char separator,
                       struct span line);
/* Whether the row just split only lacks cells at its end, so that no value can have shifted. */
bool table_is_merely_short(const struct table *table);
/* Whether rows have opened with this word, or with one that is only numbered otherwise. */
bool table_has_label(const struct table *table, struct span word);

/* table_start.c */

/* Takes a line while there is no header. */
enum table_result table_seek_header(struct table *table, struct span line);
/* Returns whether the first row has come under an inherited header. Text in the very shape of
 * that header is another header, whose columns we do not want. */
bool table_claim_inheritance(struct table *table, struct span line);

/* table_header.c */

/* Makes it the table's header, and leaves it empty. */
void table_adopt(struct table *table, struct header *header);
/* As cell_is_value(). But where numbers are read, a name such as 28-0316a2 is none. */
bool table_cell_is_value(const struct table *table, size_t column, struct span cell);
/* For a line that gave no number: returns whether it was dealt with as a possible header. */
bool table_consider_header(struct table *table, struct span line);
/* Lets a row decide between the header and its rival. */
void table_judge_rival(struct table *table, struct span line);
/* While the header is in doubt: rejects the row just split, unless it clears the doubt. */
bool table_clear_doubt(struct table *table, struct span line);
/* In a table of one column: rejects the row just read, if it may lie under another header. */
bool table_continues(struct table *table, struct span line);

#endif
