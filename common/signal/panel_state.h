/* What the panel's own files share. */
#ifndef SIGNAL_PANEL_STATE_H
#define SIGNAL_PANEL_STATE_H

#include "signal/motion.h"
#include "signal/panel.h"
#include "signal/pattern.h"
#include "signal/relation.h"

/* A unit that gives under this share of what it should is taken for dead. */
#define DEAD_SHARE 0.1

struct panel_column {
    bool learned; /* its readings are judged, and others go by them */
    bool known;   /* it has expected values, perhaps from before it was to be learned anew */
    struct chart chart;
    struct expectation expectation;
    struct column_numbers {
        double readings, periods; /* since it was started, not counting still periods */
        double last, resolution;  /* its last reading, and the least change between two */
        double sd;                /* what is usual given the others */
        double width;             /* of its intervals, as a logarithm of the Gaussian width */
        double doubt;             /* the squared half width of its last stand-in, or 0 */
    } of;
};

/* Follows `last` and `resolution`, and returns whether the reading has moved. */
static inline bool panel_note_reading(struct column_numbers *of, double reading)
{
    double change = fabs(reading - of->last);
    if (of->readings && change > 0 && (change < of->resolution || !of->resolution))
        of->resolution = change;
    of->last = reading;
    return change > 0;
}

/* A period is learned only once the faults in it have had time to be found. Few periods teach a
 * wide panel a new kind of weather, so it waits the longer: one period for every two units. */
enum { LONGEST_WAIT = LIMIT_PANEL / 2 };

/* A row of `recent` that has yet to be learned. Each set has a bit for each unit. */
struct lesson {
    double period, calm;
    uint64_t sound, blamed; /* when it was judged, and since */
};

struct panel {
    size_t width;
    struct panel_column *columns;
    struct recent recent;
    struct daily_pattern pattern;
    struct relation_model relation;
    struct motion motion;
    struct lesson lessons[LONGEST_WAIT + 1]; /* the newest first */
    size_t waiting;
    bool roots;
    struct panel_numbers {
        double periods, unfitted;  /* in all, and since the last fit */
        double shock, shock_width; /* the forecasts' recent error in sd, and their `width` */
        double usual;              /* the median of the charts' */
    } of;
};

/* One period's work. */
struct panel_row {
    double period;
    const double *readings, *pattern;
    double x[LIMIT_PANEL]; /* on the model's scale, less the daily pattern */
    bool moved[LIMIT_PANEL], sound[LIMIT_PANEL];
    struct judgement judgement;
    struct motion_forecast forecast;
};

/* panel_learn.c */

void panel_grow(struct panel *panel, size_t width);
/* Makes the matrices fit to judge by. */
void panel_refit(struct panel *panel);
/* Learns from a period that has been judged. */
void panel_learn(struct panel *panel, const struct panel_row *row);

/* panel_expect.c */

/* Sets each learned unit's expectation, and adapts the widths to the readings. */
void panel_expect(struct panel *panel, const struct panel_row *row);

#endif
