/* What a panel can tell of its units. */
#include "signal/panel_state.h"

#include "math/vector.h"

/* Misfits last, so this many periods are taken to say as much of a level as one alone would. */
static const double PERIODS_AS_ONE = 24;

size_t panel_width(const struct panel *panel)
{
    return panel->width;
}

struct expectation panel_expectation(const struct panel *panel, size_t unit)
{
    return panel->columns[unit].expectation;
}

const struct chart *panel_chart(const struct panel *panel, size_t unit)
{
    return &panel->columns[unit].chart;
}

bool panel_proportional(const struct panel *panel)
{
    return panel->roots;
}

void panel_levels(const struct panel *panel, double *levels, double *errors)
{
    size_t n = panel->width;
    const struct running_moments *moments = &panel->relation.moments;
    /* Each unit's covariance with the fleet's mean, and that mean's variance. */
    double with_fleet[LIMIT_PANEL], count = 0, fleet = 0;
    for (size_t i = 0; i < n; i++) {
        count += panel->columns[i].known;
        with_fleet[i] = vector_sum(moments->covariance + i * n, n);
        fleet += with_fleet[i];
    }
    for (size_t i = 0; i < n; i++) {
        const struct panel_column *column = &panel->columns[i];
        double apart =
            moments->covariance[i * n + i] - 2 * with_fleet[i] / count + fleet / (count * count);
        double periods = fmin(column->of.readings, 2 * SIGNAL_HALF_LIFE);
        double mean = moments->mean[i] + pattern_mean(&panel->pattern, i);
        double error = sqrt(fmax(apart, 0) / fmax(periods / PERIODS_AS_ONE, 1));
        levels[i] = column->learned ? scale_out(mean, panel->roots) : NAN;
        errors[i] = column->learned ? scale_out(mean + error, panel->roots) - levels[i] : NAN;
    }
}

void panel_shares(const struct panel *panel, size_t unit, double *shares)
{
    size_t n = panel->width;
    const double *covariance = panel->relation.moments.covariance;
    const double *row = panel->relation.precision + unit * n;
    double total = 0, own = covariance[unit * n + unit];
    for (size_t j = 0; j < n; j++) {
        /* A regression's slope, in standard deviations. */
        shares[j] = j != unit && own > 0 && row[unit] > 0
                        ? -row[j] / row[unit] * sqrt(covariance[j * n + j] / own)
                        : 0;
        total += fabs(shares[j]);
    }
    vector_scale(shares, 1 / fmax(total, 1), n);
}
