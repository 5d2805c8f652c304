#include "integrals.h"

#include "../unit.h"

#include "base/memory.h"
#include "family/normal.h"
#include "family/wishart.h"
#include "math/special.h"
#include "math/vector.h"

#include <math.h>

enum { SHAPE, RATE };

static double normal_log_partition(const double *h, size_t d)
{
    double root[MATRIX_CELLS];
    if (matrix_root(root, NORMAL_PRECISION(h, d), d) < d)
        return INFINITY;
    return family_normal.peak(h, d) +
           0.5 * ((double)d * LOG_TWO_PI - matrix_log_determinant(root, d));
}

static double wishart_log_partition(const double *h, size_t d)
{
    double dof = WISHART_DOF(h), side = (double)d;
    if (dof <= side - 1)
        return INFINITY;
    double root[MATRIX_CELLS];
    if (matrix_root(root, WISHART_SCATTER(h), d) < d)
        return NAN;
    double sum = 0.5 * dof * (side * M_LN2 - matrix_log_determinant(root, d));
    for (size_t i = 0; i < d; i++)
        sum += special_log_gamma(0.5 * (dof - (double)i));
    return sum + 0.25 * side * (side - 1) * log(M_PI);
}

static double wishart_expect(const double *q, const double *h, size_t d)
{
    double precision[MATRIX_CELLS], log_precision = wishart_precision(q, d, precision);
    return 0.5 *
           (WISHART_DOF(h) * log_precision - vector_dot(WISHART_SCATTER(h), precision, d * d));
}

static double gamma_log_partition(const double *h, size_t d)
{
    (void)d;
    return special_log_gamma(h[SHAPE]) - h[SHAPE] * log(h[RATE]);
}

static double gamma_expect(const double *q, const double *h, size_t d)
{
    (void)d;
    return h[SHAPE] * (special_digamma(q[SHAPE]) - log(q[RATE])) - h[RATE] * q[SHAPE] / q[RATE];
}

static double dirichlet_log_partition(const double *h, size_t d)
{
    double sum = -special_log_gamma(vector_sum(h, d));
    for (size_t i = 0; i < d; i++)
        sum += special_log_gamma(h[i]);
    return sum;
}

static double dirichlet_expect(const double *q, const double *h, size_t d)
{
    double sum = -vector_sum(h, d) * special_digamma(vector_sum(q, d));
    for (size_t i = 0; i < d; i++)
        sum += h[i] != 0 ? h[i] * special_digamma(q[i]) : 0;
    return sum;
}

static const struct integrals INTEGRALS[] = {
    {&family_normal, normal_log_partition, normal_expect},
    {&family_wishart, wishart_log_partition, wishart_expect},
    {&family_gamma, gamma_log_partition, gamma_expect},
    {&family_dirichlet, dirichlet_log_partition, dirichlet_expect},
    {&family_beta, dirichlet_log_partition, dirichlet_expect},
};

const struct integrals *family_integrals(const struct family *family)
{
    for (size_t i = 0; i < COUNT_OF(INTEGRALS); i++)
        if (INTEGRALS[i].family == family)
            return &INTEGRALS[i];
    ck_abort_msg("list the integrals of %s", family->name);
    return NULL;
}

double family_divergence(const struct family *family, const double *q, const double *p, size_t d)
{
    const struct integrals *of = family_integrals(family);
    double normaliser = of->log_partition(p, d);
    return of->expect(q, q, d) - of->log_partition(q, d) - of->expect(q, p, d) +
           (isfinite(normaliser) ? normaliser : 0);
}
