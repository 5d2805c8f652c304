#include "family/normal.h"

#include "math/special.h"
#include "math/vector.h"

#include <math.h>

static size_t size(size_t d)
{
    return 1 + 2 * d + d * d;
}

VECTOR_INLINE void add_in_place(double *total, const double *h, double weight, size_t d)
{
    const double *precision = NORMAL_PRECISION(h, d), *shift = NORMAL_SHIFT(h, d);
    double *sum = NORMAL_PRECISION(total, d), step[MATRIX_SIDE], height = NORMAL_HEIGHT(h);
    for (size_t i = 0; i < d; i++)
        step[i] = NORMAL_CENTRE(total)[i] - NORMAL_CENTRE(h)[i];
    for (size_t i = 0; i < d; i++) {
        double pull = vector_dot(precision + i * d, step, d);
        height += step[i] * (shift[i] - 0.5 * pull);
        NORMAL_SHIFT(total, d)[i] += weight * (shift[i] - pull);
    }
    vector_add(sum, precision, weight, d * d);
    NORMAL_HEIGHT(total) += weight * height;
}

void normal_add_in_place(double *total, const double *h, size_t d)
{
    add_in_place(total, h, 1, d);
}

VECTOR_INLINE void add_sized(double *total, const double *h, double weight, size_t d)
{
    /* The centre goes to whichever knows far more. A vague and distant one would cost all digits.
     */
    for (size_t i = 0; i < d; i++) {
        const double *row = NORMAL_PRECISION(total, d) + i * d;
        if (row[i] != 0 && weight * NORMAL_PRECISION(h, d)[i * d + i] <= 16 * row[i])
            continue;
        double move = NORMAL_CENTRE(h)[i] - NORMAL_CENTRE(total)[i];
        NORMAL_HEIGHT(total) += move * (NORMAL_SHIFT(total, d)[i] - 0.5 * move * row[i]);
        vector_add(NORMAL_SHIFT(total, d), row, -move, d);
        NORMAL_CENTRE(total)[i] = NORMAL_CENTRE(h)[i];
    }
    add_in_place(total, h, weight, d);
}

static void add(double *total, const double *h, double weight, size_t d)
{
    BY_SIZE(d, add_sized(total, h, weight, d));
}

static bool read_prior(double *h, size_t d, const struct prior_spec *prior, const char *parameter,
                       struct error *error)
{
    if (!prior->mean.count || !prior->variance.count || prior_key_count(prior) != 2)
        return error_set(error, "the prior of `%s` is {mean, variance}", parameter);
    if (prior->mean.count != 1 && prior->mean.count != d)
        return error_set(error, "`mean` must be one number or %zu, not %zu", d, prior->mean.count);
    double variance[MATRIX_CELLS];
    if (!prior_matrix(variance, &prior->variance, d, "variance", error))
        return false;
    matrix_root(variance, variance, d);
    matrix_invert(NORMAL_PRECISION(h, d), variance, d);
    for (size_t i = 0; i < d; i++)
        if (fabs(NORMAL_CENTRE(h)[i] = prior->mean.items[i % prior->mean.count]) > LIMIT_MAGNITUDE)
            return error_set(error, "`mean` is beyond %g", LIMIT_MAGNITUDE);
    return true;
}

static void reorder(double *out, const double *h, const size_t *from, size_t d)
{
    NORMAL_HEIGHT(out) = NORMAL_HEIGHT(h);
    for (size_t i = 0; i < d; i++) {
        NORMAL_CENTRE(out)[i] = NORMAL_CENTRE(h)[from[i]];
        NORMAL_SHIFT(out, d)[i] = NORMAL_SHIFT(h, d)[from[i]];
        for (size_t j = 0; j < d; j++)
            NORMAL_PRECISION(out, d)[i * d + j] = NORMAL_PRECISION(h, d)[from[i] * d + from[j]];
    }
}

/* Finds the peak, and leaves the precision's root. */
static size_t locate(const double *h, size_t d, double *mean, double *root)
{
    double step[MATRIX_SIDE];
    size_t rank = matrix_root(root, NORMAL_PRECISION(h, d), d);
    for (size_t i = 0; i < d; i++)
        step[i] = NORMAL_SHIFT(h, d)[i];
    matrix_solve(root, step, d);
    for (size_t i = 0; i < d; i++)
        mean[i] = NORMAL_CENTRE(h)[i] + step[i];
    return rank;
}

