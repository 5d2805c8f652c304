/* The lines of a table to observations: finds the header, follows it when it changes, and tells
 * rows from titles, units and stray text. All zeros is a table that has read nothing. */
#ifndef INPUT_TABLE_H
#define INPUT_TABLE_H

#include "input/header.h"

struct table {
    struct observation *observation;
    struct ledger *ledger;
    const struct names *columns;

    struct header header;
    struct header rival; /* a line that may be a new header or stray text; the next row decides */
    struct header trial;
    struct cells cells;
    size_t rows;          /* read under this header, counted no further than matters */
    size_t unit_rows;     /* that may still follow it */
    size_t misfits;       /* rows running that had the wrong number of cells */
    struct buffer sample; /* a recent row, which shows what each column looks like */
    bool timed;           /* its first cell is a date or a time */

    struct buffer preamble; /* the first lines, while none has been a header */
    size_t judged;          /* how much of it has been rejected; the rest may be titles */
    struct buffer open;     /* a row whose quoted cell goes on in the next line */
    bool open_given;        /* it was finished, and is the current observation's line */
};

/* Starts the table, or carries it over to the observation's new schema. All are borrowed. */
void table_bind(struct table *table, const struct names *columns, struct observation *observation,
                struct ledger *ledger);
/* Offers a new table the header of the one that it continues. */
void table_inherit(struct table *table, const struct table *old);
/* Returns whether the line gave an observation. If not, it was skipped, rejected or held. */
bool table_read(struct table *table, struct span line);
/* No more of the table is coming for now: rejects the lines that are held. */
void table_settle(struct table *table);
/* After loading, call table_bind() again. */
void table_archive(struct table *table, struct archive *archive);
void table_free(struct table *table);

#endif
