/* The names of a table's columns, and which wanted fields they hold. All zeros is no header. */
#ifndef INPUT_HEADER_H
#define INPUT_HEADER_H

#include "input/cells.h"
#include "input/observation.h"

/* In the order that they are tried. */
#define HEADER_SEPARATORS "\t;, "

struct header {
    struct buffer line; /* empty when the names come from `columns` */
    char separator;
    struct cells cells;
    struct lookup names; /* up to the last column that has a name */
    size_t width;        /* with any nameless columns after those; 0 for no header */

    struct pick *picks; /* in the order of the fields */
    size_t pick_count;
    bool complete;     /* it names all the fields of some model, or suits `narrow` or `wide` */
    bool numeric;      /* some pick is wanted as a number */
    const char *twice; /* a wanted field that has two columns, or NULL */
};

/* Each replaces the header, and maps it to the observation's fields. */
void header_from_line(struct header *header, struct span line, char separator,
                      const struct observation *observation);
void header_from_names(struct header *header, const struct names *names,
                       const struct observation *observation);
/* Maps the same names to a new schema. */
void header_map(struct header *header, const struct observation *observation);
/* Reads the line under the separator that names the most wanted fields, and returns whether the
 * header is complete. If not, it is left under `otherwise`. */
bool header_detect(struct header *header, struct span line, char otherwise,
                   const struct observation *observation);

/* The column of a field, or LOOKUP_NONE. */
size_t header_column(const struct header *header, size_t field);
bool header_picks_column(const struct header *header, size_t column);
/* A field whose absence keeps the header from being complete, or NULL. */
const char *header_lacks(const struct header *header, const struct observation *observation);
/* A name that two columns have, or empty. */
struct span header_repeated_name(const struct header *header);

/* Whether a row has a cell for each name, and nothing that would shift them. */
static inline bool header_fits(const struct header *header, const struct cells *row)
{
    size_t named = header->names.count;
    return row->count == header->width || (row->count >= named && cells_filled(row) <= named);
}

/* Whether a cell is a number, a time or a word for none, and so no column's name. */
bool cell_is_value(struct span cell);

void header_free(struct header *header);

#endif
