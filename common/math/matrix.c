#include "math/matrix.h"

#include "math/vector.h"

#include <math.h>
#include <stdbool.h>

/* A pivot below this part of its diagonal is rounding error. */
static const double NEGLIGIBLE = 1e-11;

static inline double dot(const double *a, const double *b, size_t n)
{
    if (n >= 8)
        return vector_dot(a, b, n);
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Large matrices are worked on in a copy whose rows are padded to whole vectors. Small ones go
 * through the same code a number at a time, unrolled. */
enum { LANES = 8, PADDED = (MATRIX_SIDE + LANES - 1) / LANES * LANES };
typedef double padded_row[PADDED];

/* to += sign * the sum of weights[k * step] * rows[k], over the columns `from` up to `until`. */
VECTOR_INLINE void add_rows(double *to, padded_row *rows, size_t count, const double *weights,
                            size_t step, double sign, size_t from, size_t until, size_t lanes)
{
#pragma GCC unroll 4
    for (size_t at = from / lanes * lanes; at < until; at += lanes) {
        double sum[LANES];
        vector_copy(sum, to + at, lanes);
        for (size_t k = 0; k < count; k++)
            vector_add(sum, rows[k] + at, sign * weights[k * step], lanes);
        vector_copy(to + at, sum, lanes);
    }
}

/* Builds the transposed root, where each update is one contiguous run. Given `least`, it raises
 * each pivot to that and tells by how much; `root` may then be NULL. */
VECTOR_INLINE size_t factorise(double *root, const double *matrix, size_t n, const double *least,
                               double *raised, size_t lanes)
{
    _Alignas(64) padded_row upper[MATRIX_SIDE];
    size_t rank = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < n; i++) {
        if (lanes > 1)
            vector_clear(upper[i], PADDED);
#pragma GCC unroll 4
        for (size_t j = i; j < n; j++)
            upper[i][j] = matrix[j * n + i];
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < n; i++) {
        double *row = upper[i], diagonal = matrix[i * n + i];
        add_rows(row, upper, i, upper[0] + i, PADDED, -1, i, n, lanes);
        double pivot = least ? fmax(row[i], least[i]) : row[i];
        if (least) {
            raised[i] = fmax(least[i] - row[i], 0);
            row[i] = pivot;
        }
        int counts = pivot > NEGLIGIBLE * diagonal && pivot > 0;
        double scale = counts ? 1 / sqrt(pivot) : 0;
#pragma GCC unroll 4
        for (size_t at = i / lanes * lanes; at < n; at += lanes)
            vector_scale(row + at, scale, lanes);
        rank += (size_t)counts;
    }
    if (!root)
        return rank;
#pragma GCC unroll 4
    for (size_t i = 0; i < n; i++)
#pragma GCC unroll 4
        for (size_t j = 0; j < n; j++)
            root[i * n + j] = j <= i ? upper[j][i] : 0;
    return rank;
}

VECTORISED static size_t factorise_large(double *root, const double *matrix, size_t n,
                                         const double *least, double *raised)
{
    return factorise(root, matrix, n, least, raised, LANES);
}

VECTOR_INLINE size_t factorise_any(double *root, const double *matrix, size_t n,
                                   const double *least, double *raised)
{
    switch (n) {
    case 1:
        return factorise(root, matrix, 1, least, raised, 1);
    case 2:
        return factorise(root, matrix, 2, least, raised, 1);
    case 3:
        return factorise(root, matrix, 3, least, raised, 1);
    case 4:
        return factorise(root, matrix, 4, least, raised, 1);
    default:
        return n < LANES ? factorise(root, matrix, n, least, raised, 1)
                         : factorise_large(root, matrix, n, least, raised);
    }
}

size_t matrix_root(double *root, const double *matrix, size_t n)
{
    return factorise_any(root, matrix, n, NULL, NULL);
}

