#include "model/prior.h"

#include "family/normal.h"
#include "math/vector.h"
#include "model/type.h"

bool prior_fill(const struct model_spec *spec, const struct block *block, struct error *error)
{
    if (!block->settings.prior)
        return true;
    struct prior_spec prior = *block->settings.prior;
    const struct factor *factor = block->factor;
    size_t d = block->dimension;
    bool means = factor->component && factor->noise && prior.mean.count && prior.variance.count;
    if (means && !spec->components)
        return error_set(error, "a prior for the means needs a number of components");
    if (means && prior.mean.count == d * spec->components)
        prior.mean = (struct numbers){prior.mean.items + (factor->component - 1) * d, d};
    else if (means && spec->components > 1 &&
             strcmp(block->settings.parameter, block->parameter) != 0)
        return error_set(error, "`mean` needs one mean per component: %zu lists of %zu",
                         spec->components, d);
    double h[FAMILY_SIZE], placed[FAMILY_SIZE];
    vector_clear(h, factor->family->size(d));
    /* Under `components: auto`, one concentration must serve for any number of weights. */
    bool any = factor->family->simplex && model_most_components(spec) && !spec->components;
    if ((any && !factor->family->prior(h, 1, &prior, block->parameter, error)) ||
        !factor->family->prior(h, d, &prior, block->parameter, error))
        return false;
    factor_project(placed, factor->dimension, NULL,
                   &(struct factor){.family = factor->family, .dimension = d}, h, block->index);
    factor->family->add(factor->values, placed, 1, factor->dimension);
    return true;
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
