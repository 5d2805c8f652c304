/* From the panels' charts to what is said of each of the node's own units. */
#include "signal/signal_state.h"

#include "base/memory.h"
#include "base/work.h"
#include "signal/likeness.h"

/* After so many periods a fault is learned as the unit's new normal, so that a further one shows.
 */
enum { CHANGE_PERIODS = 720 };
/* Levels move slowly, and are compared once in so many periods. */
enum { COMPARISON_PERIODS = 12 };
/* A unit that counts for less than this toward another's expected value is not named. */
static const double LEAST_SHARE = 0.02;

static struct signal_fault fault_of(const struct signal_model *signal, const struct panel *panel,
                                    const struct excursion *excursion, bool stands)
{
    bool proportional = panel_proportional(panel) && excursion->expected > 0;
    return (struct signal_fault){stands, excursion->excess,
                                 proportional ? excursion->excess / excursion->expected : 0,
                                 excursion->start * signal->setup.period};
}

/* The only other unit of a pair, or NULL. */
static const struct seated_unit *partner_of(const struct seated_unit *unit)
{
    const struct seated_unit *partner = NULL;
    for (size_t seat = 0; seat < panel_width(unit->home->panel); seat++) {
        if (seat == unit->seat || !chart_ready(panel_chart(unit->home->panel, seat)))
            continue;
        if (partner)
            return NULL;
        partner = seating_at(unit->home, seat);
    }
    return partner;
}

static struct signal_verdict verdict_of(const struct signal_model *signal,
                                        const struct seated_unit *unit)
{
    const struct panel *panel = unit->home->panel;
    const struct chart *chart = panel_chart(panel, unit->seat);
    const struct seated_unit *partner = chart->state == CHART_SOUND ? NULL : partner_of(unit);
    return (struct signal_verdict){
        .partner = {partner ? partner->node : NULL, partner ? partner->instance : NULL},
        .instance = unit->instance,
        .time = unit->home->judged * signal->setup.period,
        .value = averages_get(&unit->averages, unit->home->judged),
        .expectation = panel_expectation(panel, unit->seat),
        .judged = chart_ready(chart),
        .off = fault_of(signal, panel, &chart->of.fault, chart->state == CHART_OFF),
        .changed = fault_of(signal, panel, &unit->changed, unit->changed.periods > 0),
        .noisy = {chart->state == CHART_NOISY, chart->of.noise,
                  chart->of.jitter / chart->of.usual_jitter,
                  chart->of.fault.start * signal->setup.period}};
}

/* Whether a fault takes a changed unit about back to how it once was. */
static bool undoes(const struct excursion *fault, const struct excursion *change)
{
    double gain = (1 + fault->excess / fault->expected) * (1 + change->excess / change->expected);
    return fabs(fault->excess + change->excess) < fabs(change->excess) / 2 ||
           (fault->excess * change->excess < 0 &&
            fabs(gain - 1) < fabs(change->excess / change->expected) / 4);
}

/* Lets a unit start afresh where its fault is old, accepted, or the repair of an old one. */
static void review(struct signal_model *signal, struct seated_panel *seated, size_t seat)
{
    struct seated_unit *unit = seated->units[seat];
    const struct chart *chart = panel_chart(seated->panel, seat);
    bool old = chart->state != CHART_SOUND && chart->of.age > CHANGE_PERIODS;
    if (unit->home != seated) {
        if (old)
            panel_relearn_unit(seated->panel, seat);
        return;
    }
    struct excursion fault = chart->of.fault;
    bool off = chart->state == CHART_OFF;
    if (signal->setup.accepted(signal->setup.context, unit->instance) ||
        (off && unit->changed.periods && undoes(&fault, &unit->changed))) {
        unit->changed = (struct excursion){0};
        if (chart->state != CHART_SOUND)
            seating_relearn(&signal->seating, unit);
    } else if (off && old) {
        if (unit->changed.periods) {
            fault.excess += unit->changed.excess;
            fault.expected = unit->changed.expected;
            fault.start = unit->changed.start;
        }
        unit->changed = fault;
        seating_relearn(&signal->seating, unit);
    }
}

static void judge_panel(struct signal_model *signal, struct seated_panel *seated)
{
    const struct signal_setup *setup = &signal->setup;
    seating_fill(&signal->seating, seated);
    seating_prepare(seated);
    likeness_catch_up(&signal->seating, seated);
    size_t width = panel_width(seated->panel);
    double period = seated->judged = signal->of.judged + 1, readings[LIMIT_PANEL];
    for (size_t seat = 0; seat < width; seat++) {
        const struct seated_unit *unit = seated->units[seat];
        readings[seat] = seating_reading(unit, period);
        if (unit)
            review(signal, seated, seat);
    }
    panel_step(seated->panel, period, readings);
    for (size_t seat = 0; seat < width; seat++) {
        const struct seated_unit *unit = seated->units[seat];
        if (unit && unit->home == seated && period >= unit->since) {
            struct signal_verdict verdict = verdict_of(signal, unit);
            setup->judged(setup->context, &verdict);
        }
    }
}

void verdict_judge_next(struct signal_model *signal)
{
    struct seating *seating = &signal->seating;
    likeness_note(seating, signal->of.judged + 1);
    for (size_t p = 0; p < seating->panel_count; p++) {
        judge_panel(signal, seating->panels[p]);
        work_pause(NULL);
    }
    signal->judgings++;
    if (fmod(++signal->of.judged, COMPARISON_PERIODS) == 0)
        levels_compare(signal);
}

static void find_leaders(const struct seated_unit *unit, struct signal_view *view)
{
    const struct seated_panel *home = unit->home;
    size_t width = panel_width(home->panel);
    double shares[LIMIT_PANEL];
    panel_shares(home->panel, unit->seat, shares);
    for (; view->count < COUNT_OF(view->follows); view->count++) {
        size_t best = unit->seat;
        for (size_t seat = 0; seat < width; seat++)
            if (seating_at(home, seat) && shares[seat] > shares[best])
                best = seat;
        if (shares[best] < LEAST_SHARE)
            return;
        view->follows[view->count] = (struct signal_leader){
            home->units[best]->node, home->units[best]->instance, shares[best]};
        shares[best] = 0;
    }
}

void signal_view(const struct signal_model *signal, const char *instance, struct signal_view *view)
{
    const struct seated_unit *unit = seating_find(&signal->seating, NULL, instance);
    *view = (struct signal_view){{.time = NAN, .value = NAN, .expectation = {NAN, NAN, NAN}},
                                 .level = NAN,
                                 .level_error = NAN};
    if (!unit || !seating_at(unit->home, unit->seat))
        return;
    view->verdict = verdict_of(signal, unit);
    find_leaders(unit, view);
    view->level = unit->level - signal->median;
    view->level_error = isnan(view->level) ? NAN : unit->level_error;
}
