/* Which units are compared with which. Each of the node's own units has its home in one panel,
 * which judges it. The seats that are left go to guests: other nodes' units, and the node's own
 * from other panels. So the work grows only in step with the number of units. */
#ifndef SIGNAL_SEATING_H
#define SIGNAL_SEATING_H

#include "base/limits.h"
#include "signal/averages.h"
#include "signal/panel.h"

/* A unit of any node. It lasts while it has a seat. */
struct seated_unit {
    char *node; /* NULL for one of this node's own */
    char *instance;
    struct averages averages;
    double reported; /* the last period that its node has told of */
    size_t seats;

    /* Of an own unit. */
    struct seated_panel *home;
    size_t seat;
    double since;             /* its first period; earlier ones may still wait to be judged */
    struct excursion changed; /* a fault that has been learned as its new normal, or zeros */
};

struct seated_panel {
    struct panel *panel;
    struct seated_unit *units[LIMIT_PANEL]; /* NULL where a seat is free */
    size_t homes;
};

/* Zeroed, with its period set, it is empty. */
struct seating {
    double seconds; /* in a period */
    struct seated_panel **panels;
    struct seated_unit **units; /* ordered by node, own units first, and then by instance */
    size_t panel_count, count;
};

void seating_free(struct seating *seating);
/* NULL if it has no seat. */
struct seated_unit *seating_find(const struct seating *seating, const char *node,
                                 const char *instance);
/* Finds one of the node's own units, or gives it a home. */
struct seated_unit *seating_own(struct seating *seating, const char *instance);
/* Finds another node's unit that has a reading in this period, or seats it wherever there is room
 * for it. NULL if there is none. */
struct seated_unit *seating_guest(struct seating *seating, const char *node, const char *instance,
                                  double period);
/* Offers the seats that are still free to the node's own units. */
void seating_fill(struct seating *seating);
/* Has every panel learn a unit afresh. */
void seating_relearn(struct seating *seating, const struct seated_unit *unit);
/* Takes all of a unit's seats, and frees it. */
void seating_remove(struct seating *seating, struct seated_unit *unit);
/* Loads into an empty one. */
void seating_archive(struct seating *seating, struct archive *archive);

#endif
