/* Aligned columns for a terminal. Cells may hold anyone's text: it is made printable. */
#ifndef REPORT_TABLE_H
#define REPORT_TABLE_H

#include "base/buffer.h"

struct table {
    const char *layout; /* a letter per column: `l` aligns it left and `r` right */
    char **cells;
    size_t count, capacity;
};

/* Adds the next cell, row by row. */
void table_cell(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Adds a whole row, with its cells between `|`. For constant text. */
void table_heading(struct table *table, const char *titles);
/* Appends the rows, indented, and empties the table. */
void table_finish(struct table *table, struct buffer *out);

/* Appends one line outside any table, made printable likewise. */
void table_line(struct buffer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
