#include "family/prior.h"

#include "math/matrix.h"

size_t prior_key_count(const struct prior_spec *prior)
{
    return (size_t) !!prior->mean.count + !!prior->variance.count + !!prior->scale.count +
           !!prior->dof.count + !!prior->shape.count + !!prior->rate.count +
           !!prior->concentration.count;
}

bool prior_positive(const struct numbers *numbers, size_t count)
{
    bool fine = numbers->count == count;
    for (size_t i = 0; fine && i < count; i++)
        fine = numbers->items[i] >= 1 / LIMIT_MAGNITUDE && numbers->items[i] <= LIMIT_MAGNITUDE;
    return fine;
}

bool prior_matrix(double *matrix, const struct numbers *numbers, size_t d, const char *key,
                  struct error *error)
{
    bool diagonal = prior_positive(numbers, 1) || prior_positive(numbers, d);
    bool fine = diagonal || (d > 1 && numbers->count == d * d);
    for (size_t i = 0; fine && i < d * d; i++) {
        size_t row = i / d, column = i % d;
        if (diagonal)
            matrix[i] = row == column ? numbers->items[row % numbers->count] : 0;
        else
            fine = (matrix[i] = numbers->items[i]) == numbers->items[column * d + row];
    }
    double root[MATRIX_CELLS];
    if (fine && matrix_root(root, matrix, d) == d)
        return true;
    return error_set(error,
                     "`%s` must be a positive number, %zu of them, or a symmetric positive "
                     "definite %zu by %zu matrix",
                     key, d, d, d);
}
