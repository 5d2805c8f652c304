/* Which units are compared with which. Each of the node's own units has its home in one panel,
 * which judges it. The seats that are left go to guests: other nodes' units, and the node's own
 * from other panels. So the work grows only in step with the number of units. */
#ifndef SIGNAL_SEATING_H
#define SIGNAL_SEATING_H

#include "base/limits.h"
#include "signal/averages.h"
#include "signal/panel.h"

/* Periods from which it is told which units move alike. No panel judges a unit so soon. */
enum { TRAIL = 80 };
/* Some seats are kept for guests, so that a full gateway still hears its peers. Where there are
 * several panels, guests get only those and what a panel lacks of its fewest homes. */
enum { GUEST_SEATS = 8, MOST_HOMES = LIMIT_PANEL - GUEST_SEATS, FEWEST_HOMES = 8 };

/* A unit of any node. It lasts while it has a seat. */
struct seated_unit {
    char *node; /* NULL for one of this node's own */
    char *instance;
    struct averages averages;
    double trail[TRAIL];       /* its averages in the periods of the seating's trail */
    double level, level_error; /* as last compared; NAN until known */
    double reported;           /* the last period that its node has told of */
    double since;              /* its first period; earlier ones may still wait to be judged */
    size_t seats;

    /* Of an own unit. */
    struct seated_panel *home;
    size_t seat;
    struct excursion changed; /* a fault that has been learned as its new normal, or zeros */
};

/* A unit's first average only wins it a seat. No peer knew to wait for it, so some would judge that
 * period with it and some without. */
static inline double seating_reading(const struct seated_unit *unit, double period)
{
    return unit && period > unit->since ? averages_get(&unit->averages, period) : NAN;
}

struct seated_panel {
    struct panel *panel;
    struct seated_unit *units[LIMIT_PANEL]; /* NULL where a seat is free */
    size_t homes;
    uint64_t changed; /* a bit for each seat whose unit the panel has yet to start on */
    size_t unsettled; /* steps of the trail until its units are settled */
    bool sorted;      /* it has been looked over for other kinds since it last took a unit */
    bool behind;      /* it has yet to learn the trail, which it does within the same judging */
    double judged;    /* its last period */
};

/* The unit that the panel's numbers for this seat are about, or NULL. */
static inline struct seated_unit *seating_at(const struct seated_panel *panel, size_t seat)
{
    return panel->changed >> seat & 1 ? NULL : panel->units[seat];
}

/* Zeroed, with its period set, it is empty. */
struct seating {
    double seconds; /* in a period */
    struct seated_panel **panels;
    struct seated_unit **units; /* ordered by node, own units first, and then by instance */
    size_t panel_count, count;
    /* A ring of the last periods in which any unit moved, kept while a panel is unsettled. */
    double trail[TRAIL];
    size_t newest;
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
/* Gives a free seat to one of the node's own units. Returns false if there is none. */
bool seating_invite(struct seating *seating, struct seated_panel *panel, struct seated_unit *unit);
/* Gives the seats that are still free to the node's own units, those of the first panel first. */
void seating_fill(struct seating *seating, struct seated_panel *panel);
/* Adds a panel that is settled after so many steps of the trail. */
struct seated_panel *seating_add_panel(struct seating *seating, size_t steps);
/* The panel for a unit of unknown kind: the only one or an unsettled one, or else a new one. */
struct seated_panel *seating_vacancy(struct seating *seating, size_t steps);
/* Gives one of the node's own units a home that has room. */
void seating_move(struct seating *seating, struct seated_unit *unit, struct seated_panel *home);
/* Drops the panels that are no unit's home. */
void seating_drop_empty_panels(struct seating *seating);
/* Has a panel start on the units that are new to it. */
void seating_prepare(struct seated_panel *panel);
/* Has every panel learn a unit afresh. */
void seating_relearn(struct seating *seating, const struct seated_unit *unit);
/* Takes all of a unit's seats, and frees it. */
void seating_remove(struct seating *seating, struct seated_unit *unit);
/* Loads into an empty one. */
void seating_archive(struct seating *seating, struct archive *archive);

#endif
