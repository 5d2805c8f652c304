/* Special functions and distributions. Degrees of freedom may be infinite. */
#ifndef MATH_SPECIAL_H
#define MATH_SPECIAL_H

#include <stdbool.h>
#include <stddef.h>

#define LOG_TWO_PI 1.8378770664093453
/* The ends of a 95% interval. */
#define TAIL_LOW 0.025
#define TAIL_HIGH 0.975

/* For hot loops, since fmin() and fmax() are calls. Given a NaN, these return `b`. */
static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

double special_log_gamma(double x);
double special_digamma(double x);
/* Turns logarithms of weights into probabilities, and returns the logarithm of their sum. */
double special_normalise(double *weights, size_t count);
/* The lower median of at least one value. Reorders them. */
double special_median(double *values, size_t count);

double student_quantile(double p, double dof);
double student_below(double x, double dof);
double gamma_quantile(double p, double shape, double rate);
double beta_quantile(double p, double a, double b);
double fisher_quantile(double p, double dof_above, double dof_below);
double fisher_tail(double x, double dof_above, double dof_below, bool upper);
double fisher_log_density(double x, double dof_above, double dof_below);
/* The negative binomial, by its mean and a variance above the mean. */
double count_quantile(double p, double mean, double variance);
/* The probability of this count or one further out on the given side. */
double count_tail(double count, double mean, double variance, bool upper);
double count_log_density(double count, double mean, double variance);

#endif
