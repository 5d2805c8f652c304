/* Counts of lines, and for each kind of rejection the last line rejected. Headers, titles, unit
 * rows, comments and empty lines are neither accepted nor rejected. */
#ifndef INPUT_TALLY_H
#define INPUT_TALLY_H

#include "base/archive.h"

enum rejection {
    REJECT_TOO_LONG,
    REJECT_NOT_TEXT,
    REJECT_MALFORMED,
    REJECT_NO_HEADER,
    REJECT_COLUMN_COUNT,
    REJECT_BAD_TIME,
    REJECT_UNMATCHED,
    REJECT_MISSING_FIELD,
    REJECT_MISSING_VALUE,
    REJECT_NOT_A_NUMBER,
    REJECT_AMBIGUOUS,
    REJECT_OUT_OF_RANGE,
    REJECT_UNKNOWN_CATEGORY,
    REJECT_INVALID_VALUE,
    REJECT_TOO_MANY_INSTANCES,
    REJECTION_KINDS
};

/* A word for JSON keys and metric labels, such as "not_a_number". */
const char *rejection_name(enum rejection kind);

struct line_counts {
    uint64_t accepted, rejected;
};

enum { TALLY_TEXT = 200 };

/* Both texts are valid UTF-8 with no control characters, cut to fit. */
struct rejected {
    uint64_t count;
    char cause[TALLY_TEXT]; /* for people, such as "negative count in failures" */
    char line[TALLY_TEXT];
};

/* All zeros is empty. */
struct tally {
    struct line_counts lines;
    struct rejected kinds[REJECTION_KINDS];
};

void tally_reject(struct tally *tally, enum rejection kind, const char *cause, const char *line,
                  size_t length);
void tally_archive(struct tally *tally, struct archive *archive);

#endif
