/* A panel's life, and how it judges a period. */
#include "signal/panel_state.h"

#include "base/memory.h"
#include "math/special.h"
#include "signal/averages.h"

#include <stdlib.h>

/* While the units that it follows are away, less can be said against a unit: nothing at all once
 * its sd is over this many times the usual. A larger sd becomes usual over so many periods. */
static const double BLIND = 4;
static const double SD_TIME = 200;
/* Units that fail together fail the same way, and make sound units seem to fail the other way. That
 * takes twice the evidence when this share of the units has gone off within so many periods, beyond
 * the few that may have by chance. */
static const double TIDE_SHARE = 0.05;
static const double TIDE_TIME = 96;
static const double TIDE_BY_CHANCE = 2;
/* Meters of power and flow are seldom good to less than this share, so less is worth no visit. */
static const double TRIFLE = 0.02;

struct panel *panel_new(double period)
{
    struct panel *panel = memory_new(1, sizeof *panel);
    panel->pattern.seconds = period;
    panel->of.shock = 1;
    return panel;
}

static void release(struct panel *panel)
{
    free(panel->columns);
    free(panel->recent.cells);
    free(panel->pattern.deviations);
    relation_free(&panel->relation);
    motion_free(&panel->motion);
}

void panel_free(struct panel *panel)
{
    release(panel);
    free(panel);
}

/* Readings that differ by a factor of 1e15 are past what the matrices can hold. */
static bool has_broken_down(const struct panel *panel, const struct panel_row *row)
{
    double sum = panel->relation.scatter.distance + row->judgement.scatter;
    for (size_t i = 0; i < panel->width; i++)
        sum += row->judgement.cleaned[i] + row->forecast.expected[i] + row->judgement.sd[i] +
               row->forecast.sd[i];
    return !isfinite(sum);
}

static void start_afresh(struct panel *panel)
{
    size_t width = panel->width;
    release(panel);
    *panel = (struct panel){.pattern.seconds = panel->pattern.seconds, .of.shock = 1};
    for (size_t i = 0; i < width; i++)
        panel_start_unit(panel, i);
}

static struct standard standard_of(const struct panel *panel)
{
    double lean = 0;
    for (size_t i = 0; i < panel->width; i++) {
        const struct chart *chart = &panel->columns[i].chart;
        if (chart->state == CHART_OFF && chart->of.age < TIDE_TIME)
            lean += copysign(1, chart->of.fault.excess);
    }
    return (struct standard){.units = (double)panel->width,
                             .usual = panel->of.usual,
                             .tide = (lean - clip(lean, TIDE_BY_CHANCE)) /
                                     (TIDE_SHARE * (double)panel->width),
                             .trifle = panel->roots ? TRIFLE : 0};
}

static void chart_unit(struct panel *panel, const struct panel_row *row, size_t i,
                       const struct standard *standard)
{
    struct panel_column *column = &panel->columns[i];
    double sd = row->judgement.sd[i], scatter = row->judgement.scatter;
    if (!(column->of.sd > 0 && column->of.sd < sd))
        column->of.sd = sd;
    column->of.sd *= 1 + fmin(sd / column->of.sd - 1, 1) / SD_TIME;
    if (sd > BLIND * column->of.sd)
        return;
    double sight = fmin(M_SQRT2 * column->of.sd / sd, 1), expected = column->expectation.expected;
    double residual = sight * (row->x[i] - row->judgement.expected[i]) / sd;
    /* No wild day excuses a dead unit. */
    bool dead = panel->roots && row->readings[i] < DEAD_SHARE * expected;
    struct misfit misfit = {.period = row->period,
                            .moved = row->moved[i],
                            .scaled = residual / scatter,
                            .gross =
                                residual / fmax(dead ? 0 : scatter, panel->relation.scatter.usual),
                            .excess = row->readings[i] - expected,
                            .expected = expected};
    chart_add(&column->chart, &misfit, standard);
}

/* The share of one unit's misfit that would be left if the other were faulty. */
static double unexplained(const struct panel *panel, size_t unit, size_t other)
{
    double own = panel->columns[unit].chart.of.unclipped;
    double theirs = panel->columns[other].chart.of.unclipped;
    return fmax(fmin(1 - relation_coupling(&panel->relation, unit, other) * theirs / own, 1), 0);
}

/* Whether a unit that fits worse would explain most of this one's misfit. */
static bool is_explained(const struct panel *panel, const struct panel_row *row, size_t unit)
{
    double own = fabs(panel->columns[unit].chart.of.unclipped);
    for (size_t j = 0; j < panel->width; j++) {
        const struct chart *chart = &panel->columns[j].chart;
        if (!isnan(row->x[j]) && chart->state == CHART_SOUND && fabs(chart->of.unclipped) > own &&
            unexplained(panel, unit, j) < 0.5)
            return true;
    }
    return false;
}

/* A faulty unit makes those that follow it look faulty too, so the worst is blamed first. Returns
 * whether there was one. */
