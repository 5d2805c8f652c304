/* Cuts a file's bytes into rows, and tells rows apart by their content. It knows no format, so a
 * header is a row like any other. */
#ifndef DIFFESTD_FOLLOW_FINGERPRINT_H
#define DIFFESTD_FOLLOW_FINGERPRINT_H

#include "base/buffer.h"
#include "input/span.h"

#include <stdint.h>

/* A row is known by this many of its first bytes. */
enum { ROW_BYTES = 1024 };

/* All zeros is the start of a file. */
struct cutter {
    struct buffer partial; /* the start of an unfinished row */
    bool given;            /* or the row last returned */
};

/* Advances the bytes past the next row that is not empty, or returns false with them used up. */
bool cutter_next(struct cutter *cutter, struct span *bytes, struct span *row);
/* Takes all the bytes, without looking at their finished rows. */
void cutter_pass(struct cutter *cutter, struct span bytes);
/* The length of the bytes up to and including their last line break. */
size_t whole_rows_length(struct span bytes);

uint64_t fingerprint_content(struct span row);
/* Of the row's time, which an edit of its values leaves alone. 0 if it seems to have none. */
uint32_t fingerprint_label(struct span row);
/* Whether that time has a date, so that the same row cannot come again by chance. */
static inline bool label_is_dated(uint32_t label)
{
    return label & 1;
}

#endif