size_t normal_settle(double *h, size_t d)
{
    double root[MATRIX_CELLS];
    size_t rank = locate(h, d, NORMAL_CENTRE(h), root);
    vector_clear(NORMAL_SHIFT(h, d), d);
    NORMAL_HEIGHT(h) = 0;
    return rank;
}

size_t normal_solve(const double *h, size_t d, double *mean, double *covariance)
{
    double root[MATRIX_CELLS];
    size_t rank = locate(h, d, mean, root);
    double weakest = 1;
    for (size_t i = 0; rank < d && i < d; i++)
        weakest = root[i * d + i] > 0 ? fmin(weakest, root[i * d + i]) : weakest;
    for (size_t i = 0; rank < d && i < d; i++) {
        double seen = NORMAL_PRECISION(h, d)[i * d + i];
        if (root[i * d + i] == 0)
            root[i * d + i] = 1e-6 * (seen > 0 ? sqrt(seen) : weakest / (1 + fabs(mean[i])));
    }
    matrix_invert(covariance, root, d);
    return rank;
}

static bool moments(const double *h, size_t d, bool posterior, double *mean, double *variance)
{
    (void)posterior;
    double covariance[MATRIX_CELLS];
    size_t rank = normal_solve(h, d, mean, covariance);
    for (size_t i = 0; i < d; i++)
        variance[i] = covariance[i * d + i];
    return rank > 0;
}

static struct interval interval(size_t element, size_t d, double mean, double variance,
                                struct small_sample correction)
{
    (void)element, (void)d;
    double half = student_quantile(TAIL_HIGH, correction.dof) * sqrt(variance);
    return (struct interval){mean - half, mean + half};
}

static double peak(const double *h, size_t d)
{
    double root[MATRIX_CELLS], shift[MATRIX_SIDE];
    matrix_root(root, NORMAL_PRECISION(h, d), d);
    for (size_t i = 0; i < d; i++)
        shift[i] = NORMAL_SHIFT(h, d)[i];
    return NORMAL_HEIGHT(h) + 0.5 * matrix_whiten(root, shift, d);
}

double normal_expect(const double *q, const double *h, size_t d)
{
    double step[MATRIX_SIDE], covariance[MATRIX_CELLS];
    const double *precision = NORMAL_PRECISION(h, d);
    normal_solve(q, d, step, covariance);
    vector_add(step, NORMAL_CENTRE(h), -1, d);
    return NORMAL_HEIGHT(h) + vector_dot(NORMAL_SHIFT(h, d), step, d) -
           0.5 * (matrix_quadratic(precision, step, d) + vector_dot(precision, covariance, d * d));
}

static double amount(const double *h, const double *unit, size_t d)
{
    double sum = 0;
    for (size_t i = 0; i < d; i++)
        sum += NORMAL_PRECISION(h, d)[i * d + i] / NORMAL_PRECISION(unit, d)[i * d + i];
    return sum / (double)d;
}

static double narrowing(const struct family *family, const double *h, const double *unit, size_t d)
{
    (void)family;
    double root[MATRIX_CELLS];
    for (size_t i = 0; i < d * d; i++)
        root[i] = NORMAL_PRECISION(h, d)[i] + NORMAL_PRECISION(unit, d)[i];
    matrix_root(root, root, d);
    return 0.5 * matrix_log_determinant(root, d);
}

/* Integrates out a move whose coupling to x is `pulls` (count by d), whose own precision is `inner`
 * and whose shift is `push`: the Schur complement. All three are overwritten. */
static double eliminate(double *h, size_t d, double *pulls, double *inner, double *push,
                        size_t count)
{
    double *precision = NORMAL_PRECISION(h, d), before[MATRIX_SIDE];
    for (size_t i = 0; i < d; i++)
        before[i] = precision[i * d + i];
    matrix_root(inner, inner, count);
    NORMAL_HEIGHT(h) += 0.5 * matrix_whiten(inner, push, count);
    for (size_t k = 0; k < count; k++) {
        double *pull = pulls + k * d, pivot = inner[k * count + k];
        for (size_t j = 0; j < k; j++)
            vector_add(pull, pulls + j * d, -inner[k * count + j], d);
        vector_scale(pull, pivot > 0 ? 1 / pivot : 0, d);
        vector_add(NORMAL_SHIFT(h, d), pull, -push[k], d);
        for (size_t i = 0; i < d; i++)
            vector_add(precision + i * d, pull, -pull[i], d);
    }
    /* What is left of a cancelled direction is rounding error, which must not pass for evidence. */
    for (size_t i = 0; i < d; i++) {
        if (precision[i * d + i] > 1e-13 * before[i])
            continue;
        NORMAL_SHIFT(h, d)[i] = 0;
        for (size_t j = 0; j < d; j++)
            precision[i * d + j] = precision[j * d + i] = 0;
    }
    return matrix_log_determinant(inner, count);
}

