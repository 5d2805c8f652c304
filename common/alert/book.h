/* The alerts that a node knows of: those that stand, and the last BOOK_HISTORY cleared. */
#ifndef ALERT_BOOK_H
#define ALERT_BOOK_H

#include "base/archive.h"
#include "result/alert.h"

enum { BOOK_HISTORY = 1000 };

/* Told of each alert as it is raised, and again as it is cleared. It must not change the book. */
typedef void book_listener(void *context, const struct alert *alert);

struct book_page {
    struct alert **items;
    size_t count, capacity;
};

/* Empty when all but the listener is zero. */
struct book {
    book_listener *listener;
    void *context;
    struct book_page standing; /* by subject, then kind */
    struct book_page history;  /* in the order cleared */
    uint64_t sequence;         /* of the last change */
};

void book_free(struct book *book);
/* The standing alert, or NULL. It lasts until the book changes. */
const struct alert *book_find(const struct book *book, struct subject subject,
                              enum alert_kind kind);
/* The place in `standing` of the first alert whose subject is not before this one. */
size_t book_seek(const struct book *book, struct subject subject);
/* Copies the alert. If it already stands, only its parameter, size and message are renewed. */
void book_raise(struct book *book, const struct alert *alert);
/* Does nothing unless the alert stands. */
void book_clear(struct book *book, struct subject subject, enum alert_kind kind, double time);

/* Whether the subject is silent or stuck, which explains an alert of this kind away. */
bool book_eclipses(const struct book *book, struct subject subject, enum alert_kind kind);
/* Whether it was silent or stuck at that time, as far as the history goes back. */
bool book_was_idle(const struct book *book, struct subject subject, double time);
/* Fills the list's items, sorted. Of alerts that tell of the same spell it takes the last. */
void book_list(const struct book *book, bool history, struct alert_list *list);
/* Gives the earliest change after `sequence` that is still on record, as the alert then was: its
 * number is `cleared_sequence`, or if that is 0 `raised_sequence`. Its texts last until the book
 * changes. Returns false if there is none. */
bool book_change_after(const struct book *book, uint64_t sequence, struct alert *change);

/* Saves, or loads into an empty book without telling the listener. */
void book_archive(struct book *book, struct archive *archive);

#endif
