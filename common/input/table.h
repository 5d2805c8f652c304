/* The lines of a table to observations: finds the header, follows it when it changes, and tells
 * rows from titles, units and stray text. All zeros is a table that has read nothing. */
#ifndef INPUT_TABLE_H
#define INPUT_TABLE_H

#include "input/header.h"
#include "input/usual.h"

/* What full rows have had after the last column that is read. */
enum table_tail { TAIL_UNKNOWN, TAIL_WORDS, TAIL_VALUES };

struct table {
    struct observation *observation;
    struct ledger *ledger;
    const struct names *columns;

    struct header header;
    struct header rival; /* text of another shape, perhaps a new header; the next row decides */
    struct header trial;
    struct cells cells;
    size_t rows;      /* read under this header, counted no further than matters */
    size_t unit_rows; /* that may still follow it */
    size_t misfits;   /* rows running that had the wrong number of cells */

    /* What the rows have shown. */
    bool timed;           /* the first cell is a date or a time */
    bool valued;          /* some cell is a value */
    struct buffer labels; /* words that they open with, such as sensors' names, a line each */
    enum table_tail tail;

    bool doubted;          /* text that could be a new header has come, so no row is read */
    struct buffer doubter; /* its first cell, while a row may yet show that to be a label */
    struct usual usual;    /* of a table with one column */
    bool interrupted;      /* a word has come in that column, and no usual value since */
    uint64_t overridden;   /* a digest of the header that `columns` replaces */

    struct buffer preamble; /* the first lines, while none has been a header */
    size_t judged;          /* how much of it has been rejected; the rest may be titles */
    struct buffer lack;     /* why none of it is a header, or empty if not yet worked out */
};

enum table_result {
    TABLE_NOTHING, /* the line was skipped, rejected or held */
    TABLE_ROW,     /* it gave the observation, and `cells` has all its cells */
    TABLE_OPEN,    /* it ends within a quoted cell, and nothing was done with it */
};

/* Starts the table, or carries it over to the observation's new schema. All are borrowed. */
void table_bind(struct table *table, const struct names *columns, struct observation *observation,
                struct ledger *ledger);
/* Offers a new table the header of the one that it continues. */
void table_inherit(struct table *table, const struct table *old);
enum table_result table_read(struct table *table, struct span line);
/* For lines that were joined after TABLE_OPEN: whether they now make a row, are still open, or
 * cannot belong together (TABLE_NOTHING). It reads nothing. */
enum table_result table_try_joined(struct table *table, struct span lines);
/* Whether the input has shown itself to be a table: a title too can pass for a header of words. */
bool table_is_certain(const struct table *table);
/* The lines that follow are another sender's, who may write numbers and separators otherwise. */
void table_change_sender(struct table *table);
/* No more of the table is coming for now: rejects the lines that are held as possible titles. */
void table_settle(struct table *table);
/* After loading, call table_bind() again. `open` is the reader's, but has its place in here. */
void table_archive(struct table *table, struct buffer *open, struct archive *archive,
                   size_t version);
void table_free(struct table *table);

#endif
