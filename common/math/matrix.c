#include "math/matrix.h"

#include "math/vector.h"

#include <math.h>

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

/* row -= above[0] * above. Vectors pay only in large matrices. */
VECTOR_INLINE void subtract(double *row, const double *above, size_t count, size_t n)
{
    if (n >= 8)
        vector_add(row, above, -above[0], count);
    for (size_t j = 0; n < 8 && j < count; j++)
        row[j] -= above[0] * above[j];
}

/* Builds the transposed root, where each update is one contiguous run. Given `least`, it raises
 * each pivot to that and tells by how much. */
VECTOR_INLINE size_t factorise(double *root, const double *matrix, size_t n, const double *least,
                               double *raised)
{
    double upper[MATRIX_CELLS];
    size_t rank = 0;
    for (size_t i = 0; i < n; i++) {
        double *row = upper + i * n, diagonal = matrix[i * n + i];
        for (size_t j = i; j < n; j++)
            row[j] = matrix[j * n + i];
        for (size_t k = 0; k < i; k++)
            subtract(row + i, upper + k * n + i, n - i, n);
        if (least) {
            raised[i] = fmax(least[i] - row[i], 0);
            row[i] = fmax(row[i], least[i]);
        }
        int counts = row[i] > NEGLIGIBLE * diagonal && row[i] > 0;
        double scale = counts ? 1 / sqrt(row[i]) : 0;
        for (size_t j = i; j < n; j++)
            row[j] *= scale;
        rank += (size_t)counts;
    }
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            root[i * n + j] = j <= i ? upper[j * n + i] : 0;
    return rank;
}

VECTORISED static size_t root_large(double *root, const double *matrix, size_t n)
{
    return factorise(root, matrix, n, NULL, NULL);
}

size_t matrix_root(double *root, const double *matrix, size_t n)
{
    size_t rank;
    if (n > 4)
        return root_large(root, matrix, n);
    BY_SIZE(n, rank = factorise(root, matrix, n, NULL, NULL));
    return rank;
}

void matrix_floor(double *matrix, const double *floor, double count, size_t n)
{
    double root[MATRIX_CELLS], least[MATRIX_SIDE], raised[MATRIX_SIDE];
    for (size_t i = 0; i < n; i++)
        least[i] = fmax(count * floor[i], 1e4 * NEGLIGIBLE * matrix[i * n + i]);
    factorise(root, matrix, n, least, raised);
    for (size_t i = 0; i < n; i++)
        matrix[i * n + i] += raised[i];
}

void matrix_from_root(double *matrix, const double *root, size_t n)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            matrix[i * n + j] = matrix[j * n + i] = dot(root + i * n, root + j * n, j + 1);
}

double matrix_whiten(const double *root, double *x, size_t n)
{
    double length = 0;
    for (size_t i = 0; i < n; i++) {
        double pivot = root[i * n + i];
        x[i] = pivot > 0 ? (x[i] - dot(root + i * n, x, i)) / pivot : 0;
        length += x[i] * x[i];
    }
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

void matrix_invert_root(double *inverse, const double *root, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        double *row = inverse + i * n, scale = root[i * n + i] > 0 ? 1 / root[i * n + i] : 0;
        for (size_t j = 0; j < n; j++)
            row[j] = j == i ? scale : 0;
        for (size_t k = 0; k < i; k++)
            for (size_t j = 0; j <= k; j++)
                row[j] -= scale * root[i * n + k] * inverse[k * n + j];
    }
}

void matrix_invert(double *inverse, const double *root, size_t n)
{
    double half[MATRIX_CELLS];
    matrix_invert_root(half, root, n);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++) {
            double sum = 0;
            for (size_t k = i; k < n; k++)
                sum += half[k * n + i] * half[k * n + j];
            inverse[i * n + j] = inverse[j * n + i] = sum;
        }
    }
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
