/* One file that is known, under whatever name it now has, and how far it has been read. */
#ifndef DIFFESTD_FOLLOW_TAIL_H
#define DIFFESTD_FOLLOW_TAIL_H

#include "follow/mark.h"
#include "follow/recall.h"
#include "follow/survey.h"

/* The newest files are held open and watched. The rest are checked at each survey. */
enum { OPEN_FILES = 256 };

struct router;

/* Seconds: the longest pause of a program that is writing a file again. */
#define REWRITE_PAUSE 2.0

enum role {
    ROLE_READ,
    ROLE_HISTORY, /* a rotated file that was never ours to read */
    ROLE_NEW,     /* not examined yet, or holding only rows that were counted from other files */
};

enum presence {
    PRESENCE_STEADY,  /* where and as it was */
    PRESENCE_MOVED,   /* new, or renamed */
    PRESENCE_MISSING, /* perhaps still open, and perhaps on a disk that will come back */
    PRESENCE_GONE,    /* its contents were replaced */
};

struct tail {
    char *path;
    char *folder; /* as its pattern spells it, for the fields that it captures */
    struct logbook *log;
    struct pattern *pattern; /* NULL while no input takes it */
    enum role role;
    struct file_facts facts;
    struct mark mark; /* how far it has been read or, in ROLE_NEW, examined */
    bool matched;     /* by the pattern, under its present name */
    bool retired;     /* by a rotation, so its writer is leaving it */
    bool accounted;   /* for, since it went missing */
    bool twin;        /* it began as another log's file does, and yet counts */

    /* What its name said when it was found. */
    bool derived;  /* from the log's; in ROLE_READ, it is a copy and may be made again */
    bool rotated;  /* by a number or a date */
    bool doubtful; /* it may as well be another sensor's */
    bool optional; /* it is not ours to read, unless it has the log's rows */

    uint64_t known; /* in ROLE_NEW, the bytes at its start that hold nothing new */

    uint64_t first;        /* lines that end before this offset serve only for their header */
    struct ranges skipped; /* as do those that end here, having been counted from other files */
    struct mark examined;  /* the contents to which those apply, until reading begins */
    struct cutter cutter;
    uint64_t logged; /* the logbook's rows after its last */
    bool continued;  /* its writer went on in the next file, perhaps in mid-line */
    bool finished;   /* its unfinished last line has been dealt with */
    bool counted;    /* a model has taken one of its lines */

    /* Not saved. */
    enum presence presence;
    bool restored;         /* and not found since */
    bool overwritten;      /* as a read found */
    bool pending;          /* it may hold unread bytes */
    bool notified;         /* as a write has just shown, so they are live */
    bool waiting;          /* to see whether it is only half written */
    bool unsynced;         /* it was read since the last save */
    double active_at;      /* when it last grew, moved or went missing */
    double unused_since;   /* when lines were read that are neither accepted nor rejected; or 0 */
    double next_time;      /* that it has reached or will give next; NAN if unknown */
    uint64_t opening;      /* a digest of its first rows, odd if they are dated; 0 until needed */
    uint64_t began;        /* its time of modification when it first gave bytes, or 0 */
    int file, watch;       /* -1 while closed */
    struct recall *recall; /* while it is being examined */
    struct stream *stream;
    struct buffer parked; /* the stream, archived; current only while there is none */
};

/* What the tails share. They are kept in the order in which they were written. */
struct tails {
    struct tail **items;
    size_t count;
    size_t open;
    struct logbooks logbooks;
    uint64_t revision; /* grows with every change that should be saved */
    bool outdated;     /* a file has changed, so a survey is due before any is read */
    /* After format 1, which knew fewer rotated names: unknown files from before then are history.
     */
    uint64_t upgraded_at;
    struct router *router;
    /* During a rebuild, one set of tails feeds that model alone, and the elder set all others. */
    const char *rebuilt;
    const struct tails *elder;
    int notifier; /* inotify, or -1 */
};