static bool blame_worst(struct panel *panel, const struct panel_row *row)
{
    size_t worst = panel->width;
    double most = 1;
    struct standard standard = standard_of(panel);
    for (size_t i = 0; i < panel->width; i++) {
        double alarm = isnan(row->x[i]) ? 0 : chart_alarm(&panel->columns[i].chart, &standard);
        if (alarm > most && !is_explained(panel, row, i)) {
            most = alarm;
            worst = i;
        }
    }
    if (worst == panel->width)
        return false;
    chart_raise(&panel->columns[worst].chart, &standard, row->period);
    for (size_t i = 0; i < panel->width; i++)
        if (panel->columns[i].chart.state == CHART_SOUND)
            chart_discount(&panel->columns[i].chart, unexplained(panel, i, worst));
    return true;
}

enum activity { ACTIVITY_SILENT, ACTIVITY_STILL, ACTIVITY_MOVING };

static enum activity note_readings(struct panel *panel, struct panel_row *row)
{
    enum activity activity = ACTIVITY_SILENT;
    for (size_t i = 0; i < panel->width; i++) {
        if (isnan(row->readings[i]))
            continue;
        row->moved[i] = panel_note_reading(&panel->columns[i].of, row->readings[i]);
        if (activity != ACTIVITY_MOVING)
            activity = row->moved[i] ? ACTIVITY_MOVING : ACTIVITY_STILL;
    }
    return activity;
}

/* A period in which no unit has moved, as on a solar farm at night, says nothing of any. */
static void stand_still(struct panel *panel, const double *readings)
{
    for (size_t i = 0; i < panel->width; i++) {
        struct panel_column *column = &panel->columns[i];
        if (column->learned && !isnan(readings[i]) && column->chart.state == CHART_SOUND)
            column->expectation = (struct expectation){readings[i], readings[i], readings[i]};
    }
}

/* An outage must teach nothing, however unsure the model is. A unit is dead if it gives a tenth as
 * much of its usual reading as most units give of theirs. */
static void leave_out_dead(const struct panel *panel, struct panel_row *row)
{
    double shares[LIMIT_PANEL], some[LIMIT_PANEL];
    size_t count = 0;
    for (size_t i = 0; i < panel->width; i++) {
        double usual = scale_out(panel->relation.moments.mean[i], panel->roots);
        shares[i] = isnan(row->x[i]) || !(usual > 0) ? NAN : row->readings[i] / usual;
        if (!isnan(shares[i]))
            some[count++] = -shares[i];
    }
    double most = count > 2 ? -special_median(some, count) : 0;
    for (size_t i = 0; most > DEAD_SHARE && i < panel->width; i++)
        row->sound[i] &= !(fabs(shares[i]) < DEAD_SHARE * most);
}

void panel_step(struct panel *panel, double period, const double *readings)
{
    struct panel_row row = {period, readings, .pattern = pattern_at(&panel->pattern, period)};
    enum activity activity = note_readings(panel, &row);
    if (activity == ACTIVITY_STILL) {
        stand_still(panel, readings);
        return;
    }
    panel_refit(panel);
    for (size_t i = 0; i < panel->width; i++) {
        const struct panel_column *column = &panel->columns[i];
        row.x[i] = column->learned ? scale_in(readings[i], panel->roots) - row.pattern[i] : NAN;
        row.sound[i] = !isnan(row.x[i]) && column->chart.state == CHART_SOUND;
    }
    if (panel->roots)
        leave_out_dead(panel, &row);
    relation_judge(&panel->relation, row.x, row.sound, &row.judgement);
    motion_step(&panel->motion, row.judgement.cleaned, row.sound, &row.forecast);
    if (has_broken_down(panel, &row)) {
        start_afresh(panel);
        return;
    }
    panel_expect(panel, &row);
    struct standard standard = standard_of(panel);
    for (size_t i = 0; i < panel->width; i++)
        if (!isnan(row.x[i]))
            chart_unit(panel, &row, i, &standard);
    while (blame_worst(panel, &row))
        ;
    if (activity == ACTIVITY_MOVING)
        panel_learn(panel, &row);
}

void panel_archive(struct panel *panel, struct archive *archive)
{
    size_t width = panel->width;
    archive_size(archive, &width, LIMIT_PANEL);
    if (archive_loading(archive))
        panel_grow(panel, width);
    for (size_t i = 0; i < width; i++) {
        struct panel_column *column = &panel->columns[i];
        archive_flag(archive, &column->learned);
        archive_flag(archive, &column->known);
        chart_archive(&column->chart, archive);
        archive_readings(archive, &column->expectation.expected, 1);
        archive_readings(archive, &column->expectation.low, 1);
        archive_readings(archive, &column->expectation.high, 1);
        archive_record(archive, &column->of, sizeof column->of);
        archive->failed |= column->of.periods < 0;
    }
    archive_size(archive, &panel->waiting, LONGEST_WAIT);
    for (struct lesson *lesson = panel->lessons; lesson < panel->lessons + panel->waiting;
         lesson++) {
        archive_numbers(archive, &lesson->period, 1);
        archive_numbers(archive, &lesson->calm, 1);
        archive_integer(archive, &lesson->sound);
        archive_integer(archive, &lesson->blamed);
        archive->failed |= !is_period(lesson->period);
    }
    recent_archive(&panel->recent, archive);
    pattern_archive(&panel->pattern, archive);
    relation_archive(&panel->relation, archive);
    motion_archive(&panel->motion, archive);
    archive_flag(archive, &panel->roots);
    archive_record(archive, &panel->of, sizeof panel->of);
}
