/* Expected values and their intervals. Real errors are far from Gaussian, so each width is moved,
 * reading by reading, toward where 95% of them fall inside. */
#include "signal/panel_state.h"

#include "math/special.h"

/* A width grows by about this share at each reading that falls outside. A new unit's moves faster,
 * as if so many readings were all that it had had. */
static const double WIDTH_STEP = 0.02;
static const double FIRST_STEPS = 5;
/* Forecasts' errors are followed over a period and so many readings more. */
static const double SHOCK_READINGS = 32;

static void adapt_width(double *width, double share_inside, double step)
{
    *width = clip(*width + step * (TAIL_HIGH - TAIL_LOW - share_inside), 10);
}

static double shock_reach(const struct panel *panel)
{
    return 2 * exp(panel->of.shock_width) * panel->of.shock;
}

/* A sound unit's forecast is made without its reading, so it shows how a silent unit's fares. */
static void follow_shocks(struct panel *panel, const struct panel_row *row)
{
    double sum = 0, count = 0, inside = 0, reach = shock_reach(panel);
    for (size_t i = 0; i < panel->width; i++) {
        if (!row->sound[i])
            continue;
        double error = fabs(row->x[i] - row->forecast.expected[i]) / row->forecast.sd[i];
        sum += fmin(error, 2 * reach);
        inside += error < reach;
        count++;
    }
    if (!count)
        return;
    adapt_width(&panel->of.shock_width, inside / count, WIDTH_STEP * sqrt(count));
    panel->of.shock += (fmax(sum / count, 0.01) - panel->of.shock) / (1 + SHOCK_READINGS / count);
}

static void expect(struct panel *panel, const struct panel_row *row, size_t i, double shock)
{
    struct column_numbers *of = &panel->columns[i].of;
    double centre = row->judgement.expected[i];
    double reach = 2 * exp(of->width) * row->judgement.scatter * row->judgement.sd[i];
    if (row->sound[i]) {
        adapt_width(&of->width, fabs(row->x[i] - centre) < reach,
                    fmax(WIDTH_STEP, FIRST_STEPS / of->readings));
        of->doubt = 0;
    } else {
        /* The doubt grows as an autoregression's does, toward what the others alone leave. */
        double most = reach * reach, fresh = pow(shock * row->forecast.sd[i], 2);
        of->doubt = fresh + fmax(1 - fresh / most, 0) * fmin(of->doubt, most);
    }
    if (isnan(row->readings[i])) {
        centre = row->forecast.expected[i];
        reach = sqrt(of->doubt);
    }
    centre += row->pattern[i];
    double least = panel->roots ? fmin(scale_in(of->last, true), 0) : -INFINITY;
    panel->columns[i].expectation =
        (struct expectation){scale_out(fmax(centre, least), panel->roots),
                             scale_out(fmax(centre - reach, least), panel->roots),
                             scale_out(fmax(centre + reach, least), panel->roots)};
}

void panel_expect(struct panel *panel, const struct panel_row *row)
{
    double shock = shock_reach(panel);
    for (size_t i = 0; i < panel->width; i++)
        if (panel->columns[i].known)
            expect(panel, row, i, shock);
    follow_shocks(panel, row);
}