static inline bool tail_is_absent(const struct tail *tail)
{
    return tail->presence >= PRESENCE_MISSING;
}

static inline bool tail_is_at_origin(const struct tail *tail)
{
    return strcmp(tail->path, tail->log->path) == 0;
}

static inline bool tail_is_kin(const struct tail *tail, const struct tail *other)
{
    return other != tail && other->log == tail->log;
}

/* Whether the other has gone, and nothing has yet been found to go on from it. */
static inline bool tail_is_lost_kin(const struct tail *tail, const struct tail *other)
{
    return tail_is_kin(tail, other) && tail_is_absent(other) && !other->accounted;
}

/* Appends a tail, which has read nothing. */
struct tail *tails_add(struct tails *tails);
/* Frees the tail and leaves NULL in its place, until tails_compact(). */
void tails_remove(struct tails *tails, size_t index);
void tails_compact(struct tails *tails);
/* The tail of a file that is present, or NULL. */
struct tail *tails_find(const struct tails *tails, const struct file_facts *facts);
/* Whether the two are of one log, or the earlier is named as a rotated file of the later's. */
bool tail_precedes(const struct tail *earlier, const struct tail *later);
/* The nearest tail, earlier (-1) or later (+1), that belongs to the same log and from which
 * something has been read; or NULL. */
struct tail *tails_neighbour(const struct tails *tails, size_t index, int direction);

/* Opens the file if it is still the same one. A lasting failure becomes the pattern's problem. */
bool tail_open(struct tails *tails, struct tail *tail);
/* The same, and it is watched however many are open. */
bool tail_hold_open(struct tails *tails, struct tail *tail);
/* Another descriptor of its file, open or not, for the caller to close; or -1. */
int tail_reopen(const struct tail *tail);
/* Also frees the stream, keeping what it knew. */
void tail_close(struct tails *tails, struct tail *tail);
void tail_park(struct tail *tail);
/* Its stream as archived bytes, until the tail is next used. */
struct buffer *tail_saved_stream(struct tail *tail);

void tail_set_folder(struct tail *tail, const char *folder);
/* The path from which its lines get their fields: a rotated file or a copy has its log's. The
 * caller frees it. */
char *tail_source(const struct tail *tail);

/* Makes it a file of the log at that path. */
void tail_join(struct tails *tails, struct tail *tail, const char *path);
/* Offers it the header of the log's file before, since a writer that does not know of a rotation
 * writes no new one. */
void tail_inherit(struct tails *tails, size_t index);
/* Goes on in the other's file, and leaves that tail with none. */
void tail_take_over(struct tails *tails, struct tail *tail, struct tail *other);
/* Its contents have been replaced. */
void tail_lose(struct tails *tails, struct tail *tail);
/* The same, when they live on in another file, so that nothing is lost. */
void tail_supersede(struct tails *tails, struct tail *tail);

/* Reads as mark_read() does. A failure sets `overwritten`, or the pattern's problem. */
struct span tail_fetch(struct tail *tail, struct mark *mark, char *room, size_t most);
/* About the Unix time of its next row, and rather earlier; -INFINITY if it shows none. */
double tail_next_time(struct tails *tails, struct tail *tail);
/* Gives up to `most` bytes to the models. Clears `pending` at the end, or sets `overwritten`. */
void tail_read(struct tails *tails, size_t index, size_t most);
/* Bytes past the mark, at the last survey. */
uint64_t tail_unexamined(const struct tail *tail);
/* Bytes that can still be read. */
uint64_t tail_unread(const struct tail *tail);
/* Takes a last line that has no newline, and any lines that its stream holds back. */
void tail_finish(struct tails *tails, struct tail *tail);
/* Rejects the lines that are held as titles of a header that has not come. */
void tail_reject_titles(struct tails *tails, struct tail *tail);
/* Forgets what has been read. */
void tail_rewind(struct tail *tail);

#endif
