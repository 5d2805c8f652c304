/* How a panel takes in units and periods. */
#include "signal/panel_state.h"

#include "base/memory.h"
#include "math/special.h"
#include "math/vector.h"

/* A new unit is fitted to the others after so many readings, and again each time they double. */
enum { FIRST_READINGS = 24 };
/* The matrices are inverted anew after so many periods. */
enum { FIT_PERIODS = 12 };

/* A young panel has much to learn and blames no unit, so periods begin to wait at this age, and
 * then one more for each so many. */
static const double WAIT_FROM = 60;
static const double WAIT_GROWTH = 5;

void panel_grow(struct panel *panel, size_t width)
{
    panel->columns = memory_resize(panel->columns, width, sizeof *panel->columns);
    for (size_t i = panel->width; i < width; i++)
        panel->columns[i] = (struct panel_column){.expectation = {NAN, NAN, NAN}};
    recent_grow(&panel->recent, width);
    pattern_grow(&panel->pattern, width);
    relation_grow(&panel->relation, width);
    motion_grow(&panel->motion, width);
    panel->width = width;
}

static void define(struct panel *panel, size_t unit, const struct recent_line *line, double periods)
{
    relation_define(&panel->relation, unit, line, periods);
    motion_define(&panel->motion, unit, line, periods);
    pattern_define(&panel->pattern, unit, line);
    panel->of.unfitted = INFINITY;
}

static void forget_unit(struct panel *panel, size_t unit)
{
    panel->columns[unit].known = false;
    panel->columns[unit].expectation = (struct expectation){NAN, NAN, NAN};
    define(panel, unit, &(struct recent_line){0}, 0);
}

void panel_start_unit(struct panel *panel, size_t unit)
{
    if (unit >= panel->width)
        panel_grow(panel, unit + 1);
    panel->columns[unit] = (struct panel_column){0};
    recent_clear_column(&panel->recent, unit);
    forget_unit(panel, unit);
}

void panel_relearn_unit(struct panel *panel, size_t unit)
{
    struct panel_column *column = &panel->columns[unit];
    column->learned = false;
    column->chart = (struct chart){0};
    column->of.readings = column->of.periods = 0;
    recent_clear_column(&panel->recent, unit);
}

/* The units that are still `due` may have outages, and are not leaned on. */
static void fit_unit(struct panel *panel, size_t unit, const bool *due)
{
    struct panel_column *column = &panel->columns[unit];
    size_t rows = (size_t)fmin(column->of.periods, (double)panel->recent.rows);
    bool usable[LIMIT_PANEL];
    struct recent_line line;
    for (size_t j = 0; j < panel->width; j++)
        usable[j] = j != unit && panel->columns[j].learned && !due[j];
    recent_blank_outages(&panel->recent, unit, panel->roots);
    recent_fit(&panel->recent, unit, rows, usable, panel->roots, &line);
    define(panel, unit, &line, (double)rows);
    column->learned = column->known = true;
    column->of.sd = 0;
}

/* Each may lean on those before it. They go in the order of their mean readings rather than of
 * their seats, so that every node comes to the same model. Clears `due`. */
static void fit_units(struct panel *panel, bool *due)
{
    for (;;) {
        size_t next = panel->width;
        double least = INFINITY;
        for (size_t i = 0; i < panel->width; i++) {
            double mean = due[i] ? recent_mean(&panel->recent, i) : NAN;
            if (mean < least) {
                least = mean;
                next = i;
            }
        }
        if (next == panel->width)
            return;
        due[next] = false;
        fit_unit(panel, next, due);
    }
}

void panel_teach_unit(struct panel *panel, size_t unit, const double *periods,
                      const double *readings, size_t count)
{
    struct column_numbers *of = &panel->columns[unit].of;
    for (size_t age = panel->recent.rows; age-- > 0;) {
        double period = recent_period(&panel->recent, age);
        for (size_t k = 0; k < count; k++) {
            if (periods[k] != period || isnan(readings[k]))
                continue;
            recent_row(&panel->recent, age)[unit] = readings[k];
            panel_note_reading(of, readings[k]);
            of->readings++;
        }
        of->periods += of->readings > 0;
    }
    bool due[LIMIT_PANEL] = {0};
    due[unit] = of->readings >= FIRST_READINGS;
    fit_units(panel, due);
}

/* The scale is chosen as the first readings come in. Later only negative readings change it. */
static void choose_scale(struct panel *panel)
{
    if (fmod(panel->of.periods, FIRST_READINGS) != 0)
        return;
    if (panel->roots ? !recent_go_negative(&panel->recent)
                     : panel->of.periods > RECENT_ROWS || !recent_want_roots(&panel->recent))
        return;
    bool learned[LIMIT_PANEL] = {0};
    size_t n = panel->width;
    panel->roots = !panel->roots;
    panel->relation.moments.weight = panel->motion.moments.weight = 0;
    vector_clear(panel->pattern.days, PATTERN_SLOTS);
    for (size_t i = 0; i < n; i++) {
        learned[i] = panel->columns[i].learned;
        panel->columns[i].learned = false;
    }
    for (size_t i = 0; i < n; i++)
        if (!learned[i])
            forget_unit(panel, i);
    fit_units(panel, learned);
}

