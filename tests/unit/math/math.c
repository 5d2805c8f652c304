#include "../unit.h"

#include "base/random.h"
#include "math/matrix.h"
#include "math/special.h"
#include "math/vector.h"

#include <math.h>

/* Columns in very different units, with the given rank. */
static void random_matrix(struct random *random, double *matrix, double *units, size_t n,
                          size_t rank)
{
    vector_clear(matrix, n * n);
    for (size_t i = 0; i < n; i++)
        units[i] = exp(8 * random_normal(random));
    for (size_t k = 0; k < (rank < n ? rank : 3 * n); k++) {
        double row[MATRIX_SIDE];
        for (size_t i = 0; i < n; i++)
            row[i] = units[i] * (random_normal(random) + (i == k) * 8);
        for (size_t i = 0; i < n; i++)
            vector_add(matrix + i * n, row, row[i], n);
    }
}

START_TEST(a_root_gives_back_its_matrix_and_rank)
{
    struct random random = {(uint64_t)_i};
    size_t n = (size_t)_i, rank = 1 + random_below(&random, n);
    double matrix[MATRIX_CELLS], root[MATRIX_CELLS], back[MATRIX_CELLS], units[MATRIX_SIDE];
    random_matrix(&random, matrix, units, n, rank);
    ck_assert_uint_eq(matrix_root(root, matrix, n), rank);
    matrix_from_root(back, root, n);
    for (size_t i = 0; i < n * n; i++)
        ck_assert_double_eq_tol(back[i], matrix[i], 1e-9 * units[i / n] * units[i % n]);
}
END_TEST

START_TEST(solving_and_inverting_agree)
{
    struct random random = {(uint64_t)_i};
    size_t n = (size_t)_i;
    double matrix[MATRIX_CELLS], root[MATRIX_CELLS], inverse[MATRIX_CELLS];
    double units[MATRIX_SIDE], x[MATRIX_SIDE], solved[MATRIX_SIDE];
    random_matrix(&random, matrix, units, n, n);
    matrix_root(root, matrix, n);
    matrix_invert(inverse, root, n);
    for (size_t i = 0; i < n; i++)
        solved[i] = x[i] = units[i] * random_normal(&random);
    matrix_solve(root, solved, n);
    for (size_t i = 0; i < n; i++) {
        ck_assert_double_eq_tol(vector_dot(matrix + i * n, solved, n), x[i], 1e-10 * units[i]);
        ck_assert_double_eq_tol(vector_dot(inverse + i * n, x, n), solved[i], 1e-10 / units[i]);
    }
    double forward = matrix_log_determinant(root, n);
    matrix_root(root, inverse, n);
    ck_assert_double_eq_tol(matrix_log_determinant(root, n), -forward, 1e-8);
}
END_TEST

START_TEST(a_floor_makes_any_scatter_definite)
{
    struct random random = {(uint64_t)_i};
    size_t n = (size_t)_i;
    double matrix[MATRIX_CELLS], units[MATRIX_SIDE], floor[MATRIX_SIDE];
    random_matrix(&random, matrix, units, n, n / 2);
    for (size_t i = 0; i < n; i++)
        floor[i] = 1e-30 * units[i] * units[i];
    matrix_floor(matrix, floor, 10, n);
    ck_assert_uint_eq(matrix_root(matrix, matrix, n), n);
}
END_TEST

START_TEST(the_fast_functions_match_their_definitions)
{
    for (int i = 0; i < 5000; i++) {
        double x = -0.0397 * i, y = exp(0.003 * i - 3), step = 1e-4 * y;
        ck_assert_double_eq_tol(vector_exp(x) / exp(x), 1, 1e-13);
        ck_assert_double_eq_tol(special_digamma(y),
                                (lgamma(y + step) - lgamma(y - step)) / (2 * step), 1e-6);
    }
    ck_assert_double_eq(vector_exp(-1e300), 0);
}
END_TEST

START_TEST(a_median_has_half_the_values_on_each_side)
{
    struct random random = {(uint64_t)_i};
    size_t count = (size_t)_i, below = 0, above = 0, kinds = 1 + random_below(&random, 2 * count);
    double values[100], shuffled[100];
    for (size_t i = 0; i < count; i++)
        shuffled[i] = values[i] = (double)random_below(&random, kinds);
    double median = special_median(shuffled, count);
    for (size_t i = 0; i < count; i++) {
        below += values[i] < median;
        above += values[i] > median;
    }
    ck_assert_uint_le(below, (count - 1) / 2);
    ck_assert_uint_le(above, count / 2);
}
END_TEST

START_TEST(quantiles_stay_ordered_at_any_size)
{
    for (int power = -1; power <= 18; power++) {
        double size = pow(10, power);
        ck_assert_double_lt(gamma_quantile(TAIL_LOW, size, size), 1);
        ck_assert_double_gt(gamma_quantile(TAIL_HIGH, size, size), 1);
        ck_assert_double_lt(beta_quantile(TAIL_LOW, size, 3 * size), 0.25);
        ck_assert_double_gt(beta_quantile(TAIL_HIGH, size, 3 * size), 0.25);
        ck_assert_double_le(count_quantile(TAIL_LOW, size, 2 * size), size);
        ck_assert_double_ge(count_quantile(TAIL_HIGH, size, 2 * size), size);
    }
}
END_TEST

void unit_add(Suite *suite)
{
    TCase *tests = tcase_create("math");
    tcase_add_loop_test(tests, a_root_gives_back_its_matrix_and_rank, 1, MATRIX_SIDE + 1);
    tcase_add_loop_test(tests, solving_and_inverting_agree, 1, MATRIX_SIDE + 1);
    tcase_add_loop_test(tests, a_floor_makes_any_scatter_definite, 1, MATRIX_SIDE + 1);
    tcase_add_test(tests, the_fast_functions_match_their_definitions);
    tcase_add_loop_test(tests, a_median_has_half_the_values_on_each_side, 1, 40);
    tcase_add_test(tests, quantiles_stay_ordered_at_any_size);
    tcase_set_timeout(tests, 120);
    suite_add_tcase(suite, tests);
}
