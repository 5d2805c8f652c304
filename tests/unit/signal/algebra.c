#include "weather.h"

#include "math/matrix.h"
#include "signal/conditional.h"
#include "signal/moments.h"

#include <math.h>

enum { SIDE = 7 };

static void draw_covariance(double *covariance, struct random *random)
{
    double root[SIDE * SIDE] = {0};
    for (size_t i = 0; i < SIDE; i++)
        for (size_t j = 0; j <= i; j++)
            root[i * SIDE + j] = i == j ? 1 + random_uniform(random) : random_normal(random);
    matrix_from_root(covariance, root, SIDE);
}

/* The textbook's way: a regression on the other known elements. */
static void regress(const double *covariance, const double *x, const bool *known, size_t unit,
                    double *residual, double *variance)
{
    size_t index[SIDE], n = 0;
    double block[SIDE * SIDE] = {0}, slopes[SIDE] = {0};
    for (size_t i = 0; i < SIDE; i++)
        if (known[i] && i != unit)
            index[n++] = i;
    for (size_t a = 0; a < n; a++) {
        slopes[a] = covariance[unit * SIDE + index[a]];
        for (size_t b = 0; b < n; b++)
            block[a * n + b] = covariance[index[a] * SIDE + index[b]];
    }
    matrix_root(block, block, n);
    matrix_solve(block, slopes, n);
    *residual = x[unit];
    *variance = covariance[unit * SIDE + unit];
    for (size_t a = 0; a < n; a++) {
        *residual -= slopes[a] * x[index[a]];
        *variance -= slopes[a] * covariance[unit * SIDE + index[a]];
    }
}

START_TEST(conditioning_equals_a_regression_after_any_toggles)
{
    struct random random = {(uint64_t)_i};
    double covariance[SIDE * SIDE], precision[SIDE * SIDE], x[SIDE];
    draw_covariance(covariance, &random);
    memcpy(precision, covariance, sizeof precision);
    matrix_sweep_invert(precision, SIDE);
    for (size_t i = 0; i < SIDE; i++)
        x[i] = random_normal(&random);
    struct conditioning given;
    conditioning_start(&given, precision, x, SIDE);
    for (size_t round = 0; round < 20; round++) {
        conditioning_toggle(&given, random_below(&random, SIDE));
        for (size_t i = 0; i < SIDE; i++) {
            double residual, variance;
            regress(covariance, x, given.known, i, &residual, &variance);
            ck_assert_double_eq_tol(conditioning_residual(&given, i), residual, 1e-8);
            ck_assert_double_eq_tol(conditioning_variance(&given, i), variance, 1e-8);
        }
    }
}

START_TEST(a_defined_element_has_the_moments_of_its_line)
{
    struct random random = {(uint64_t)_i};
    struct running_moments learned = {0}, defined = {0};
    const double slopes[] = {2, -0.5, 0};
    moments_grow(&learned, 3);
    moments_grow(&defined, 2);
    for (size_t row = 0; row < 50; row++) {
        double x[3] = {random_normal(&random), 5 + random_normal(&random)};
        double weight = random_uniform(&random);
        x[2] = 3 + slopes[0] * x[0] + slopes[1] * x[1];
        moments_add(&learned, x, weight, 0.98);
        moments_add(&defined, x, weight, 0.98);
    }
    moments_grow(&defined, 3);
    moments_define(&defined, 2, 3, slopes, 0);
    ck_assert_double_eq_tol(defined.mean[2], learned.mean[2], 1e-10);
    for (size_t cell = 0; cell < 9; cell++)
        ck_assert_double_eq_tol(defined.covariance[cell], learned.covariance[cell], 1e-10);
    moments_free(&learned);
    moments_free(&defined);
}

void unit_add(Suite *suite)
{
    TCase *tcase = tcase_create("algebra");
    tcase_add_loop_test(tcase, conditioning_equals_a_regression_after_any_toggles, 1, 6);
    tcase_add_loop_test(tcase, a_defined_element_has_the_moments_of_its_line, 1, 4);
    suite_add_tcase(suite, tcase);
    add_charts(suite);
    add_faults(suite);
    add_kinds(suite);
    add_learning(suite);
    add_periods(suite);
}
