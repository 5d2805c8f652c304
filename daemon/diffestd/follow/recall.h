/* Lays a file's rows against a logbook, to find which of them have been counted.
 *
 * The rows that are landmarks have. So have those between two landmarks, where the logbook has
 * forgotten rows. Any other row is new. In a log that repeats no single row tells anything, so only
 * the bytes with which it ended are looked for. */
#ifndef DIFFESTD_FOLLOW_RECALL_H
#define DIFFESTD_FOLLOW_RECALL_H

#include "follow/logbook.h"

/* Of bytes in a file. */
struct range {
    uint64_t start, end;
};

/* In order, and apart. All zeros is empty. */
struct ranges {
    struct range *items;
    size_t count, capacity;
};

/* Adds one that starts no earlier than the last. */
void ranges_add(struct ranges *ranges, struct range range);

/* How surely the rows found are the logbook's, and not equal by chance. */
enum likeness {
    LIKENESS_NONE,
    LIKENESS_FAINT,  /* the file opens with rows that the log has had */
    LIKENESS_LIKELY, /* a long run of rows, but with no date, and not the latest */
    LIKENESS_SURE,
};

struct recollection {
    enum likeness likeness;
    struct ranges counted; /* for the caller to free */
    bool blank;            /* it has only the titles and header that the log has had */
    bool news;             /* there are rows besides those */
    bool latest;           /* it has some of the log's latest rows */
    bool newest;           /* and the very latest */
    bool finished;         /* which is the last row found */
    bool crowded;          /* it has more rows than the log had, among those forgotten */
    bool guessed;          /* the counted rows end somewhere among those forgotten */
};

/* Copies what it needs. `ending` is the last bytes that were counted, or empty. */
struct recall *recall_new(const struct logbook *book, struct span ending);
void recall_free(struct recall *recall);
/* Whether the logbook has grown since. */
bool recall_is_stale(const struct recall *recall, const struct logbook *book);
/* Whether what has been fed may be the start of a rewrite of a longer file, of that size, which
 * does not show it yet. */
bool recall_may_come(const struct recall *recall, uint64_t size);

/* Takes the file's next bytes. As many as `ending` has must precede them in memory, if they do in
 * the file. */
void recall_feed(struct recall *recall, struct span bytes);
/* The first `known` bytes are taken as counted, whatever they hold. In a file that is `live`, and
 * no copy, what has been added after them is new unless a landmark follows. */
struct recollection recall_conclude(const struct recall *recall, uint64_t known, bool live);

#endif
