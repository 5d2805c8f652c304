/* The usual readings of all panels' units, on one scale. */
#include "signal/signal_state.h"

#include "base/memory.h"
#include "math/special.h"

#include <stdlib.h>

/* Panels may have seen different months, so each is set against the first by the units that sit in
 * both. Returns the median of their ratios, or of their differences. */
static double link_to_first(const struct seated_panel *first, const double *first_levels,
                            const struct seated_panel *panel, const double *levels, bool ratio)
{
    double links[LIMIT_PANEL];
    size_t count = 0;
    for (size_t seat = 0; seat < LIMIT_PANEL; seat++) {
        const struct seated_unit *unit = seating_at(panel, seat);
        if (!unit || unit->home != first || !seating_at(first, unit->seat))
            continue;
        double there = first_levels[unit->seat];
        links[count] = ratio ? there / levels[seat] : there - levels[seat];
        count += isfinite(links[count]) != 0;
    }
    return count ? special_median(links, count) : ratio;
}

static void gather_panel(const struct seating *seating, size_t p, double *first,
                         struct signal_levels *all)
{
    const struct seated_panel *panel = seating->panels[p];
    double others[LIMIT_PANEL], errors[LIMIT_PANEL], *levels = p ? others : first;
    panel_levels(panel->panel, levels, errors);
    double link = link_to_first(seating->panels[0], first, panel, levels, all->proportional);
    for (size_t seat = 0; seat < LIMIT_PANEL; seat++) {
        struct seated_unit *unit = seating_at(panel, seat);
        if (!unit || (unit->home != panel && (p || !unit->node)))
            continue;
        unit->level = all->proportional ? levels[seat] * link : levels[seat] + link;
        unit->level_error = errors[seat];
        if (!isnan(unit->level))
            all->units[all->count++] = (struct unit_level){
                unit->node ? NULL : unit->instance, chart_ready(panel_chart(panel->panel, seat)),
                unit->level, unit->level_error};
    }
}

void levels_compare(struct signal_model *signal)
{
    struct seating *seating = &signal->seating;
    double first[LIMIT_PANEL], *sorted = memory_new(seating->count, sizeof *sorted);
    struct signal_levels all = {.units = memory_new(seating->count, sizeof *all.units),
                                .proportional = seating->panel_count &&
                                                panel_proportional(seating->panels[0]->panel)};
    for (size_t p = 0; p < seating->panel_count; p++)
        gather_panel(seating, p, first, &all);
    for (size_t i = 0; i < all.count; i++)
        sorted[i] = all.units[i].level;
    signal->median = all.count > 1 ? special_median(sorted, all.count) : NAN;
    signal->setup.compare(signal->setup.context, &all,
                          (signal->of.judged + 1) * signal->setup.period);
    free(all.units);
    free(sorted);
}
