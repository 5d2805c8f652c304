#include "math/special.h"

#include <math.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

/* Past this the distributions are normal to six digits, and Rmath may print warnings. */
static const double LARGE = 1e11;

double special_log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

double special_digamma(double x)
{
    /* Rmath takes 300 ns. Counts are mostly large, where four terms are exact. */
    if (x < 40)
        return digamma(x);
    double square = 1 / (x * x);
    return log(x) - 0.5 / x - square * (1.0 / 12 - square * (1.0 / 120 - square / 252));
}

double special_normalise(double *weights, size_t count)
{
    double top = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++)
        if (weights[i] > top)
            top = weights[i];
    for (size_t i = 0; i < count; i++) {
        weights[i] = weights[i] - top > -36 ? exp(weights[i] - top) : 0;
        sum += weights[i];
    }
    if (sum == 0)
        return -INFINITY;
    for (size_t i = 0; i < count; i++)
        weights[i] /= sum;
    return top + log(sum);
}

/* Hoare's selection, which sorts only the side that holds the middle. */
double special_median(double *values, size_t count)
{
    ptrdiff_t middle = (ptrdiff_t)(count - 1) / 2, first = 0, last = (ptrdiff_t)count - 1;
    while (first < last) {
        double pivot = values[middle];
        ptrdiff_t up = first, down = last;
        while (up <= down) {
            while (values[up] < pivot)
                up++;
            while (pivot < values[down])
                down--;
            if (up <= down) {
                double held = values[up];
                values[up++] = values[down];
                values[down--] = held;
            }
        }
        first = down < middle ? up : first;
        last = middle < up ? down : last;
    }
    return values[middle];
}

double student_quantile(double p, double dof)
{
    return qt(p, dof, 1, 0);
}

double student_below(double x, double dof)
{
    return pt(x, dof, 1, 0);
}

double gamma_quantile(double p, double shape, double rate)
{
    if (shape > LARGE)
        return (shape + sqrt(shape) * qnorm(p, 0, 1, 1, 0)) / rate;
    return qgamma(p, shape, 1, 1, 0) / rate;
}

double beta_quantile(double p, double a, double b)
{
    if (a > b)
        return 1 - beta_quantile(1 - p, b, a);
    if (a > 1e6)
        return (a + sqrt(a * b / (a + b)) * qnorm(p, 0, 1, 1, 0)) / (a + b);
    if (b > 1e9)
        return gamma_quantile(p, a, a + b);
    return qbeta(p, fmax(a, 0.05), fmax(b, 0.05), 1, 0);
}

double fisher_quantile(double p, double dof_above, double dof_below)
{
    return qf(p, dof_above, dof_below, 1, 0);
}

double fisher_tail(double x, double dof_above, double dof_below, bool upper)
{
    return pf(x, dof_above, dof_below, !upper, 0);
}

double fisher_log_density(double x, double dof_above, double dof_below)
{
    return df(x, dof_above, dof_below, 1);
}

static double count_size(double mean, double variance)
{
    return fmin(mean * mean / fmax(variance - mean, 1e-9 * mean), LARGE);
}

double count_quantile(double p, double mean, double variance)
{
    if (variance > LARGE)
        return round(gamma_quantile(p, mean * mean / variance, mean / variance));
    return qnbinom_mu(p, count_size(mean, variance), mean, 1, 0);
}

double count_tail(double count, double mean, double variance, bool upper)
{
    if (fmax(variance, count) > LARGE)
        return pgamma(count, mean * mean / variance, variance / mean, !upper, 0);
    return pnbinom_mu(count - upper, count_size(mean, variance), mean, !upper, 0);
}

double count_log_density(double count, double mean, double variance)
{
    return dnbinom_mu(round(count), count_size(mean, variance), mean, 1);
}
