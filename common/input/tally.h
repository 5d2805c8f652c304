/* Counts of lines, and for each kind of rejection the last line rejected. Headers, titles, unit
 * rows, comments and empty lines are neither accepted nor rejected. */
#ifndef INPUT_TALLY_H
#define INPUT_TALLY_H

#include "base/archive.h"
#include "input/intake.h"
#include "input/span.h"

/* In the order that a line meets them. Saved state pins the numbers, so add at the end. */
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
    REJECT_LATE,
    REJECTION_KINDS
};

/* The reason as `status` gives it, such as "not a number". */
const char *rejection_name(enum rejection kind);

struct line_counts {
    uint64_t accepted, rejected;
    struct intake recent; /* of an input, or of a stream that has none */
    /* While bytes are being fed, the models may not have their lines yet. A `status` that is asked
     * in a pause of that work goes by these, so that it never promises more than `get` has. */
    struct {
        size_t bytes;                /* at least 1 while it lasts */
        uint64_t accepted, rejected; /* before them */
    } feeding;
};

static inline void line_counts_settle(struct line_counts *counts)
{
    if (counts->feeding.bytes) {
        counts->accepted = counts->feeding.accepted;
        counts->rejected = counts->feeding.rejected;
    }
}

enum { TALLY_TEXT = INTAKE_TEXT };

/* Both texts are valid UTF-8 with no control characters, cut to fit. */
struct rejected {
    uint64_t count;
    uint64_t line_number;   /* within its own stream, from 1 */
    char cause[TALLY_TEXT]; /* for people, such as "failures: negative count" */
    char line[TALLY_TEXT];
};

/* All zeros is empty. */
struct tally {
    struct line_counts lines;
    struct rejected kinds[REJECTION_KINDS];
    /* Accepted lines that another model lost to a bad value, not just a missing one. Not saved. */
    struct rejected partly;
    double now, configured; /* on the node's clock: the present, and when the models last changed */
};

void tally_archive(struct tally *tally, struct archive *archive);

/* Why a line is of no use. */
struct refusal {
    enum rejection kind;
    const char *field; /* or NULL */
    const char *cause;
};

/* The cause of a line that `when` leaves out. A whole night of those is no trouble. */
extern const char when_unmet[];

/* Writes "FIELD: CAUSE". */
void refusal_show(char out[TALLY_TEXT], const struct refusal *refusal);

/* Where one stream's lines are counted. */
struct ledger {
    struct line_counts own;
    struct line_counts *input; /* or NULL */
    struct tally *tally;
    uint64_t line_number;
    void (*on_reject)(void *context, const struct rejected *last); /* or NULL */
    void *context;
    /* Or NULL. It may give a fuller cause, which lasts until its next call. */
    const char *(*explain)(void *reader, const struct refusal *refusal, struct span line);
    void *reader;
};

static inline void ledger_accept(struct ledger *ledger)
{
    ledger->own.accepted++;
    ledger->tally->lines.accepted++;
    if (ledger->input)
        ledger->input->accepted++;
}

/* Notes that so many bytes are being fed, or with 0 that they have been. */
void ledger_feed(struct ledger *ledger, size_t bytes);
/* Returns false, so that a reader can end with `return ledger_reject(...)`. */
bool ledger_reject(struct ledger *ledger, struct refusal refusal, struct span line);
void ledger_note_partly(struct ledger *ledger, const struct refusal *refusal, struct span line);

#endif
