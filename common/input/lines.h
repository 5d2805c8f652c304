/* Bytes in any pieces to whole lines, in bounded memory. All zeros is the start of an input. */
#ifndef INPUT_LINES_H
#define INPUT_LINES_H

#include "input/tally.h"

struct lines {
    struct buffer partial; /* the start of an unfinished line */
    size_t nuls;           /* how many NULs have just followed it */
    bool given;            /* `partial` holds the line last returned */
    bool skipping;         /* the rest of a line that was rejected */
    bool after_return;     /* so a line feed now ends no further line */
    bool after_nul;        /* the line opened after a NUL, as in UTF-16 */
};

/* Advances the input past the next line, which lasts until the next call, or returns false with
 * the input used up. A line ends at LF, CRLF or CR, and at the end of the `last` input. Lines that
 * are too long or hold NULs go to the ledger instead, but for a NUL that ends a line, as it does a
 * string in C. */
bool lines_next(struct lines *lines, struct span *input, bool last, struct ledger *ledger,
                struct span *line);
void lines_archive(struct lines *lines, struct archive *archive, size_t version);
/* Whether the start of a line waits for its end. */
bool lines_waiting(const struct lines *lines);
void lines_free(struct lines *lines);

extern const struct refusal line_too_long;

#endif
