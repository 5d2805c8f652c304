/* One row of a table, split into cells without their padding and quotes. All zeros is empty.
 * libcsv cannot split on aligned spaces, and copies each cell at several times the cost. */
#ifndef INPUT_CELLS_H
#define INPUT_CELLS_H

#include "base/buffer.h"
#include "input/span.h"

/* Besides these, a separator is a comma, a semicolon or a tab. */
enum { SEPARATOR_BLANKS = ' ', SEPARATOR_NONE = '\0' };

enum split { SPLIT_DONE, SPLIT_OPEN_QUOTE, SPLIT_STRAY_QUOTE, SPLIT_TOO_WIDE };

struct cells {
    struct span *items; /* they point into the row, or into `scratch` */
    size_t count, capacity;
    size_t unsound; /* the column at which a split failed */
    struct buffer scratch;
};

enum split cells_split(struct cells *cells, struct span row, char separator);
/* Splits on the tab, semicolon or comma that gives the most cells, or else on blanks, and returns
 * which. */
char cells_split_any(struct cells *cells, struct span row, enum split *split);
/* Adds empty cells, up to a count that is at most LIMIT_COLUMNS. */
void cells_pad(struct cells *cells, size_t count);
/* The count without the empty cells at the end. */
size_t cells_filled(const struct cells *cells);
void cells_free(struct cells *cells);

#endif
