#include "signal/conditional.h"

#include "math/vector.h"

#include <math.h>

/* A swept element has a negative diagonal, by which a second sweep knows to undo the first. */
VECTORISED void matrix_sweep(double *matrix, size_t k, size_t n)
{
    double *pivot = matrix + k * n, inverse = 1 / pivot[k];
    for (size_t i = 0; i < n; i++) {
        if (i == k)
            continue;
        vector_add(matrix + i * n, pivot, -pivot[i] * inverse, n);
        matrix[i * n + k] = pivot[i] * fabs(inverse);
    }
    vector_scale(pivot, fabs(inverse), n);
    pivot[k] = -inverse;
}

void matrix_sweep_invert(double *matrix, size_t n)
{
    for (size_t k = 0; k < n; k++)
        matrix_sweep(matrix, k, n);
    vector_scale(matrix, -1, n * n);
}

VECTORISED void matrix_apply(double *y, const double *matrix, const double *x, size_t n)
{
    for (size_t i = 0; i < n; i++)
        y[i] = vector_dot(matrix + i * n, x, n);
}

void conditioning_start(struct conditioning *given, const double *precision,
                        const double *deviations, size_t count)
{
    given->count = count;
    vector_copy(given->swept, precision, count * count);
    matrix_apply(given->pull, precision, deviations, count);
    for (size_t i = 0; i < count; i++)
        given->known[i] = true;
}

void conditioning_toggle(struct conditioning *given, size_t element)
{
    size_t n = given->count;
    const double *row = given->swept + element * n;
    double pull = given->pull[element];
    vector_add(given->pull, row, -pull / row[element], n);
    given->pull[element] = pull / fabs(row[element]);
    matrix_sweep(given->swept, element, n);
    given->known[element] = !given->known[element];
}
