/* What is remembered of one log: of the rows counted under one path, through all its rotations,
 * copies and rewrites. The first and the latest rows are each remembered, and of those between a
 * sample that thins with age, so its size grows only with the logarithm of the log's length. */
#ifndef DIFFESTD_FOLLOW_LOGBOOK_H
#define DIFFESTD_FOLLOW_LOGBOOK_H

#include "base/archive.h"
#include "follow/fingerprint.h"

/* How many of the latest rows are each remembered: in the logs that grew last, and in the rest. */
enum { LOGBOOK_DEEP = 512, LOGBOOK_DEEP_LOGS = 8, LOGBOOK_SHALLOW = 32 };

struct landmark {
    uint64_t content;
    uint32_t label;
    uint32_t forgotten; /* rows between it and the landmark before */
};

struct logbook {
    char *path;
    struct landmark *landmarks;
    size_t count, capacity;
    uint64_t rows; /* ever noted */
    bool counted;  /* a model has taken one of them */

    /* Not saved. */
    size_t users;
    bool archived;        /* in the snapshot under way */
    uint64_t turn;        /* the last in which one of its files was in line to be read */
    double waiting_since; /* for one of its files to be written to its end; or 0 */
};

/* All zeros is empty. */
struct logbooks {
    void *tree;
    struct logbook *deep[LOGBOOK_DEEP_LOGS]; /* the last to grow comes first */
    bool crowded; /* so many logs are waiting to grow that none will stay deep */
};

struct logbook *logbooks_find(const struct logbooks *books, const char *path);
/* Finds or makes a path's logbook, which lasts until each user has released it. */
struct logbook *logbooks_take(struct logbooks *books, const char *path);
void logbooks_release(struct logbooks *books, struct logbook *book);

/* Notes the rows in a file's next bytes. The more bytes are known to follow, the fewer rows are
 * looked at, since most would soon be forgotten. */
void logbook_note(struct logbooks *books, struct logbook *book, struct cutter *cutter,
                  struct span bytes, uint64_t following);
/* Gives the memory of a log that has moved to the logbook of its new path. */
void logbook_move(struct logbook *to, struct logbook *from);

/* Whether the same rows come again and again, as bare values do, so that one tells nothing. */
bool logbook_repeats(const struct logbook *book);
/* Whether the latest rows together are unlike any before them, and varied. */
bool logbook_ends_distinctly(const struct logbook *book);

/* Leaves out the path. */
void logbook_archive(struct logbooks *books, struct logbook *book, struct archive *archive);

#endif
