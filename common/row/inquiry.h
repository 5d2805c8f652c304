/* Readings that are asked about, as by `score` and `predict`. They are read as an input's are, for
 * one model alone, and a refusal becomes a message for whoever asked. */
#ifndef ROW_INQUIRY_H
#define ROW_INQUIRY_H

#include "row/binding.h"

/* All zeros is empty. */
struct inquiry {
    struct schema schema; /* for the reader of its lines */
    struct binding binding;
    struct observation values;
    struct buffer scratch;
};

/* Starts it, or carries it over to another model. The spec, the clock and `fields` are borrowed. */
void inquiry_bind(struct inquiry *inquiry, const struct model_spec *spec, enum row_use use,
                  const struct row_clock *clock, const struct field_settings *fields,
                  size_t field_count);
void inquiry_free(struct inquiry *inquiry);

/* Reads the object under "values", if any, in a line of JSON. People type its names, so they may be
 * in another letter case, as a table's may. The result points into the line. NULL on error. */
const struct observation *inquiry_values(struct inquiry *inquiry, struct span request,
                                         struct error *error);
/* Lasts until the next call. NULL on error. */
const struct row *inquiry_row(struct inquiry *inquiry, const struct observation *observation,
                              struct error *error);

#endif
