/* A router with one model, whose rows are written down, and streams that read `t` as their time. */
#ifndef TESTS_ROW_WORKS_H
#define TESTS_ROW_WORKS_H

#include "../unit.h"
#include "config/config.h"
#include "row/stream.h"

struct works {
    struct config *config;
    struct router *router;
    struct stream *streams[3]; /* the last has no `time` */
    bool together;             /* the sink has `close` */
    struct buffer log;         /* "a@60 1 2|" for a row, "[60:2]" for a period with two rows */
    struct buffer shown;
};

/* The clocks start at 0. */
void works_start(struct works *works, const char *fields, const char *model, bool together);
void works_stop(struct works *works);
/* Replaces what the router holds with what it saves. */
void works_restart(struct works *works);
void works_feed(struct works *works, size_t stream, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Lets time pass, with a tick at each deadline. */
void works_wait(struct works *works, double seconds);
void works_set_calendar(struct works *works, double calendar);
/* The log since the last call. */
const char *works_rows(struct works *works);
uint64_t works_rejected(const struct works *works, enum rejection kind);

void derived_add(TCase *tests);
void periods_add_tests(TCase *tests);

#endif
