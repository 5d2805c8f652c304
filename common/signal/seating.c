#include "signal/seating.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* A guest that has been silent for so many periods gives way to one that is not. */
enum { GUEST_SILENCE = 2 * AVERAGES_HELD };

_Static_assert(LIMIT_PANEL <= 64, "a seat is a bit of `changed`");

static int compare(const struct seated_unit *unit, const char *node, const char *instance)
{
    int order = unit->node && node ? strcmp(unit->node, node) : COMPARE(!!unit->node, !!node);
    return order ? order : strcmp(unit->instance, instance);
}

/* Where the unit is, or belongs. */
static size_t place_of(const struct seating *seating, const char *node, const char *instance)
{
    size_t low = 0, high = seating->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare(seating->units[middle], node, instance) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct seated_unit *seating_find(const struct seating *seating, const char *node,
                                 const char *instance)
{
    size_t at = place_of(seating, node, instance);
    return at < seating->count && !compare(seating->units[at], node, instance) ? seating->units[at]
                                                                               : NULL;
}

static struct seated_unit *add_unit(struct seating *seating, const char *node, const char *instance)
{
    size_t at = place_of(seating, node, instance);
    struct seated_unit *unit = memory_new(1, sizeof *unit);
    unit->node = node ? memory_text(node) : NULL;
    unit->instance = memory_text(instance);
    unit->level = unit->level_error = NAN;
    for (size_t k = 0; k < TRAIL; k++)
        unit->trail[k] = NAN;
    seating->units = memory_resize(seating->units, seating->count + 1, sizeof *seating->units);
    memmove(seating->units + at + 1, seating->units + at,
            (seating->count++ - at) * sizeof *seating->units);
    return seating->units[at] = unit;
}

static void drop_unit(struct seating *seating, struct seated_unit *unit)
{
    size_t at = place_of(seating, unit->node, unit->instance);
    memmove(seating->units + at, seating->units + at + 1,
            (--seating->count - at) * sizeof *seating->units);
    free(unit->node);
    free(unit->instance);
    free(unit);
}

struct seated_panel *seating_add_panel(struct seating *seating, size_t steps)
{
    struct seated_panel *panel = memory_new(1, sizeof *panel);
    panel->panel = panel_new(seating->seconds);
    panel->unsettled = steps;
    seating->panels =
        memory_resize(seating->panels, seating->panel_count + 1, sizeof *seating->panels);
    return seating->panels[seating->panel_count++] = panel;
}

void seating_free(struct seating *seating)
{
    while (seating->count)
        drop_unit(seating, seating->units[seating->count - 1]);
    for (size_t p = 0; p < seating->panel_count; p++) {
        panel_free(seating->panels[p]->panel);
        free(seating->panels[p]);
    }
    free(seating->panels);
    free(seating->units);
}

/* LIMIT_PANEL if it has none. With NULL, the first free seat. */
static size_t seat_of(const struct seated_panel *panel, const struct seated_unit *unit)
{
    size_t seat = 0;
    while (seat < LIMIT_PANEL && panel->units[seat] != unit)
        seat++;
    return seat;
}

/* With NULL, leaves the seat free. */
static void seat_unit(struct seating *seating, struct seated_panel *panel, size_t seat,
                      struct seated_unit *unit)
{
    struct seated_unit *old = panel->units[seat];
    panel->units[seat] = unit;
    panel->changed |= UINT64_C(1) << seat;
    if (unit)
        unit->seats++;
    if (old && !--old->seats)
        drop_unit(seating, old);
}

/* The first free seat that a guest may take, or LIMIT_PANEL. */
static size_t guest_seat(const struct seating *seating, const struct seated_panel *panel)
{
    size_t taken = 0, homes = panel->homes > FEWEST_HOMES ? panel->homes : FEWEST_HOMES;
    for (size_t seat = 0; seat < LIMIT_PANEL; seat++)
        taken += panel->units[seat] != NULL;
    return taken < homes + GUEST_SEATS || seating->panel_count == 1 ? seat_of(panel, NULL)
                                                                    : LIMIT_PANEL;
}

static size_t seats_of_node(const struct seated_panel *panel, const char *node)
{
    size_t count = 0;
    for (size_t seat = 0; seat < LIMIT_PANEL; seat++) {
        const struct seated_unit *unit = panel->units[seat];
        count += unit && unit->home != panel && !compare(unit, node, unit->instance);
    }
    return count;
}

/* The seat of a guest long silent; or that of the last guest of the node that has most, if it has
 * over `fair`. Guests from many nodes outlast the loss of one. Else LIMIT_PANEL. */
static size_t make_room(const struct seated_panel *panel, double period, size_t fair)
{
    size_t best = LIMIT_PANEL;
    const char *counted = "";
    for (size_t seat = LIMIT_PANEL; seat-- > 0;) {
        const struct seated_unit *unit = panel->units[seat];
        if (!unit || unit->home == panel)
            continue;
        if (unit->node && period - unit->averages.newest > GUEST_SILENCE)
            return seat;
        size_t count =
            compare(unit, counted, unit->instance) ? seats_of_node(panel, unit->node) : 0;
        counted = unit->node;
        if (count > fair) {
            fair = count;
            best = seat;
        }
    }
    return best;
}

struct seated_panel *seating_vacancy(struct seating *seating, size_t steps)
{
    for (size_t p = 0; p < seating->panel_count; p++) {
        struct seated_panel *panel = seating->panels[p];
        if (panel->homes < MOST_HOMES && (panel->unsettled || seating->panel_count == 1))
            return panel;
    }
    return seating_add_panel(seating, steps);
}

void seating_move(struct seating *seating, struct seated_unit *unit, struct seated_panel *home)
{
    size_t seat = seat_of(home, unit);
    if (seat == LIMIT_PANEL) {
        seat = seat_of(home, NULL);
        seat = seat < LIMIT_PANEL ? seat : make_room(home, 0, 0);
        seat_unit(seating, home, seat, unit);
    }
    if (unit->home) {
        unit->home->homes--;
        seat_unit(seating, unit->home, unit->seat, NULL);
    }
    unit->home = home;
    unit->seat = seat;
    home->homes++;
    home->sorted = false;
}

struct seated_unit *seating_own(struct seating *seating, const char *instance)
{
    struct seated_unit *unit = seating_find(seating, NULL, instance);
    if (!unit) {
        unit = add_unit(seating, NULL, instance);
        seating_move(seating, unit, seating_vacancy(seating, TRAIL));
    }
    return unit;
}

struct seated_unit *seating_guest(struct seating *seating, const char *node, const char *instance,
                                  double period)
{
    struct seated_unit *unit = seating_find(seating, node, instance);
    if (!seating->panel_count)
        seating_add_panel(seating, TRAIL);
    for (size_t p = 0; p < seating->panel_count; p++) {
        struct seated_panel *panel = seating->panels[p];
        if (unit && seat_of(panel, unit) < LIMIT_PANEL)
            continue;
        size_t seat = guest_seat(seating, panel);
        if (seat == LIMIT_PANEL)
            seat = make_room(panel, period, seats_of_node(panel, node) + 1);
        if (seat == LIMIT_PANEL)
            continue;
        unit = unit ? unit : add_unit(seating, node, instance);
        seat_unit(seating, panel, seat, unit);
    }
    return unit;
}

bool seating_invite(struct seating *seating, struct seated_panel *panel, struct seated_unit *unit)
{
    size_t seat = guest_seat(seating, panel);
    if (seat < LIMIT_PANEL && seat_of(panel, unit) == LIMIT_PANEL)
        seat_unit(seating, panel, seat, unit);
    return seat < LIMIT_PANEL;
}

void seating_fill(struct seating *seating, struct seated_panel *panel)
{
    for (size_t p = 0; p < seating->panel_count; p++) {
        const struct seated_panel *other = seating->panels[p];
        for (size_t seat = 0; other != panel && seat < LIMIT_PANEL; seat++) {
            struct seated_unit *unit = other->units[seat];
            if (unit && unit->home == other && !seating_invite(seating, panel, unit))
                return;
        }
    }
}

void seating_drop_empty_panels(struct seating *seating)
{
    size_t kept = 0;
    for (size_t p = 0; p < seating->panel_count; p++) {
        struct seated_panel *panel = seating->panels[p];
        if (panel->homes) {
            seating->panels[kept++] = panel;
            continue;
        }
        for (size_t seat = 0; seat < LIMIT_PANEL; seat++)
            seat_unit(seating, panel, seat, NULL);
        panel_free(panel->panel);
        free(panel);
    }
    seating->panel_count = kept;
}

void seating_prepare(struct seated_panel *panel)
{
    for (size_t seat = LIMIT_PANEL; panel->changed && seat-- > 0;)
        if (panel->changed >> seat & 1 && (panel->units[seat] || seat < panel_width(panel->panel)))
            panel_start_unit(panel->panel, seat);
    panel->changed = 0;
}

void seating_relearn(struct seating *seating, const struct seated_unit *unit)
{
    for (size_t p = 0; p < seating->panel_count; p++) {
        size_t seat = seat_of(seating->panels[p], unit);
        if (seat < LIMIT_PANEL && seating_at(seating->panels[p], seat))
            panel_relearn_unit(seating->panels[p]->panel, seat);
    }
}

void seating_remove(struct seating *seating, struct seated_unit *unit)
{
    if (unit->home)
        unit->home->homes--;
    for (size_t p = 0, left = unit->seats; left; p++) {
        size_t seat = seat_of(seating->panels[p], unit);
        if (seat < LIMIT_PANEL) {
            seat_unit(seating, seating->panels[p], seat, NULL);
            left--;
        }
    }
}

/* NULL on failure. */
static struct seated_unit *load_unit(struct seating *seating, struct archive *archive)
{
    char *node = NULL, *instance = NULL;
    archive_text(archive, &node);
    archive_text(archive, &instance);
    const char *owner = *node ? node : NULL;
    archive->failed |= seating_find(seating, owner, instance) != NULL;
    struct seated_unit *unit = archive->failed ? NULL : add_unit(seating, owner, instance);
    free(node);
    free(instance);
    return unit;
}

static void archive_unit(struct seated_unit *unit, struct archive *archive)
{
    if (!archive_loading(archive)) {
        archive_text(archive, &unit->node);
        archive_text(archive, &unit->instance);
    }
    averages_archive(&unit->averages, archive);
    archive_readings(archive, unit->trail, TRAIL);
    archive_readings(archive, &unit->level, 1);
    archive_readings(archive, &unit->level_error, 1);
    archive_numbers(archive, &unit->reported, 1);
    archive_numbers(archive, &unit->since, 1);
    archive_record(archive, &unit->changed, sizeof unit->changed);
}

static void archive_seat(struct seating *seating, struct seated_panel *panel, size_t seat,
                         struct archive *archive)
{
    struct seated_unit *unit = panel->units[seat];
    size_t number = unit ? place_of(seating, unit->node, unit->instance) + 1 : 0;
    bool home = unit && unit->home == panel;
    archive_size(archive, &number, seating->count);
    archive_flag(archive, &home);
    if (!archive_loading(archive) || !number)
        return;
    unit = seating->units[number - 1];
    archive->failed |= seat_of(panel, unit) < LIMIT_PANEL ||
                       (seat >= panel_width(panel->panel) && !(panel->changed >> seat & 1)) ||
                       (home && (unit->home || unit->node || ++panel->homes > MOST_HOMES));
    panel->units[seat] = unit;
    unit->seats++;
    if (home) {
        unit->home = panel;
        unit->seat = seat;
    }
}

void seating_archive(struct seating *seating, struct archive *archive)
{
    size_t count = seating->count, panels = seating->panel_count;
    archive_size(archive, &panels, 2 * (size_t)LIMIT_INSTANCES);
    archive_size(archive, &count, panels * LIMIT_PANEL);
    for (size_t i = 0; i < count && !archive->failed; i++) {
        struct seated_unit *unit =
            archive_loading(archive) ? load_unit(seating, archive) : seating->units[i];
        if (unit)
            archive_unit(unit, archive);
    }
    for (size_t p = 0; p < panels && !archive->failed; p++) {
        struct seated_panel *panel =
            archive_loading(archive) ? seating_add_panel(seating, 0) : seating->panels[p];
        panel_archive(panel->panel, archive);
        archive_integer(archive, &panel->changed);
        archive_size(archive, &panel->unsettled, TRAIL);
        archive_flag(archive, &panel->sorted);
        archive_numbers(archive, &panel->judged, 1);
        for (size_t seat = 0; seat < LIMIT_PANEL; seat++)
            archive_seat(seating, panel, seat, archive);
    }
    archive_numbers(archive, seating->trail, TRAIL);
    archive_size(archive, &seating->newest, TRAIL - 1);
    for (size_t i = 0; i < seating->count; i++)
        archive->failed |=
            !seating->units[i]->seats || (!seating->units[i]->node && !seating->units[i]->home);
}
