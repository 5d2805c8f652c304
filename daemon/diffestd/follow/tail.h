/* One file that is known, under whatever name it now has, and how far it has been read. */
#ifndef DIFFESTD_FOLLOW_TAIL_H
#define DIFFESTD_FOLLOW_TAIL_H

#include "follow/mark.h"
#include "follow/survey.h"

struct router;

enum role {
    ROLE_READ,
    ROLE_HISTORY, /* a rotated file that was never ours to read */
    ROLE_COPY,    /* of a file that is being read; it takes over if that one is truncated */
};

enum presence {
    PRESENCE_STEADY,  /* where and as it was */
    PRESENCE_MOVED,   /* new, or renamed */
    PRESENCE_MISSING, /* perhaps still open, and perhaps on a disk that will come back */
    PRESENCE_GONE,    /* its contents were replaced */
};

struct tail {
    char *path;
    char *origin;            /* the path under which it was written */
    struct pattern *pattern; /* NULL while no input takes it */
    enum role role;
    struct file_facts facts;
    struct mark mark;
    uint64_t first; /* lines that end before this offset serve only for their header */
    bool matched;   /* by the pattern, under its present name */
    bool retired;   /* by a rotation, so its writer is leaving it */
    bool continued; /* its writer went on in the next file, perhaps in mid-line */
    bool finished;  /* its unfinished last line has been dealt with */
    bool counted;   /* a model has taken one of its lines */
    bool accounted; /* for, since it went missing */

    /* Not saved. */
    enum presence presence;
    bool restored;      /* and not looked for since */
    bool deleted;       /* while we watched, so a file of the same name is a new one */
    bool overwritten;   /* as a read found */
    bool shrunk;        /* at the last survey, though not below the mark */
    bool pending;       /* it may hold unread bytes */
    bool unsynced;      /* it was read since the last save */
    uint64_t rewritten; /* its size, while that may be the old contents coming back */
    double active_at;   /* when it last grew, moved or went missing */
    int file, watch;    /* -1 while closed */
    struct stream *stream;
    struct buffer parked; /* the stream, archived, while there is none */
};

/* What the tails share. They are kept in the order in which they were written. */
struct tails {
    struct tail **items;
    size_t count;
    size_t open;
    uint64_t revision; /* grows with every change that should be saved */
    struct router *router;
    int notifier; /* inotify, or -1 */
};

/* Appends a tail, which has read nothing. */
struct tail *tails_add(struct tails *tails);
/* Frees the tail and leaves NULL in its place, until tails_compact(). */
void tails_remove(struct tails *tails, size_t index);
void tails_compact(struct tails *tails);
/* The nearest tail, earlier (-1) or later (+1), that was written under the same path and from which
 * something has been read; or NULL. */
struct tail *tails_neighbour(const struct tails *tails, size_t index, int direction);

/* Opens the file if it is still the same one. A lasting failure becomes the pattern's problem. */
bool tail_open(struct tails *tails, struct tail *tail);
/* Also frees the stream, keeping what it knew. */
void tail_close(struct tails *tails, struct tail *tail);
void tail_park(struct tail *tail);

/* Gives up to `most` bytes to the models. Clears `pending` at the end, or sets `overwritten`. */
void tail_read(struct tails *tails, size_t index, size_t most);
/* Bytes that can still be read. */
uint64_t tail_unread(const struct tail *tail);
/* Takes a last line that has no newline. */
void tail_finish(struct tails *tails, struct tail *tail);
/* Forgets what has been read. */
void tail_rewind(struct tail *tail);

/* Leaves out the pattern. */
void tail_archive(struct tail *tail, struct archive *archive);

#endif
