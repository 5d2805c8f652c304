/* The gossip record of a `signal`: what one node's units read in its newest periods. */
#ifndef SIGNAL_RECORD_H
#define SIGNAL_RECORD_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/limits.h"

/* No peer seats more of one node's units than a panel holds, so no more are sent. */
struct period_record {
    const char *name; /* what it is shared under */
    const char *field;
    double seconds; /* in a period */
    double last;    /* the number of the newest period */
    size_t periods, count;
    struct recorded_unit {
        const char *instance;
        double *values; /* oldest first; NAN for none */
    } units[LIMIT_PANEL];
    struct arena arena;
};

struct period_record *period_record_new(void);
/* Takes NULL. */
void period_record_free(struct period_record *record);
/* Adds a unit, and returns its values to be filled. The name is copied. */
double *period_record_add(struct period_record *record, const char *instance);

/* As docs/protocol.md describes it. */
void period_record_encode(const struct period_record *record, struct buffer *body);
/* Validates a body whole; NULL on error. */
struct period_record *period_record_decode(const char *body, size_t length, struct error *error);

#endif
