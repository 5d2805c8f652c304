/* The usual readings of all panels' units, on one scale. */
#include "signal/signal_state.h"

#include "math/special.h"

/* Panels may have seen different months, so each is set against the first by the units that sit in
 * both. Returns the median of their ratios, or of their differences. */
static double link_to_first(const struct seated_panel *first, const double *first_levels,
                            const struct seated_panel *panel, const double *levels, bool ratio)
{
    double links[LIMIT_PANEL];
    size_t count = 0;
    for (size_t seat = 0; seat < panel_width(panel->panel); seat++) {
        const struct seated_unit *unit = panel->units[seat];
        if (!unit || unit->home != first)
            continue;
        double there = first_levels[unit->seat];
        links[count] = ratio ? there / levels[seat] : there - levels[seat];
        count += isfinite(links[count]) != 0;
    }
    return count ? special_median(links, count) : ratio;
}

void levels_gather(const struct seating *seating, struct signal_levels *all)
{
    double first[LIMIT_PANEL], levels[LIMIT_PANEL], errors[LIMIT_PANEL];
    double sorted[LIMIT_INSTANCES + LIMIT_PANEL];
    all->count = 0;
    all->proportional = seating->panel_count && panel_proportional(seating->panels[0]->panel);
    for (size_t p = 0; p < seating->panel_count; p++) {
        const struct seated_panel *panel = seating->panels[p];
        double *own = p ? levels : first;
        panel_levels(panel->panel, own, errors);
        double link = link_to_first(seating->panels[0], first, panel, own, all->proportional);
        for (size_t seat = 0; seat < panel_width(panel->panel); seat++) {
            const struct seated_unit *unit = panel->units[seat];
            if (isnan(own[seat]) || !unit || (unit->home != panel && (p || !unit->node)) ||
                all->count == LIMIT_INSTANCES + LIMIT_PANEL)
                continue;
            sorted[all->count] = all->proportional ? own[seat] * link : own[seat] + link;
            all->units[all->count] = (struct unit_level){
                unit->node ? NULL : unit->instance, chart_ready(panel_chart(panel->panel, seat)),
                sorted[all->count], errors[seat]};
            all->count++;
        }
    }
    all->median = all->count ? special_median(sorted, all->count) : NAN;
}
