/* A random-effects model: each unit's line is the centre plus a normal deviation, whose covariance,
 * the spread, is found by expectation-maximisation of the restricted likelihood. */
#include "combine/newcomer/lines.h"

#include "base/work.h"
#include "family/normal.h"
#include "math/special.h"
#include "math/vector.h"

#include <math.h>

enum { MOST_ROUNDS = 32 };
static const double SETTLED = 1e-3; /* relative change of the spread in a round */

static void multiply(double *out, const double *matrix, const double *x, size_t d)
{
    for (size_t i = 0; i < d; i++)
        out[i] = vector_dot(matrix + i * d, x, d);
}

/* total += weight * outer inner outer, of symmetric matrices */
static void add_sandwich(double *total, const double *outer, const double *inner, double weight,
                         size_t d)
{
    double half[MATRIX_SIDE], whole[MATRIX_SIDE];
    for (size_t i = 0; i < d; i++) {
        multiply(half, inner, outer + i * d, d);
        multiply(whole, outer, half, d);
        vector_add(total + i * d, whole, weight, d);
    }
}

/* What a line says of the centre, from which it differs by the spread. Returns as
 * normal_loosen(). */
static double blur(double *h, const double *line, const double *spread, size_t d)
{
    double root[MATRIX_CELLS], directions[MATRIX_CELLS], identity[MATRIX_CELLS];
    matrix_root(root, spread, d);
    for (size_t i = 0; i < d; i++) {
        for (size_t j = 0; j < d; j++) {
            directions[i * d + j] = j < i ? 0 : root[j * d + i];
            identity[i * d + j] = i == j;
        }
    }
    vector_copy(h, line, family_normal.size(d));
    return normal_loosen(h, d, directions, d, identity);
}

/* The gradient of a normal factor's log density. */
static void pull_at(double *pull, const double *h, const double *place, size_t d)
{
    double step[MATRIX_SIDE];
    vector_copy(step, NORMAL_CENTRE(h), d);
    vector_add(step, place, -1, d);
    multiply(pull, NORMAL_PRECISION(h, d), step, d);
    vector_add(pull, NORMAL_SHIFT(h, d), 1, d);
}

/* `seen` is the doubt, but zero in the directions that no unit has seen. */
static void fit_centre(const struct unit_lines *lines, size_t make,
                       struct line_population *population, double *seen)
{
    size_t d = lines->dimension;
    double total[FAMILY_SIZE], h[FAMILY_SIZE];
    vector_clear(total, family_normal.size(d));
    population->count = 0;
    for (size_t i = 0; i < lines->count; i++) {
        if (lines->items[i].make != make)
            continue;
        work_pause(lines->subject);
        blur(h, lines->items[i].h, population->spread, d);
        family_normal.add(total, h, 1, d);
        population->count++;
    }
    normal_solve(total, d, population->centre, population->doubt);
    matrix_root(h, NORMAL_PRECISION(total, d), d);
    matrix_invert(seen, h, d);
}

/* With spread T, doubt U, and each blurred line's precision W and pull g, the expected sum of
 * squared deviations is count T + T sum(g g' - W + W U W) T. */
static void expect_deviations(const struct unit_lines *lines, size_t make,
                              const struct line_population *population, const double *seen,
                              double *squares)
{
    size_t d = lines->dimension;
    double sum[MATRIX_CELLS], h[FAMILY_SIZE], pull[MATRIX_SIDE];
    vector_clear(sum, d * d);
    for (size_t i = 0; i < lines->count; i++) {
        if (lines->items[i].make != make)
            continue;
        work_pause(lines->subject);
        blur(h, lines->items[i].h, population->spread, d);
        pull_at(pull, h, population->centre, d);
        for (size_t k = 0; k < d; k++)
            vector_add(sum + k * d, pull, pull[k], d);
        vector_add(sum, NORMAL_PRECISION(h, d), -1, d * d);
        add_sandwich(sum, NORMAL_PRECISION(h, d), seen, 1, d);
    }
    vector_clear(squares, d * d);
    vector_add(squares, population->spread, (double)population->count, d * d);
    add_sandwich(squares, population->spread, sum, 1, d);
}

/* One unit cannot show how units differ, and a few cannot in every direction. So the sample gains
 * one imagined unit, whose predictions are off by as much as the noise. */
void lines_fit(const struct unit_lines *lines, size_t make, struct line_population *population)
{
    size_t d = lines->dimension;
    double imagined[MATRIX_CELLS], seen[MATRIX_CELLS], next[MATRIX_CELLS];
    size_t rank = matrix_root(next, lines->row, d);
    matrix_invert(imagined, next, d);
    vector_scale(imagined, 1 / fmax((double)rank, 1), d * d);
    vector_copy(population->spread, imagined, d * d);
    fit_centre(lines, make, population, seen);
    for (size_t round = 0; round < MOST_ROUNDS; round++) {
        expect_deviations(lines, make, population, seen, next);
        vector_add(next, imagined, 1, d * d);
        vector_scale(next, 1 / ((double)population->count + 1), d * d);
        double before = vector_dot(population->spread, lines->row, d * d);
        vector_copy(population->spread, next, d * d);
        fit_centre(lines, make, population, seen);
        if (fabs(vector_dot(next, lines->row, d * d) - before) <= SETTLED * before)
            return;
    }
}

void line_update(struct line_update *update, const double *h, const double *mean,
                 const double *covariance, size_t d)
{
    double blurred[FAMILY_SIZE], pull[MATRIX_SIDE], root[MATRIX_CELLS];
    double log_determinant = blur(blurred, h, covariance, d);
    pull_at(pull, blurred, mean, d);
    multiply(update->move, covariance, pull, d);
    vector_copy(update->covariance, covariance, d * d);
    add_sandwich(update->covariance, covariance, NORMAL_PRECISION(blurred, d), -1, d);
    double rank = fmax((double)matrix_root(root, NORMAL_PRECISION(blurred, d), d), 1);
    double misfit = matrix_whiten(root, pull, d);
    update->log_likelihood = -0.5 * (misfit + log_determinant);
    update->tail = fisher_tail(misfit / rank, rank, INFINITY, true);
}
