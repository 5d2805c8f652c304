#include "model/prior.h"

#include "family/normal.h"
#include "family/wishart.h"
#include "math/vector.h"
#include "model/type.h"

#include <math.h>

static size_t keys_given(const struct prior_spec *prior)
{
    return (size_t) !!prior->mean.count + !!prior->variance.count + !!prior->scale.count +
           !!prior->dof.count + !!prior->shape.count + !!prior->rate.count +
           !!prior->concentration.count;
}

static bool positive(const struct numbers *numbers, size_t count)
{
    bool fine = numbers->count == count;
    for (size_t i = 0; fine && i < count; i++)
        fine = numbers->items[i] >= 1 / LIMIT_MAGNITUDE && numbers->items[i] <= LIMIT_MAGNITUDE;
    return fine;
}

/* From a multiple of the identity, a diagonal, or the whole matrix. */
static bool read_matrix(double *matrix, const struct numbers *numbers, size_t d, const char *key,
                        struct error *error)
{
    bool diagonal = positive(numbers, 1) || positive(numbers, d);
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

static bool fill_normal(const struct model_spec *spec, const struct block *block,
                        struct error *error)
{
    const struct prior_spec *prior = block->settings.prior;
    const struct factor *factor = block->factor;
    size_t d = block->dimension, first = 0;
    if (!prior->mean.count || !prior->variance.count || keys_given(prior) != 2)
        return error_set(error, "the prior of `%s` is {mean, variance}", block->parameter);
    if (factor->component && !spec->components)
        return error_set(error, "a prior for the means needs a number of components");
    if (factor->component && spec->components > 1 && prior->mean.count == d * spec->components)
        first = (factor->component - 1) * d;
    else if (factor->component && spec->components > 1 &&
             strcmp(block->settings.parameter, block->parameter) != 0)
        return error_set(error, "`mean` needs one mean per component: %zu lists of %zu",
                         spec->components, d);
    else if (prior->mean.count != 1 && prior->mean.count != d)
        return error_set(error, "`mean` must be one number or %zu, not %zu", d, prior->mean.count);
    double variance[MATRIX_CELLS], precision[MATRIX_CELLS];
    if (!read_matrix(variance, &prior->variance, d, "variance", error))
        return false;
    matrix_root(variance, variance, d);
    matrix_invert(precision, variance, d);
    for (size_t i = 0; i < d; i++) {
        double *row = NORMAL_PRECISION(factor->values, factor->dimension) +
                      block->index[i] * factor->dimension;
        double mean = prior->mean.items[(first + i) % prior->mean.count];
        if (fabs(mean) > LIMIT_MAGNITUDE)
            return error_set(error, "`mean` is beyond %g", LIMIT_MAGNITUDE);
        NORMAL_CENTRE(factor->values)[block->index[i]] = mean;
        for (size_t j = 0; j < d; j++)
            row[block->index[j]] = precision[i * d + j];
    }
    return true;
}

static bool fill_wishart(const struct block *block, struct error *error)
{
    const struct prior_spec *prior = block->settings.prior;
    double *h = block->factor->values;
    size_t d = block->dimension;
    if (d == 1 && keys_given(prior) == 2 && positive(&prior->shape, 1) &&
        positive(&prior->rate, 1)) {
        WISHART_DOF(h) = 2 * prior->shape.items[0];
        WISHART_SCATTER(h)[0] = 2 * prior->rate.items[0];
        return true;
    }
    if (keys_given(prior) != 2 || !prior->scale.count || !positive(&prior->dof, 1) ||
        prior->dof.items[0] <= (double)d - 1)
        return error_set(error, "the prior of `%s` is {scale, dof}, with dof above %zu",
                         block->parameter, d - 1);
    WISHART_DOF(h) = prior->dof.items[0];
    return read_matrix(WISHART_SCATTER(h), &prior->scale, d, "scale", error);
}

static bool fill_gamma(const struct block *block, struct error *error)
{
    const struct prior_spec *prior = block->settings.prior;
    if (keys_given(prior) != 2 || !positive(&prior->shape, 1) || !positive(&prior->rate, 1))
        return error_set(error, "the prior of `%s` is {shape, rate}, both positive",
                         block->parameter);
    block->factor->values[0] = prior->shape.items[0];
    block->factor->values[1] = prior->rate.items[0];
    return true;
}

static bool fill_dirichlet(const struct model_spec *spec, const struct block *block,
                           struct error *error)
{
    const struct numbers *given = &block->settings.prior->concentration;
    size_t d = block->dimension;
    size_t listed = model_most_components(spec) && !spec->components ? 1 : d;
    if (keys_given(block->settings.prior) != 1 || !(positive(given, 1) || positive(given, listed)))
        return error_set(error, "the prior of `%s` is {concentration}: one positive number or %zu",
                         block->parameter, listed);
    for (size_t i = 0; i < d; i++)
        block->factor->values[i] = given->items[i % given->count];
    return true;
}

bool prior_fill(const struct model_spec *spec, const struct block *block, struct error *error)
{
    const struct family *family = block->factor->family;
    if (!block->settings.prior)
        return true;
    if (family == &family_normal)
        return fill_normal(spec, block, error);
    if (family == &family_wishart)
        return fill_wishart(block, error);
    return family == &family_gamma ? fill_gamma(block, error) : fill_dirichlet(spec, block, error);
}

struct evidence *prior_new(const struct model_spec *spec, size_t components)
{
    struct evidence *prior = model_shape(spec, components);
    struct error unused;
    for (size_t i = 0; i < prior->block_count; i++)
        prior_fill(spec, &prior->blocks[i], &unused);
    return prior;
}

void prior_add(double *h, const struct factor *factor, const struct factor *prior, double weight)
{
    bool given = false;
    for (size_t i = 0; i < prior->block_count; i++)
        given |= prior->blocks[i].settings.prior != NULL;
    if (!given)
        return;
    double moved[FAMILY_SIZE];
    vector_copy(moved, prior->values, prior->family->size(prior->dimension));
    if (factor->anchor)
        normal_move_anchor(moved, prior->dimension, NULL, factor->anchor);
    prior->family->add(h, moved, weight, prior->dimension);
}
