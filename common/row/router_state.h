/* What router.c and stream.c know of each other. */
#ifndef ROW_ROUTER_STATE_H
#define ROW_ROUTER_STATE_H

#include "row/diet.h"
#include "row/periods.h"
#include "row/router.h"

#include <sys/queue.h>

/* One model. */
struct target {
    struct binding binding;
    struct row_sink sink;
    struct diet diet;
    struct periods *periods; /* NULL without a `period` */
    struct horizon horizon;  /* of the streams but the one in hand */
};

/* A stream, as one of those that periods wait for. */
struct line_source {
    struct progress progress; /* of its lines that have a time of their own */
    bool backlog;             /* it has more to read at once */
    bool untimed;             /* its input has no `time` */
    bool joins;               /* a period has taken one of its lines, and it has not finished */
    LIST_ENTRY(line_source) link;
};

struct router {
    struct schema schema;
    const struct field_settings *fields;
    size_t field_count;
    struct target **targets;
    size_t count;
    uint64_t generation; /* grows with each configuration, which streams follow when next used */
    struct tally tally;
    struct tally repeated; /* of the lines that are read again for one model */
    struct row_clock clock;
    double period;   /* the shortest of any model, or 0 */
    uint64_t closed; /* periods of the models that are gone */
    LIST_HEAD(, line_source) sources;
};

/* The time that a source has reached, as far as any period is concerned. */
double source_reached(const struct line_source *source);
/* Sets each target's horizon from all sources but one, which may be NULL. */
void router_survey(struct router *router, const struct line_source *except);
/* Ends a batch of lines: closes the periods that are ready, and flushes the sinks. */
void router_flush(struct router *router);

#endif
