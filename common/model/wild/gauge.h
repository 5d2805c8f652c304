/* How far a row lies from the rows of a sample. */
#ifndef MODEL_WILD_GAUGE_H
#define MODEL_WILD_GAUGE_H

#include "model/sample/resolution.h"
#include "model/spec.h"

/* A reach has two numbers per column, and two for a regression's residual: how far below and above
 * the mean real readings have been known to lie. */
static inline size_t reach_size(size_t width)
{
    return 2 * (width + 1);
}

struct gauge {
    const struct model_spec *spec;
    const struct sample *sample;
    const double *reach;
    double scale[MATRIX_SIDE]; /* one over each column's sd, then over the residual's */
    bool varies[MATRIX_SIDE];  /* by more than a flicker between two neighbouring values */
    struct regression fit;
};

/* It borrows all but the resolution. `clean` says that this is of the sample's rows alone. */
void gauge_init(struct gauge *gauge, const struct model_spec *spec, const struct sample *sample,
                const struct resolution *resolution, bool clean, const double *reach);

struct stray {
    double away;   /* wild if over 1 */
    size_t column; /* the one to blame */
    bool code;     /* that column has an error code */
};

static inline bool stray_wild(struct stray stray)
{
    return stray.code || stray.away > 1;
}

struct stray gauge_measure(const struct gauge *gauge, const double *row);
/* Extends a reach to a row that is real. Returns whether it grew. */
bool gauge_stretch(const struct gauge *gauge, const double *row, double *reach);
/* The size of the column's ordinary readings. */
double gauge_magnitude(const struct gauge *gauge, size_t column);
/* Whether the column rests at zero. */
bool gauge_idle(const struct gauge *gauge, size_t column);

/* A sieve is a gauge cut down to the quick test of rows that are well inside every limit. */
static inline size_t sieve_size(size_t width)
{
    return 3 * width;
}

void sieve_fill(double *sieve, const struct gauge *gauge);
/* How many rows pass before the first that needs gauge_measure(). */
size_t sieve_pass(const double *sieve, size_t width, const double *rows, size_t count);

#endif
