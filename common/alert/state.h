/* What the files behind watch.h share. Nothing else includes this.
 *
 *   watch.c   the table of units, findings, `accept` and saved state
 *   rests.c   readings and their clock: `silent` and `stuck`
 *   odd.c     `odd`: when it is raised, and what may clear it */
#ifndef ALERT_STATE_H
#define ALERT_STATE_H

#include "alert/habit.h"
#include "alert/watch.h"
#include "input/lookup.h"

struct watched_field {
    struct habit habit;
    double value;  /* the last, or INFINITY before the first */
    double still;  /* for how long readings have shown it; silences do not count */
    double unread; /* for how long the unit's lines have lacked it */
    double judged; /* `still` need not be judged again until it is past this */
    size_t idles;  /* long rests at zero that have ended, up to a few */
    bool stuck;
};

/* A trait as it was when it was found odd, or accepted. */
struct oddity {
    uint64_t key; /* of its parameter and label */
    double value, centre;
    size_t fleet;
};

enum { ACCEPTED_ODDITIES = 16 };

struct watched {
    char *name;
    struct habit gaps; /* `since` is the time of its last reading */
    double born;       /* the time of its first */
    double pace;       /* the usual time between readings */
    double least;      /* no shorter rest is worth judging */
    double settled;    /* a time at which every field has changed, or NAN */
    size_t late;       /* readings in a row that were older than the last */
    double seen;       /* the watch's present at its last reading, or in a rush its own */
    double heard;      /* and the node's clock */
    double lull;       /* on that clock, the usual wait for readings that come in batches */
    bool silent, doubted;

    enum { JUDGED_UNSAID, JUDGED_NOT_YET, JUDGED } judgement;
    bool accepted, accepting_oddities;
    struct oddity oddity, *accepted_oddities;
    size_t accepted_count;

    struct watched_field fields[];
};

struct watch {
    struct book *book;
    char *node, *model, **fields;
    size_t field_count;
    bool steady_fields, model_judges;
    bool (*has_place)(const void *context, struct span unit);
    const void *context;
    struct lookup names;
    struct watched **units; /* as many as `names`, in the same order */

    bool started, stamped;
    bool resumed, finished; /* no reading has come since it was loaded; none ever will */
    double present, latest; /* the times of the newest reading and of the last */
    double heard;           /* when that came, on the node's clock */
    struct watched *leaper; /* its last reading leapt ahead, and waits for another to agree */
    double leap;

    double born, compared; /* the times of the first reading and of the last comparison */
    uint64_t readings, compared_readings;
};

/* watch.c */

/* NULL if there is none. */
struct watched *watch_find(const struct watch *watch, const char *unit);
/* NULL if the table is full. */
struct watched *watch_admit(struct watch *watch, struct span unit, double time, double now);
struct subject watch_subject(const struct watch *watch, const struct watched *unit);
/* The message is the unit's name and then the text. */
void watch_raise(struct watch *watch, const struct watched *unit, struct alert alert,
                 const char *format, ...) __attribute__((format(printf, 4, 5)));
/* Whether the unit is silent or stuck at that time. In a backlog the watch has read far past the
 * period that a model is judging. */
bool watch_is_idle(const struct watch *watch, const struct watched *unit, double time);

/* rests.c */

/* Takes the rests of the fields that are stuck as usual. */
void rests_accept(struct watch *watch, struct watched *unit);
/* Raises the alerts of a loaded unit that were cleared while its model was away. */
void rests_resume(struct watch *watch, struct watched *unit);

#endif