void matrix_floor(double *matrix, const double *floor, double count, size_t n)
{
    double least[MATRIX_SIDE], raised[MATRIX_SIDE];
    for (size_t i = 0; i < n; i++)
        least[i] = fmax(count * floor[i], 1e4 * NEGLIGIBLE * matrix[i * n + i]);
    factorise_any(NULL, matrix, n, least, raised);
    for (size_t i = 0; i < n; i++)
        matrix[i * n + i] += raised[i];
}

void matrix_from_root(double *matrix, const double *root, size_t n)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            matrix[i * n + j] = matrix[j * n + i] = dot(root + i * n, root + j * n, j + 1);
}

VECTOR_INLINE double whiten(const double *root, double *x, size_t n)
{
    double length = 0;
    for (size_t i = 0; i < n; i++) {
        double pivot = root[i * n + i];
        x[i] = pivot > 0 ? (x[i] - dot(root + i * n, x, i)) / pivot : 0;
        length += x[i] * x[i];
    }
    return length;
}

double matrix_whiten(const double *root, double *x, size_t n)
{
    double length;
    BY_SIZE(n, length = whiten(root, x, n));
    return length;
}

void matrix_solve(const double *root, double *x, size_t n)
{
    matrix_whiten(root, x, n);
    for (size_t i = n; i-- > 0;) {
        double pivot = root[i * n + i];
        x[i] = pivot > 0 ? x[i] / pivot : 0;
        for (size_t j = 0; j < i; j++)
            x[j] -= root[i * n + j] * x[i];
    }
}

/* Of the root alone or, if `whole`, of root root'. */
VECTOR_INLINE void invert(double *inverse, const double *root, size_t n, bool whole, size_t lanes)
{
    _Alignas(64) padded_row half[MATRIX_SIDE], row;
    size_t width = lanes > 1 ? PADDED : LANES;
    for (size_t i = 0; i < n; i++) {
        double scale = root[i * n + i] > 0 ? 1 / root[i * n + i] : 0;
        vector_clear(half[i], width);
        add_rows(half[i], half, i, root + i * n, 1, -scale, 0, i, lanes);
        half[i][i] = scale;
    }
    for (size_t i = 0; i < n; i++) {
        if (whole) {
            vector_clear(row, width);
            add_rows(row, half + i, n - i, half[i] + i, PADDED, 1, 0, i + 1, lanes);
        }
        for (size_t j = 0; j <= i; j++) {
            inverse[j * n + i] = whole ? row[j] : 0;
            inverse[i * n + j] = whole ? row[j] : half[i][j];
        }
    }
}

VECTORISED static void invert_large(double *inverse, const double *root, size_t n, bool whole)
{
    invert(inverse, root, n, whole, LANES);
}

VECTOR_INLINE void invert_any(double *inverse, const double *root, size_t n, bool whole)
{
    if (n >= LANES)
        invert_large(inverse, root, n, whole);
    else
        BY_SIZE(n, invert(inverse, root, n, whole, 1));
}

void matrix_invert_root(double *inverse, const double *root, size_t n)
{
    invert_any(inverse, root, n, false);
}

void matrix_invert(double *inverse, const double *root, size_t n)
{
    invert_any(inverse, root, n, true);
}

double matrix_log_determinant(const double *root, size_t n)
{
    double sum = 0, product = 1;
    for (size_t i = 0; i < n; i++) {
        if (root[i * n + i] > 0)
            product *= root[i * n + i];
        if (product > 1e100 || product < 1e-100) {
            sum += log(product);
            product = 1;
        }
    }
    return 2 * (sum + log(product));
}

double matrix_quadratic(const double *matrix, const double *x, size_t n)
{
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += x[i] * dot(matrix + i * n, x, n);
    return sum;
}

size_t matrix_pack(double *packed, const double *root, size_t n)
{
    size_t count = 0;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            packed[count++] = root[i * n + j];
    return count;
}

void matrix_unpack(double *root, const double *packed, size_t n)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            root[i * n + j] = j <= i ? *packed++ : 0;
}
