/* Bytes in any pieces to whole lines, in bounded memory. All zeros is the start of an input. */
#ifndef INPUT_LINES_H
#define INPUT_LINES_H

#include "base/limits.h"
#include "input/tally.h"

struct lines {
    struct buffer partial; /* the start of an unfinished line */
    size_t nuls;           /* how many NULs have just followed it */
    bool given;            /* `partial` holds the line last returned */
    bool skipping;         /* the rest of a line that was rejected */
    bool after_return;     /* so a line feed now ends no further line */
    bool after_nul;        /* the line opened after a NUL, as in UTF-16 */
};

static inline const char *lines_find_break(const char *at, const char *end)
{
    for (;; at++) {
        at = scan_below(span_between(at, end), at, 0, '\r' + 1);
        if (at == end || *at == '\n' || *at == '\r' || !*at)
            return at;
    }
}

/* For lines_next(): collects the next line in `partial`, and returns whether it is whole. */
bool lines_gather(struct lines *lines, struct span *input, bool last, struct ledger *ledger);

/* Advances the input past the next line, which lasts until the next call, or returns false with
 * the input used up. A line ends at LF, CRLF or CR, and at the end of the `last` input. Lines that
 * are too long or hold NULs go to the ledger instead, but for a NUL that ends a line, as it does a
 * string in C. */
static inline __attribute__((always_inline)) bool lines_next(struct lines *lines,
                                                             struct span *input, bool last,
                                                             struct ledger *ledger,
                                                             struct span *line)
{
    /* Most lines lie whole in the input, and are not copied. */
    if (input->length && (lines->given || !lines->partial.length) &&
        !(lines->skipping | lines->after_nul)) {
        const char *start = input->at + (lines->after_return && *input->at == '\n');
        const char *end = span_end(*input), *stop = lines_find_break(start, end);
        if (stop < end && *stop && stop - start <= LIMIT_LINE) {
            *line = span_between(start, stop);
            *input = span_between(stop + 1, end);
            lines->after_return = *stop == '\r';
            ledger->line_number++;
            return true;
        }
    }
    if (!lines_gather(lines, input, last, ledger))
        return false;
    *line = span_held(&lines->partial);
    return true;
}

void lines_archive(struct lines *lines, struct archive *archive, size_t version);
/* Whether the start of a line waits for its end. */
bool lines_waiting(const struct lines *lines);
void lines_free(struct lines *lines);

extern const struct refusal line_too_long;

#endif
