/* A panel's newest periods, from which a new unit is first learned and the scale is chosen. */
#ifndef SIGNAL_RECENT_H
#define SIGNAL_RECENT_H

#include "base/archive.h"
#include "base/limits.h"

#include <math.h>

enum { RECENT_ROWS = 192 };

/* Counts, concentrations and power scatter more when they are high. Their roots do not, so they
 * are modelled in roots. */
static inline double scale_in(double value, bool roots)
{
    return roots ? copysign(sqrt(fabs(value)), value) : value;
}

static inline double scale_out(double value, bool roots)
{
    return roots ? value * fabs(value) : value;
}

/* A ring of rows, in the user's units. All zeros is empty. */
struct recent {
    size_t width, rows, next;
    double periods[RECENT_ROWS];
    double *cells; /* NAN where a unit that is not yet learned had no reading */
};

void recent_grow(struct recent *recent, size_t width);
/* Makes room for a new row, for the caller to fill. */
double *recent_add(struct recent *recent, double period);
/* `age` is 0 for the newest. */
double *recent_row(const struct recent *recent, size_t age);
double recent_period(const struct recent *recent, size_t age);
void recent_clear_column(struct recent *recent, size_t column);
void recent_archive(struct recent *recent, struct archive *archive);

double recent_mean(const struct recent *recent, size_t column);
/* Whether the readings go below zero by more than noise, which rules out roots. */
bool recent_go_negative(const struct recent *recent);
/* Whether they scatter more when they are high. */
bool recent_want_roots(const struct recent *recent);

/* An outage is a reading that strays from the fleet's median as no sound unit does: far more than
 * it usually does, and by more than it or the fleet moves. So is any that is absurd. */
bool recent_has_outage(const struct recent *recent, size_t column, bool roots);
void recent_blank_outages(struct recent *recent, size_t column, bool roots);

/* One unit as a line through a few others: y = offset + slopes . x + noise. */
struct recent_line {
    double offset, slopes[LIMIT_PANEL];
    double variance, persistence; /* of the noise, and its correlation between periods */
};

/* Fits a column's newest `rows` from the best few of the `usable` others, which have no gaps, and
 * then fills the column's own gaps from the line. */
void recent_fit(struct recent *recent, size_t column, size_t rows, const bool *usable, bool roots,
                struct recent_line *line);

#endif
