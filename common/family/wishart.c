#include "family/wishart.h"

#include "math/special.h"
#include "math/vector.h"

#include <math.h>

static size_t size(size_t d)
{
    return 1 + d * d;
}

static size_t elements(size_t d)
{
    return d * d;
}

static size_t freedom(size_t d)
{
    return d * (d + 1) / 2;
}

static void add(double *total, const double *h, double weight, size_t d)
{
    vector_add(total, h, weight, size(d));
}

static bool read_prior(double *h, size_t d, const struct prior_spec *prior, const char *parameter,
                       struct error *error)
{
    if (d == 1 && prior_key_count(prior) == 2 && prior_positive(&prior->shape, 1) &&
        prior_positive(&prior->rate, 1)) {
        WISHART_DOF(h) = 2 * prior->shape.items[0];
        WISHART_SCATTER(h)[0] = 2 * prior->rate.items[0];
        return true;
    }
    if (prior_key_count(prior) != 2 || !prior->scale.count || !prior_positive(&prior->dof, 1) ||
        prior->dof.items[0] <= (double)d - 1)
        return error_set(error, "the prior of `%s` is {scale, dof}, with dof above %zu", parameter,
                         d - 1);
    WISHART_DOF(h) = prior->dof.items[0];
    return prior_matrix(WISHART_SCATTER(h), &prior->scale, d, "scale", error);
}

static void reorder(double *out, const double *h, const size_t *from, size_t d)
{
    WISHART_DOF(out) = WISHART_DOF(h);
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j < d; j++)
            WISHART_SCATTER(out)[i * d + j] = WISHART_SCATTER(h)[from[i] * d + from[j]];
}

static bool moments(const double *h, size_t d, bool posterior, double *mean, double *variance)
{
    double dof = WISHART_DOF(h) - (posterior ? (double)d + 1 : 0);
    if (!(dof > 1e-14) || !(WISHART_SCATTER(h)[0] > 0))
        return false;
    for (size_t i = 0; i < d * d; i++)
        mean[i] = WISHART_SCATTER(h)[i] / dof;
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j < d; j++)
            variance[i * d + j] =
                (mean[i * d + j] * mean[i * d + j] + mean[i * d + i] * mean[j * d + j]) / dof;
    return true;
}

static struct interval interval(size_t element, size_t d, double mean, double variance,
                                struct small_sample correction)
{
    if (element % (d + 1)) {
        correction.dof = INFINITY;
        return family_normal.interval(element, d, mean, variance, correction);
    }
    double shape = fmax(mean * mean / variance, 0.25);
    return (struct interval){mean / gamma_quantile(TAIL_HIGH, shape, shape),
                             mean / gamma_quantile(TAIL_LOW, shape, shape)};
}

static double log_determinant(const double *matrix, size_t d)
{
    double root[MATRIX_CELLS];
    return matrix_root(root, matrix, d) == d ? matrix_log_determinant(root, d) : NAN;
}

/* The Jensen-Bregman LogDet divergence: log|(A + B) / 2| - log|A B| / 2. */
static double distance(const double *a, const double *b, size_t d)
{
    double middle[MATRIX_CELLS];
    for (size_t i = 0; i < d * d; i++)
        middle[i] = 0.5 * (a[i] + b[i]);
    return log_determinant(middle, d) - 0.5 * (log_determinant(a, d) + log_determinant(b, d));
}

double wishart_precision(const double *h, size_t d, double *precision)
{
    double root[MATRIX_CELLS], dof = WISHART_DOF(h);
    matrix_root(root, WISHART_SCATTER(h), d);
    matrix_invert(precision, root, d);
    vector_scale(precision, dof, d * d);
    double sum = (double)d * M_LN2 - matrix_log_determinant(root, d);
    for (size_t i = 0; i < d; i++)
        sum += special_digamma(0.5 * fmax(dof - (double)i, 1e-3));
    return sum;
}

static double peak(const double *h, size_t d)
{
    double dof = WISHART_DOF(h);
    if (dof < 1e-9)
        return 0;
    return -0.5 * dof * (log_determinant(WISHART_SCATTER(h), d) + (double)d * (1 - log(dof)));
}

static double amount(const double *h, const double *unit, size_t d)
{
    (void)d;
    return WISHART_DOF(h) / WISHART_DOF(unit);
}

/* The degrees of freedom, then the scatter's root, which no rounding can make indefinite. */
static size_t pack(double *packed, const double *h, size_t d)
{
    double root[MATRIX_CELLS];
    packed[0] = WISHART_DOF(h);
    matrix_root(root, WISHART_SCATTER(h), d);
    return 1 + matrix_pack(packed + 1, root, d);
}

static bool unpack(double *h, const double *packed, size_t count, size_t d)
{
    double root[MATRIX_CELLS];
    if (count != 1 + freedom(d) || packed[0] < 0)
        return false;
    WISHART_DOF(h) = packed[0];
    matrix_unpack(root, packed + 1, d);
    matrix_from_root(WISHART_SCATTER(h), root, d);
    return matrix_root(root, WISHART_SCATTER(h), d) == (packed[0] > 0 ? d : 0);
}

const struct family family_wishart = {
    .name = "inverse-wishart",
    .noise = true,
    .size = size,
    .elements = elements,
    .freedom = freedom,
    .prior = read_prior,
    .add = add,
    .reorder = reorder,
    .moments = moments,
    .interval = interval,
    .distance = distance,
    .peak = peak,
    .amount = amount,
    .narrowing = family_narrowing,
    .widen = family_discount,
    .pack = pack,
    .unpack = unpack,
};
