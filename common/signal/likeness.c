#include "signal/likeness.h"

#include "base/memory.h"
#include "base/work.h"
#include "math/vector.h"
#include "signal/parties.h"

#include <stdlib.h>

/* A unit that has been there for fewer of the trail's periods waits for the next settling. */
enum { SHORTEST_TRAIL = 64 };
/* So many units that are like each other and unlike their panel are a kind of their own. Fewer may
 * be faulty, and would lose what has been learned of them. */
enum { KIN = 3 };

/* Leaves a panel to its largest kind, and unsettles the others. A unit in alert stays. */
static void look_over(struct seating *seating, struct seated_panel *panel)
{
    struct seated_unit *homes[LIMIT_PANEL];
    struct parties parties;
    size_t count = 0, largest = 0;
    for (size_t seat = 0; seat < LIMIT_PANEL; seat++)
        if (seating_at(panel, seat) && panel->units[seat]->home == panel)
            homes[count++] = panel->units[seat];
    parties_init(&parties, homes, count, count);
    for (size_t i = 0; i < count; i++)
        parties_add(&parties, i, i);
    parties_merge(&parties, 0);
    for (size_t i = 0; i < count; i++)
        largest = parties.items[i].size > parties.items[largest].size ? i : largest;
    for (size_t i = 0; i < count; i++)
        if (parties.labels[i] != largest && parties.items[parties.labels[i]].size >= KIN &&
            panel_chart(panel->panel, homes[i]->seat)->state == CHART_SOUND)
            seating_move(seating, homes[i], seating_vacancy(seating, TRAIL));
    parties_free(&parties);
    panel->sorted = true;
}

/* Each settled panel begins as a party, and each other own unit as one by itself. */
static void form_parties(struct parties *parties, const struct seating *seating)
{
    double latest = seating->trail[(seating->newest + TRAIL - SHORTEST_TRAIL) % TRAIL];
    size_t count = 0;
    while (count < seating->count && !seating->units[count]->node)
        count++;
    parties_init(parties, seating->units, count, count + seating->panel_count);
    for (size_t i = 0; i < count; i++) {
        const struct seated_unit *unit = seating->units[i];
        if (!unit->home->unsettled) {
            size_t p = 0;
            while (seating->panels[p] != unit->home)
                p++;
            parties_add(parties, i, count + p);
            parties->items[count + p].home = unit->home;
        } else if (unit->since <= latest) {
            parties_add(parties, i, i);
        }
    }
    parties_merge(parties, FEWEST_HOMES);
}

/* Moves each unit to its party's panel. New ones are made for the largest parties first. */
static void move_units(struct seating *seating, const struct parties *parties)
{
    for (size_t size = MOST_HOMES; size; size--)
        for (struct party *party = parties->items; party < parties->items + parties->count; party++)
            if (party->size == size && !party->home)
                party->home = seating_add_panel(seating, 0);
    for (size_t i = 0; i < parties->unit_count; i++) {
        struct seated_unit *unit = seating->units[i];
        struct seated_panel *home = parties->labels[i] < parties->count
                                        ? parties->items[parties->labels[i]].home
                                        : seating_vacancy(seating, TRAIL - SHORTEST_TRAIL);
        if (home == unit->home)
            continue;
        seating_move(seating, unit, home);
        if (panel_width(home->panel) && !seating_at(home, unit->seat)) {
            seating_prepare(home);
            panel_teach_unit(home->panel, unit->seat, seating->trail, unit->trail, TRAIL);
        }
    }
}

/* Invites the units most like a party: first some of the first panel, by which all levels are set
 * on one scale, and then any. */
static void invite_guests(struct seating *seating, const struct parties *parties,
                          const struct party *party, const struct seated_panel *first)
{
    size_t n = parties->unit_count, links = party->home == first ? 0 : first->homes;
    double *likeness = memory_new(n, sizeof *likeness);
    for (size_t i = 0; i < n; i++)
        likeness[i] = seating->units[i]->home == party->home
                          ? -INFINITY
                          : vector_dot(party->sum, parties->shapes + i * TRAIL, TRAIL);
    for (size_t guests = 0;; guests++) {
        bool link = guests < links && guests < GUEST_SEATS / 2;
        size_t best = n;
        double most = -INFINITY;
        for (size_t i = 0; i < n; i++)
            if (likeness[i] > most && (!link || seating->units[i]->home == first))
                most = likeness[best = i];
        if (best == n || !seating_invite(seating, party->home, seating->units[best]))
            break;
        likeness[best] = -INFINITY;
    }
    free(likeness);
}

static void settle(struct seating *seating, double period)
{
    struct parties parties;
    for (size_t p = 0; p < seating->panel_count; p++)
        if (!seating->panels[p]->unsettled && !seating->panels[p]->sorted)
            look_over(seating, seating->panels[p]);
    form_parties(&parties, seating);
    size_t old = seating->panel_count, first = 0;
    for (size_t p = 0; p < old; p++)
        seating->panels[p]->unsettled = 0;
    move_units(seating, &parties);
    for (size_t p = old; p < seating->panel_count; p++)
        seating->panels[p]->behind = true;
    while (first + 1 < seating->panel_count && !seating->panels[first]->homes)
        first++;
    for (struct party *party = parties.items; party < parties.items + parties.count; party++) {
        if (party->size && party->home->behind)
            invite_guests(seating, &parties, party, seating->panels[first]);
        work_pause(NULL);
    }
    /* Peers' units keep their trails if they have a new seat before they lose the old. */
    for (size_t i = parties.unit_count; i < seating->count; i++)
        seating_guest(seating, seating->units[i]->node, seating->units[i]->instance, period);
    seating_drop_empty_panels(seating);
    parties_free(&parties);
}

void likeness_note(struct seating *seating, double period)
{
    if (!seating->panel_count || !seating->panels[seating->panel_count - 1]->unsettled)
        return;
    bool moved = false, due = false;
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
    for (size_t p = 0; p < seating->panel_count; p++) {
        size_t *unsettled = &seating->panels[p]->unsettled;
        due |= *unsettled == 1;
        *unsettled -= *unsettled > 1 || (*unsettled && seating->panel_count == 1);
    }
    if (due && seating->panel_count > 1)
        settle(seating, period);
}

void likeness_catch_up(const struct seating *seating, struct seated_panel *panel)
{
    for (size_t step = 1; panel->behind && step < TRAIL; step++) {
        size_t k = (seating->newest + step) % TRAIL;
        double period = seating->trail[k], readings[LIMIT_PANEL];
        for (size_t seat = 0; seat < LIMIT_PANEL; seat++)
            readings[seat] = panel->units[seat] ? panel->units[seat]->trail[k] : NAN;
        if (is_period(period))
            panel_step(panel->panel, period, readings);
    }
    panel->behind = false;
}
