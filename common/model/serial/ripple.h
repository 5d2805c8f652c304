/* When a source's readings ran above or below its own fit. Sources whose ripples rise and fall
 * together have noise in common, such as the weather, which no amount of pooling averages out. */
#ifndef MODEL_SERIAL_RIPPLE_H
#define MODEL_SERIAL_RIPPLE_H

#include "model/serial/series.h"

enum { RIPPLE_BINS = 32 };

/* Bins are counted from the Unix epoch, and last a power of two seconds, so that any two nest. */
struct ripple {
    double seconds; /* per bin; 0 if there is no ripple */
    double newest;  /* the number of the first letter's bin; the others go back in time */
    char letters[RIPPLE_BINS + 1]; /* each bin's sum, to a scale of its own */
};

/* `scores` has a centred sum for each batch, `stride` apart. */
struct ripple ripple_of(const struct series *series, const double *scores, size_t stride);
/* The correlation of two sources' errors. Sets its variance if they have nothing in common, which
 * is 0 if the ripples do not overlap. */
double ripple_correlation(const struct ripple *a, const struct ripple *b, double *variance);

#endif