static bool is_due_to_fit(const struct panel *panel, size_t unit)
{
    const struct panel_column *column = &panel->columns[unit];
    double count = column->of.readings;
    if (count < FIRST_READINGS || count > RECENT_ROWS)
        return false;
    if (!column->learned)
        return true;
    /* Units as old as the panel go on learning with it, unless they learned an outage. */
    double doublings = log2(count / FIRST_READINGS);
    return doublings == floor(doublings) && (panel->relation.moments.weight > 2 * count ||
                                             recent_has_outage(&panel->recent, unit, panel->roots));
}

static void remember(struct panel *panel, const struct panel_row *row)
{
    double *cells = recent_add(&panel->recent, row->period);
    double most = 0;
    for (size_t i = 0; i < panel->width; i++)
        most = fmax(most, fabs(row->readings[i]));
    for (size_t i = 0; i < panel->width; i++) {
        struct panel_column *column = &panel->columns[i];
        /* A unit that is dead from the start is learned once it lives. */
        bool dead =
            !column->learned && !row->moved[i] && fabs(row->readings[i]) < DEAD_SHARE * most;
        double reading = dead ? NAN : row->readings[i];
        /* Its first readings have left the ring, so its count starts again. */
        if (!column->learned && column->of.periods >= RECENT_ROWS)
            column->of.readings = column->of.periods = 0;
        column->of.readings += !isnan(reading);
        column->of.periods += column->of.readings > 0;
        cells[i] = column->learned
                       ? scale_out(row->judgement.cleaned[i] + row->pattern[i], panel->roots)
                       : reading;
    }
    panel->of.periods++;
}

static void learn_lesson(struct panel *panel, size_t age)
{
    const struct lesson *lesson = &panel->lessons[age];
    const double *cells = recent_row(&panel->recent, age);
    const double *pattern = pattern_at(&panel->pattern, lesson->period);
    double x[LIMIT_PANEL];
    bool sound[LIMIT_PANEL], any = false, doubts = false;
    for (size_t i = 0; i < panel->width; i++) {
        bool told = panel->columns[i].learned && !isnan(cells[i]);
        bool then = lesson->sound >> i & 1;
        x[i] = scale_in(cells[i], panel->roots) - pattern[i];
        sound[i] = told && then && !(lesson->blamed >> i & 1);
        any |= sound[i];
        doubts |= !told || sound[i] != then;
    }
    if (!any)
        return;
    if (doubts)
        relation_impute(&panel->relation, x, sound);
    double weight = relation_learn(&panel->relation, x, sound, lesson->calm);
    pattern_learn(&panel->pattern, lesson->period, x, weight);
}

static void learn_lessons(struct panel *panel, const struct panel_row *row)
{
    struct lesson lesson = {row->period, .calm = relation_calm(&panel->relation)};
    uint64_t blamed = 0;
    for (size_t i = 0; i < panel->width; i++) {
        lesson.sound |= (uint64_t)row->sound[i] << i;
        blamed |= (uint64_t)(panel->columns[i].chart.state != CHART_SOUND) << i;
    }
    memmove(panel->lessons + 1, panel->lessons, panel->waiting++ * sizeof lesson);
    panel->lessons[0] = lesson;
    for (size_t age = 0; age < panel->waiting; age++)
        panel->lessons[age].blamed |= blamed;
    double wait = fmin((double)(LONGEST_WAIT * panel->width) / LIMIT_PANEL,
                       (panel->of.periods - WAIT_FROM) / WAIT_GROWTH);
    while (panel->waiting && (double)panel->waiting > wait)
        learn_lesson(panel, --panel->waiting);
}

void panel_learn(struct panel *panel, const struct panel_row *row)
{
    remember(panel, row);
    learn_lessons(panel, row);
    choose_scale(panel);
    bool due[LIMIT_PANEL] = {0};
    for (size_t i = 0; i < panel->width; i++)
        due[i] = !isnan(row->readings[i]) && is_due_to_fit(panel, i);
    fit_units(panel, due);
}

/* That of rounding. A unit with nothing to say gets any variance, which keeps it apart. */
static double least_variance(const struct panel *panel, size_t unit)
{
    const struct panel_column *column = &panel->columns[unit];
    double mean = fabs(panel->relation.moments.mean[unit]);
    double step =
        scale_in(scale_out(mean, panel->roots) + column->of.resolution, panel->roots) - mean;
    return column->known && column->of.resolution > 0
               ? fmax(step * step / 12, fmax(1e-24 * mean * mean, 1e-100))
               : 1;
}

void panel_refit(struct panel *panel)
{
    if (++panel->of.unfitted <= FIT_PERIODS)
        return;
    size_t n = panel->width, charted = 0;
    double values[LIMIT_PANEL] = {0};
    for (size_t i = 0; i < n; i++)
        values[i] = least_variance(panel, i);
    relation_fit(&panel->relation, values);
    for (size_t i = 0; i < n; i++)
        values[i] = 1 / panel->relation.precision[i * n + i];
    motion_fit(&panel->motion, values);
    for (size_t i = 0; i < n; i++)
        if (panel->columns[i].chart.of.periods)
            values[charted++] = panel->columns[i].chart.of.usual;
    panel->of.usual = charted ? special_median(values, charted) : 0;
    panel->of.unfitted = 0;
}