double normal_loosen(double *h, size_t d, const double *directions, size_t count,
                     const double *precision)
{
    double pulls[MATRIX_CELLS], inner[MATRIX_CELLS], push[MATRIX_SIDE];
    vector_clear(pulls, count * d);
    for (size_t k = 0; k < count; k++) {
        push[k] = vector_dot(directions + k * d, NORMAL_SHIFT(h, d), d);
        for (size_t i = 0; i < d; i++)
            if (directions[k * d + i] != 0)
                vector_add(pulls + k * d, NORMAL_PRECISION(h, d) + i * d, directions[k * d + i], d);
        for (size_t j = 0; j <= k; j++)
            inner[k * count + j] = vector_dot(pulls + k * d, directions + j * d, d) +
                                   (precision ? precision[k * count + j] : 0);
    }
    return eliminate(h, d, pulls, inner, push, count);
}

/* Exact: the covariance grows by spread * inverse(unit's precision). */
static double widen(const struct family *family, double *h, const double *unit, double spread,
                    size_t d)
{
    (void)family;
    double pulls[MATRIX_CELLS], inner[MATRIX_CELLS], tie[MATRIX_CELLS], push[MATRIX_SIDE];
    vector_copy(pulls, NORMAL_PRECISION(h, d), d * d);
    for (size_t i = 0; i < d * d; i++)
        tie[i] = NORMAL_PRECISION(unit, d)[i] / spread;
    vector_copy(inner, pulls, d * d);
    vector_add(inner, tie, 1, d * d);
    vector_copy(push, NORMAL_SHIFT(h, d), d);
    matrix_root(tie, tie, d);
    return 0.5 * (matrix_log_determinant(tie, d) - eliminate(h, d, pulls, inner, push, d));
}

void normal_move_anchor(double *h, size_t d, const double *from, const double *to)
{
    double *precision = NORMAL_PRECISION(h, d), move[MATRIX_SIDE] = {0};
    for (size_t i = 1; i < d; i++) {
        move[i] = (to ? to[i] : 0) - (from ? from[i] : 0);
        NORMAL_CENTRE(h)[0] += move[i] * NORMAL_CENTRE(h)[i];
        NORMAL_SHIFT(h, d)[i] -= move[i] * NORMAL_SHIFT(h, d)[0];
        vector_add(precision + i * d, precision, -move[i], d);
    }
    for (size_t i = 0; i < d; i++)
        vector_add(precision + i * d + 1, move + 1, -precision[i * d], d - 1);
}

/* The mean, then the precision's root, or only its diagonal if the rest is zero. */
static size_t pack(double *packed, const double *h, size_t d)
{
    double root[MATRIX_CELLS];
    bool diagonal = true;
    locate(h, d, packed, root);
    for (size_t i = 0; i < d; i++) {
        packed[d + i] = root[i * d + i];
        for (size_t j = 0; j < i; j++)
            diagonal &= root[i * d + j] == 0;
    }
    return d + (diagonal ? d : matrix_pack(packed + d, root, d));
}

static bool unpack(double *h, const double *packed, size_t count, size_t d)
{
    double root[MATRIX_CELLS];
    if (count == 2 * d) {
        for (size_t i = 0; i < d; i++)
            for (size_t j = 0; j < d; j++)
                root[i * d + j] = i == j ? packed[d + i] : 0;
    } else if (count == d + d * (d + 1) / 2) {
        matrix_unpack(root, packed + d, d);
    } else {
        return false;
    }
    vector_clear(h, size(d));
    vector_copy(NORMAL_CENTRE(h), packed, d);
    matrix_from_root(NORMAL_PRECISION(h, d), root, d);
    return true;
}

const struct family family_normal = {
    .name = "normal",
    .location = true,
    .size = size,
    .elements = family_each,
    .freedom = family_each,
    .prior = read_prior,
    .add = add,
    .reorder = reorder,
    .settle = normal_settle,
    .solve = normal_solve,
    .moments = moments,
    .interval = interval,
    .distance = family_euclidean,
    .peak = peak,
    .amount = amount,
    .narrowing = narrowing,
    .widen = widen,
    .pack = pack,
    .unpack = unpack,
};
