#include "model/linear/witnesses.h"

#include "base/random.h"
#include "family/normal.h"
#include "math/vector.h"
#include "model/linear/linear.h"

#include <math.h>

/* Draws one row from each stretch that weighs `least`, and every row that weighs more. */
static void draw(struct window *to, const struct window *from, double least, struct random *random)
{
    double passed = 0, next = random_uniform(random), row[MATRIX_SIDE];
    for (size_t i = 0; i < from->count; i++) {
        double weight = window_weights(from)[i];
        if (weight < least) {
            passed += weight / least;
            weight = 0;
            while (passed > next) {
                weight += least;
                next = floor(next) + 1 + random_uniform(random);
            }
        }
        if (weight > 0) {
            window_row(from, i, row);
            window_add(to, row, 1);
            window_weights(to)[to->count - 1] = weight;
        }
    }
}

static double total_weight(const struct window *window)
{
    return window->count ? vector_sum(window_weights(window), window->count) : 0;
}

void witnesses_add(struct window *witnesses, const struct window *rows, const double *anchor,
                   const double *coefficients)
{
    size_t p = rows->width - 1, first = witnesses->count;
    double total = total_weight(witnesses) + total_weight(rows), least = 2 * total / MOST_WITNESSES;
    /* Seeded by the rows, so that a restored model draws as the original would. */
    struct random random;
    double seed = total + window_column(rows, 0)[0];
    memcpy(&random.state, &seed, sizeof seed);
    draw(witnesses, rows, least, &random);
    for (size_t i = first; i < witnesses->count; i++) {
        double value = anchor ? coefficients[0] : 0;
        for (size_t k = 0; k < p; k++)
            value += anchor ? coefficients[k + 1] * (window_column(witnesses, k)[i] - anchor[k + 1])
                            : coefficients[k] * window_column(witnesses, k)[i];
        window_column(witnesses, p)[i] = value;
    }
    if (witnesses->count <= MOST_WITNESSES)
        return;
    struct window fewer = {.width = witnesses->width};
    draw(&fewer, witnesses, least, &random);
    window_free(witnesses);
    *witnesses = fewer;
}

/* The log likelihood is y x - log(1 + e^x). This is that less its expansion about `points`. */
static double remainders(double *values, double *curvature, const double *points,
                         const double *weights, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double x = values[i], step = x - points[i];
        double odds = exp(-fabs(x)), old_odds = exp(-fabs(points[i]));
        double now = (x > 0 ? 1 : odds) / (1 + odds);
        double then = (points[i] > 0 ? 1 : old_odds) / (1 + old_odds), bend = then * (1 - then);
        double rise = fmax(x, 0) - fmax(points[i], 0) + log((1 + odds) / (1 + old_odds));
        sum += weights[i] * (step * (then + 0.5 * bend * step) - rise);
        values[i] = weights[i] * (then + bend * step - now);
        curvature[i] = weights[i] * (now * (1 - now) - bend);
    }
    return sum;
}

double witnesses_correct(double *h, const struct window *witnesses, const double *anchor,
                         const double *coefficients)
{
    size_t d = witnesses->width - !anchor;
    double correction[FAMILY_SIZE], root[MATRIX_CELLS], sum[MATRIX_CELLS];
    if (!witnesses->count)
        return 0;
    linear_expand(correction, witnesses, anchor, coefficients, remainders);
    /* By the luck of the draw it could take away more curvature than there is. */
    vector_copy(sum, NORMAL_PRECISION(h, d), d * d);
    vector_add(sum, NORMAL_PRECISION(correction, d), 1, d * d);
    if (matrix_root(root, sum, d) < matrix_root(root, NORMAL_PRECISION(h, d), d))
        vector_clear(NORMAL_PRECISION(correction, d), d * d);
    double pull[MATRIX_SIDE];
    vector_copy(pull, NORMAL_SHIFT(correction, d), d);
    normal_add_in_place(correction, h, d);
    vector_copy(h, correction, family_normal.size(d));
    matrix_root(root, NORMAL_PRECISION(h, d), d);
    /* A few rows far out do most of the pulling, so its error is about twice that of a mean. */
    return 4 * matrix_whiten(root, pull, d) / (double)witnesses->count;
}
