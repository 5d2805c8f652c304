/* Aligned columns for a terminal. Cells may hold anyone's text: it is made printable. */
#ifndef REPORT_SHEET_H
#define REPORT_SHEET_H

#include "base/buffer.h"

struct sheet {
    const char *layout; /* a letter per column: `r` aligns it right, and any other left */
    char **cells;
    size_t count, capacity;
};

/* Adds the next cell, row by row. */
void sheet_cell(struct sheet *sheet, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Adds a whole row, with its cells between `|`. For constant text. */
void sheet_heading(struct sheet *sheet, const char *titles);
/* Appends the rows, indented, and empties the table. */
void sheet_finish(struct sheet *sheet, struct buffer *out);
void sheet_clear(struct sheet *sheet);

/* Appends one line outside any table, made printable likewise. */
void sheet_line(struct buffer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
