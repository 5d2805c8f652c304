#include "signal/likeness.h"

#include "base/memory.h"
#include "math/vector.h"
#include "signal/running.h"

#include <stdlib.h>

/* A unit whose kind is mostly in other panels gets guests, until it has so many like it. */
enum { KIN = 3 };

/* The node's own units, which come first in the seating, beside the homes of one panel. */
struct choice {
    size_t count, homes;
    struct seated_unit **units;
    double *shapes;   /* of each unit, its trail less the mean, scaled to length 1 */
    double *likeness; /* of each home, its correlation with each unit */
    bool *taken;
};

void likeness_note(struct seating *seating, double period)
{
    if (!seating->panel_count || !seating->panels[seating->panel_count - 1]->unsettled)
        return;
    bool moved = false;
    for (size_t i = 0; !moved && i < seating->count; i++) {
        const struct seated_unit *unit = seating->units[i];
        double value = seating_reading(unit, period);
        moved = !isnan(value) && value != unit->trail[seating->newest];
    }
    if (!moved)
        return;
    seating->newest = (seating->newest + 1) % TRAIL;
    seating->trail[seating->newest] = period;
    for (size_t i = 0; i < seating->count; i++)
        seating->units[i]->trail[seating->newest] = seating_reading(seating->units[i], period);
    for (size_t p = 0; p < seating->panel_count; p++)
        seating->panels[p]->unsettled -= seating->panels[p]->unsettled > 1;
}

static void find_shape(double *shape, const double *trail)
{
    double mean = mean_of_known(trail, TRAIL);
    for (size_t k = 0; k < TRAIL; k++)
        shape[k] = isnan(trail[k]) ? 0 : trail[k] - mean;
    double length = sqrt(vector_dot(shape, shape, TRAIL));
    vector_scale(shape, length > 0 ? 1 / length : 0, TRAIL);
}

VECTORISED static void correlate(double *likeness, const double *shapes, size_t unit, size_t count)
{
    for (size_t i = 0; i < count; i++)
        likeness[i] = vector_dot(shapes + unit * TRAIL, shapes + i * TRAIL, TRAIL);
}

/* Starts from one of the panel's units, and takes in turn the one most like any that it has. */
static void choose_homes(struct choice *choice, const struct seated_panel *panel)
{
    size_t n = choice->count;
    double *nearest = memory_new(n, sizeof *nearest);
    for (size_t i = 0; i < n; i++)
        nearest[i] = choice->units[i]->home == panel ? -1 : -2;
    for (size_t home = 0; home < choice->homes; home++) {
        size_t best = n;
        for (size_t i = 0; i < n; i++)
            if (!choice->taken[i] && (best == n || nearest[i] > nearest[best]) &&
                choice->units[i]->home->unsettled)
                best = i;
        choice->taken[best] = true;
        double *likeness = choice->likeness + home * n;
        correlate(likeness, choice->shapes, best, n);
        for (size_t i = 0; i < n; i++)
            nearest[i] = likeness[i] > nearest[i] ? likeness[i] : nearest[i];
    }
    free(nearest);
}

static void trade(struct seating *seating, const struct choice *choice,
                  const struct seated_panel *panel)
{
    for (size_t in = 0, out = 0; in < choice->count; in++) {
        if (!choice->taken[in] || choice->units[in]->home == panel)
            continue;
        while (choice->taken[out] || choice->units[out]->home != panel)
            out++;
        seating_swap(seating, choice->units[in], choice->units[out]);
    }
}

/* The unit outside that most betters the kin of any home, or NULL if none is left. */
static struct seated_unit *choose_guest(struct choice *choice)
{
    size_t n = choice->count, best = n;
    double most = -INFINITY;
    for (size_t home = 0; home < choice->homes; home++) {
        const double *likeness = choice->likeness + home * n;
        double inside[KIN + 1]; /* the greatest, of which the first is its own */
        size_t outside = n;
        for (size_t k = 0; k <= KIN; k++)
            inside[k] = -1;
        for (size_t i = 0; i < n; i++) {
            double rest = likeness[i];
            for (size_t k = 0; choice->taken[i] && k <= KIN; k++) {
                double less = fmin(inside[k], rest);
                inside[k] = fmax(inside[k], rest);
                rest = less;
            }
            if (!choice->taken[i] && (outside == n || rest > likeness[outside]))
                outside = i;
        }
        if (outside < n && likeness[outside] - inside[KIN] > most) {
            most = likeness[outside] - inside[KIN];
            best = outside;
        }
    }
    if (best == n)
        return NULL;
    choice->taken[best] = true;
    return choice->units[best];
}

static void reseat(struct seating *seating, struct seated_panel *panel)
{
    size_t n = 0;
    while (n < seating->count && !seating->units[n]->node)
        n++;
    struct choice choice = {n,
                            panel->homes,
                            seating->units,
                            memory_new(n * TRAIL, sizeof *choice.shapes),
                            memory_new(n * panel->homes, sizeof *choice.likeness),
                            memory_new(n, sizeof *choice.taken)};
    for (size_t i = 0; i < n; i++)
        find_shape(choice.shapes + i * TRAIL, choice.units[i]->trail);
    choose_homes(&choice, panel);
    trade(seating, &choice, panel);
    size_t room = seating_clear(seating, panel);
    /* Half the seats go to units of the first panel, by which all levels are set on one scale. */
    size_t links = panel == seating->panels[0] ? 0 : (room + 1) / 2;
    for (size_t i = 0; links && i < n; i++) {
        if (choice.units[i]->home == seating->panels[0]) {
            choice.taken[i] = seating_invite(seating, panel, choice.units[i]);
            links--;
        }
    }
    for (struct seated_unit *guest; (guest = choose_guest(&choice));)
        if (!seating_invite(seating, panel, guest))
            break;
    free(choice.shapes);
    free(choice.likeness);
    free(choice.taken);
}

void likeness_settle(struct seating *seating, struct seated_panel *panel)
{
    if (panel->unsettled == 1 && seating->panel_count > 1) {
        reseat(seating, panel);
        seating_prepare(panel);
        for (size_t step = 1; step < TRAIL; step++) {
            size_t k = (seating->newest + step) % TRAIL;
            double period = seating->trail[k], readings[LIMIT_PANEL];
            for (size_t seat = 0; seat < LIMIT_PANEL; seat++)
                readings[seat] = panel->units[seat] ? panel->units[seat]->trail[k] : NAN;
            if (is_period(period))
                panel_step(panel->panel, period, readings);
        }
    }
    panel->unsettled -= panel->unsettled == 1;
}
