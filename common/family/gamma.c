/* The gamma family, for rates: h is {shape, rate}. Against the measure 1 / x its log density is
 * shape log x - rate x. */
#include "family/family.h"

#include "math/special.h"
#include "math/vector.h"

#include <math.h>

enum { SHAPE, RATE, SIZE };

static size_t size(size_t d)
{
    (void)d;
    return SIZE;
}

static void add(double *total, const double *h, double weight, size_t d)
{
    vector_add(total, h, weight, size(d));
}

static bool read_prior(double *h, size_t d, const struct prior_spec *prior, const char *parameter,
                       struct error *error)
{
    (void)d;
    if (prior_key_count(prior) != 2 || !prior_positive(&prior->shape, 1) ||
        !prior_positive(&prior->rate, 1))
        return error_set(error, "the prior of `%s` is {shape, rate}, both positive", parameter);
    h[SHAPE] = prior->shape.items[0];
    h[RATE] = prior->rate.items[0];
    return true;
}

static void reorder(double *out, const double *h, const size_t *from, size_t d)
{
    (void)from;
    vector_copy(out, h, size(d));
}

static bool moments(const double *h, size_t d, bool posterior, double *mean, double *variance)
{
    (void)d, (void)posterior;
    if (!(h[RATE] > 0))
        return false;
    /* No event yet does not mean that there never will be one. */
    *mean = (h[SHAPE] > 1e-10 ? h[SHAPE] : 0.5) / h[RATE];
    *variance = fmax(h[SHAPE], 0.5) / (h[RATE] * h[RATE]);
    return true;
}

static struct interval interval(size_t element, size_t d, double mean, double variance,
                                struct small_sample correction)
{
    (void)element, (void)d;
    double rate = mean / variance, shape = fmax(mean * rate + correction.pad, 0.05);
    return (struct interval){gamma_quantile(TAIL_LOW, shape, rate),
                             gamma_quantile(TAIL_HIGH, shape, rate)};
}

static double peak(const double *h, size_t d)
{
    (void)d;
    return h[SHAPE] > 1e-9 ? h[SHAPE] * (log(h[SHAPE] / h[RATE]) - 1) : 0;
}

static double amount(const double *h, const double *unit, size_t d)
{
    (void)d;
    return h[RATE] / unit[RATE];
}

static size_t pack(double *packed, const double *h, size_t d)
{
    return family_pack_counts(packed, h, size(d));
}

static bool unpack(double *h, const double *packed, size_t count, size_t d)
{
    return d == 1 && family_unpack_counts(h, packed, count, SIZE) && (h[RATE] > 0 || h[SHAPE] == 0);
}

const struct family family_gamma = {
    .name = "gamma",
    .discrete = true,
    .size = size,
    .elements = family_one,
    .freedom = family_one,
    .prior = read_prior,
    .add = add,
    .reorder = reorder,
    .moments = moments,
    .interval = interval,
    .distance = family_euclidean,
    .peak = peak,
    .amount = amount,
    .narrowing = family_narrowing,
    .widen = family_discount,
    .pack = pack,
    .unpack = unpack,
};
