#include "model/serial/ripple.h"

#include "math/special.h"
#include "math/vector.h"

#include <math.h>

/* Letters run from '#' to '[', none of which JSON escapes. */
enum { ZERO = '?', REACH = 28 };

struct ripple ripple_of(const struct series *series, const double *scores, size_t stride)
{
    const double *ends = series->ends;
    double spans[SERIES_BATCHES], sums[RIPPLE_BINS] = {0}, largest = 0;
    size_t timed = 0;
    for (size_t i = 1; i < series->count; i++)
        if (ends[i - 1] > 0 && ends[i] > ends[i - 1])
            spans[timed++] = ends[i] - ends[i - 1];
    if (!timed)
        return (struct ripple){0};
    /* By the median, so that an outage or a wrong clock does not squeeze the rest into one bin. */
    double seconds = special_median(spans, timed) * fmax((double)timed / RIPPLE_BINS, 1);
    struct ripple ripple = {.seconds = exp2(ceil(log2(seconds)))};
    double pace = 1 / ripple.seconds;
    ripple.newest = floor(ends[series->count - 1] * pace);
    for (size_t i = 1; i < series->count; i++) {
        double young = ripple.newest + 1 - ends[i] * pace,
               old = ripple.newest + 1 - ends[i - 1] * pace;
        for (int bin = (int)lesser(greater(young, 0), RIPPLE_BINS);
             old > young && bin < RIPPLE_BINS && bin < old; bin++)
            sums[bin] +=
                scores[i * stride] / (old - young) * (lesser(old, bin + 1) - greater(young, bin));
    }
    for (size_t bin = 0; bin < RIPPLE_BINS; bin++)
        largest = greater(fabs(sums[bin]), largest);
    for (size_t bin = 0; largest > 0 && bin < RIPPLE_BINS; bin++)
        ripple.letters[bin] = (char)(ZERO + lround(REACH * sums[bin] / largest));
    return ripple;
}

/* Adds a ripple into another's bins. Returns its squares, with those that fall outside them. */
VECTOR_INLINE double rebin(const struct ripple *ripple, const struct ripple *onto, double *sums)
{
    double squares = 0, ratio = ripple->seconds / onto->seconds;
    bool same = ratio == 1 && ripple->newest == onto->newest;
    for (size_t i = 0; same && i < RIPPLE_BINS; i++)
        sums[i] = ripple->letters[i] ? ripple->letters[i] - ZERO : 0;
    for (size_t i = 0; !same && ripple->letters[i]; i++) {
        double bin = onto->newest - floor((ripple->newest - (double)i) * ratio),
               value = ripple->letters[i] - ZERO;
        if (bin >= 0 && bin < RIPPLE_BINS)
            sums[(size_t)bin] += value;
        else
            squares += value * value;
    }
    return squares + vector_dot(sums, sums, RIPPLE_BINS);
}

VECTORISED double ripple_correlation(const struct ripple *a, const struct ripple *b,
                                     double *variance)
{
    *variance = 0;
    if (a->seconds == 0 || b->seconds == 0)
        return 0;
    const struct ripple *coarser = a->seconds > b->seconds ? a : b;
    double x[RIPPLE_BINS] = {0}, y[RIPPLE_BINS] = {0};
    double squares = rebin(a, coarser, x) * rebin(b, coarser, y);
    int bins = 0;
    for (size_t i = 0; i < RIPPLE_BINS; i++)
        bins += x[i] * y[i] != 0;
    if (bins == 0)
        return 0;
    *variance = 1.0 / bins;
    return vector_dot(x, y, RIPPLE_BINS) / sqrt(squares);
}
