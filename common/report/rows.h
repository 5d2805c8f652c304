/* Output rows as lines of text. docs/outputs.md shows the formats. */
#ifndef REPORT_ROWS_H
#define REPORT_ROWS_H

#include "base/buffer.h"
#include "input/span.h"
#include "result/output.h"

/* What goes before the first row, with its newline; empty for a format that has no header. */
const char *report_row_header(enum rows_format format);
/* Appends a line with its newline. Line protocol has none for a row with no numbers. */
void report_row(struct buffer *out, enum rows_format format, const struct output_row *row);

/* The parts of a written line that say which reading it is. */
struct row_identity {
    struct span time, names;
};

/* Any other line gives some parts of itself. */
struct row_identity report_row_identity(struct span line, enum rows_format format);

#endif
