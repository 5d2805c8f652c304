/* The Dirichlet family, for probabilities: h is the d concentrations. Against the measure
 * 1 / product(p) its log density is sum(h log p). The beta family is its case of two
 * concentrations, {successes, failures}, with only the first probability reported. */
#include "family/family.h"

#include "math/special.h"
#include "math/vector.h"

#include <math.h>

static size_t freedom(size_t d)
{
    return d - 1;
}

static bool read_prior(double *h, size_t d, const struct prior_spec *prior, const char *parameter,
                       struct error *error)
{
    const struct numbers *given = &prior->concentration;
    if (prior_key_count(prior) != 1 || !(prior_positive(given, 1) || prior_positive(given, d)))
        return error_set(error, "the prior of `%s` is {concentration}: one positive number or %zu",
                         parameter, d);
    for (size_t i = 0; i < d; i++)
        h[i] = given->items[i % given->count];
    return true;
}

static void reorder(double *out, const double *h, const size_t *from, size_t d)
{
    for (size_t i = 0; i < d; i++)
        out[i] = h[from[i]];
}

static bool moments(const double *h, size_t d, bool posterior, double *mean, double *variance)
{
    (void)posterior;
    double seen = vector_sum(h, d);
    if (!(seen > 1e-12))
        return false;
    /* An outcome not yet seen is not impossible. */
    for (size_t i = 0; i < d; i++)
        mean[i] = h[i] > 1e-10 * seen ? h[i] : 0.5 * fmin(seen, 1);
    double total = vector_sum(mean, d);
    for (size_t i = 0; i < d; i++) {
        double part =
            fmax(fmin(mean[i], total - mean[i]), d > 1 ? fmin(0.5, total / 2) : 0) / total;
        variance[i] = part * (1 - part) / (total + 1);
        mean[i] /= total;
    }
    return true;
}

static struct interval interval(size_t element, size_t d, double mean, double variance,
                                struct small_sample correction)
{
    (void)element, (void)d;
    if (variance <= 0)
        return (struct interval){mean, mean};
    double total = fmax(mean * (1 - mean) / variance - 1, 0.1);
    double a = total * mean + correction.pad, b = total * (1 - mean) + correction.pad;
    return (struct interval){beta_quantile(TAIL_LOW, a, b), beta_quantile(TAIL_HIGH, a, b)};
}

static double peak(const double *h, size_t d)
{
    double total = vector_sum(h, d), sum = 0;
    for (size_t i = 0; i < d; i++)
        sum += h[i] > 1e-9 ? h[i] * log(h[i] / total) : 0;
    return sum;
}

static double amount(const double *h, const double *unit, size_t d)
{
    return vector_sum(h, d) / vector_sum(unit, d);
}

const struct family family_dirichlet = {
    .name = "dirichlet",
    .discrete = true,
    .simplex = true,
    .size = family_each,
    .elements = family_each,
    .freedom = freedom,
    .prior = read_prior,
    .add = vector_add,
    .reorder = reorder,
    .moments = moments,
    .interval = interval,
    .distance = family_euclidean,
    .peak = peak,
    .amount = amount,
    .narrowing = family_narrowing,
    .widen = family_discount,
    .pack = family_pack_counts,
    .unpack = family_unpack_counts,
};

static bool beta_moments(const double *h, size_t d, bool posterior, double *mean, double *variance)
{
    (void)d;
    double means[2], variances[2];
    if (!moments(h, 2, posterior, means, variances))
        return false;
    *mean = means[0];
    *variance = variances[0];
    return true;
}

static double beta_distance(const double *a, const double *b, size_t d)
{
    (void)d;
    return fabs(*a - *b);
}

static bool beta_unpack(double *h, const double *packed, size_t count, size_t d)
{
    return d == 2 && family_unpack_counts(h, packed, count, d);
}

const struct family family_beta = {
    .name = "beta",
    .discrete = true,
    .size = family_each,
    .elements = family_one,
    .freedom = freedom,
    .prior = read_prior,
    .add = vector_add,
    .reorder = reorder,
    .moments = beta_moments,
    .interval = interval,
    .distance = beta_distance,
    .peak = peak,
    .amount = amount,
    .narrowing = family_narrowing,
    .widen = family_discount,
    .pack = family_pack_counts,
    .unpack = beta_unpack,
};
