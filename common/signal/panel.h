/* The joint model of up to LIMIT_PANEL units over time, in constant memory. Each period it says
 * what every unit should have read, and which units are faulty. It knows units by number only. */
#ifndef SIGNAL_PANEL_H
#define SIGNAL_PANEL_H

#include "signal/chart.h"

struct panel;

/* In the user's units, with a 95% interval. NAN while the unit is being learned. */
struct expectation {
    double expected, low, high;
};

/* `period` is in seconds. */
struct panel *panel_new(double period);
void panel_free(struct panel *panel);
size_t panel_width(const struct panel *panel);
/* Starts to learn a unit afresh: a new one from panel_width() on, or one in place of another. */
void panel_start_unit(struct panel *panel, size_t unit);
/* The same for a unit that stays, whose old expected values serve meanwhile. */
void panel_relearn_unit(struct panel *panel, size_t unit);
/* Gives a unit that has just been started its readings of earlier periods, in any order. */
void panel_teach_unit(struct panel *panel, size_t unit, const double *periods,
                      const double *readings, size_t count);
/* Takes the readings of the period with this number, counted from the epoch; NAN for none. */
void panel_step(struct panel *panel, double period, const double *readings);

/* Of the last period. */
struct expectation panel_expectation(const struct panel *panel, size_t unit);
const struct chart *panel_chart(const struct panel *panel, size_t unit);
/* Whether a fault is better told as a share of the expected value than as a difference. */
bool panel_proportional(const struct panel *panel);
/* Each unit's usual reading, over the same periods for all, with its standard error beside the
 * others. Both are NAN for a unit that is being learned. */
void panel_levels(const struct panel *panel, double *levels, double *errors);
/* Each other unit's share in this one's expected value. Their sizes add up to at most 1. */
void panel_shares(const struct panel *panel, size_t unit, double *shares);

/* Loads into a new panel with the same period. */
void panel_archive(struct panel *panel, struct archive *archive);

#endif
