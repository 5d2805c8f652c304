#include "combine/match.h"

#include "family/normal.h"
#include "family/wishart.h"

#include <string.h>

static bool match_labels(const struct block *ours, const struct block *theirs, uint8_t *order)
{
    size_t d = ours->dimension, found = 0;
    if (theirs->dimension != d)
        return false;
    for (size_t k = 0; k < d && !ours->positional && !theirs->positional; k++) {
        size_t j = 0;
        while (j < d && strcmp(ours->labels[k], theirs->labels[(k + j) % d]) != 0)
            j++;
        order[k] = (uint8_t)((k + j) % d);
        found += j < d;
    }
    for (size_t k = 0; found < d && k < d; k++)
        order[k] = (uint8_t)k;
    return found == d || ours->positional || theirs->positional;
}

/* A mixture's factors begin with each component's mean and covariance. */
void match_outlines(const struct evidence *ours, const struct evidence *theirs,
                    struct outlines *outlines)
{
    uint8_t order[MATRIX_SIDE] = {0};
    size_t d = outlines->width = ours->factors->dimension;
    bool comparable =
        theirs->components && (match_labels(ours->blocks, theirs->blocks, order) ||
                               match_labels(ours->blocks + 1, theirs->blocks + 1, order));
    outlines->count = comparable ? theirs->components : 0;
    for (size_t c = 0; c < outlines->count; c++) {
        const double *mean = theirs->factors[2 * c].values,
                     *noise = theirs->factors[2 * c + 1].values;
        for (size_t k = 0; k < d; k++) {
            outlines->mean[c][k] = NORMAL_CENTRE(mean)[order[k]];
            outlines->variance[c][k] =
                WISHART_SCATTER(noise)[order[k] * (d + 1)] / WISHART_DOF(noise);
        }
    }
}

static void pair_components(const struct evidence *ours, const struct evidence *theirs,
                            size_t *partner)
{
    struct outlines here, there;
    match_outlines(ours, ours, &here);
    match_outlines(ours, theirs, &there);
    components_pair(&here, &there, partner);
}

bool match_aligned(const struct evidence *ours, const struct evidence *theirs)
{
    size_t partner[LIMIT_COMPONENTS];
    bool aligned = ours->components == theirs->components;
    if (aligned)
        pair_components(ours, theirs, partner);
    for (size_t c = 0; aligned && c < ours->components; c++)
        aligned = partner[c] == c;
    return aligned;
}

static bool is_weights(const struct evidence *evidence, const struct block *block)
{
    return evidence->components && !block->factor->component;
}

static size_t count_named(const struct evidence *evidence, const char *name, size_t component,
                          const struct block **found)
{
    size_t count = 0;
    for (size_t i = 0; i < evidence->block_count; i++) {
        const struct block *block = &evidence->blocks[i];
        if (!block->name || strcmp(block->name, name) != 0)
            continue;
        if (!count++ || block->factor->component == component)
            *found = block;
    }
    return count;
}

static bool differ(struct error *mismatch, const struct block *ours, const struct block *theirs)
{
    if (!mismatch)
        return false;
    if (ours->factor->family != theirs->factor->family)
        return error_set(mismatch, "%s is %s here and %s there", ours->name,
                         ours->factor->family->name, theirs->factor->family->name);
    struct buffer lists[2] = {{0}, {0}};
    const struct block *both[] = {ours, theirs};
    for (size_t side = 0; side < 2; side++)
        for (size_t k = 0; k < both[side]->dimension; k++)
            buffer_format(&lists[side], "%s%s", k ? ", " : "", both[side]->labels[k]);
    error_set(mismatch, "%s has the labels [%s] here and [%s] there", ours->name, lists[0].data,
              lists[1].data);
    buffer_free(&lists[0]);
    buffer_free(&lists[1]);
    return false;
}

/* Returns false on a mismatch. A component or weights with no counterpart are not one. */
static bool match_block(const struct evidence *ours, const struct block *block,
                        const struct evidence *theirs, const size_t *partner, struct match *match,
                        bool *related, struct error *mismatch)
{
    size_t component = block->factor->component,
           wanted = component ? partner[component - 1] + 1 : 0;
    const struct block *other = NULL, *unused;
    size_t candidates = count_named(theirs, block->name, wanted, &other);
    if (!candidates)
        return true;
    *related = true;
    if (ours->posterior != theirs->posterior)
        return mismatch && error_set(mismatch, "%s is combined by `%s` here and by `%s` there",
                                     block->name, ours->posterior ? "diffusion" : "pool",
                                     theirs->posterior ? "diffusion" : "pool");
    bool weights = is_weights(ours, block) && is_weights(theirs, other);
    if (block->factor->family != other->factor->family ||
        (!weights && !match_labels(block, other, match->order)))
        return differ(mismatch, block, other);
    bool fits = !weights || block->dimension == other->dimension;
    for (size_t c = 0; weights && fits && c < block->dimension; c++) {
        fits = partner[c] != COMPONENT_NONE;
        match->order[c] = (uint8_t)partner[c];
    }
    /* A name that each side uses once needs no matching by content. */
    if (other->factor->component != wanted || (component && !wanted))
        fits = candidates == 1 && count_named(ours, block->name, 0, &unused) == 1;
    match->block = fits ? other : NULL;
    return true;
}

/* Parameters with the same name and labels can still be of different things. */
static bool same_subject(const struct evidence *ours, const struct evidence *theirs,
                         const char *name, struct error *mismatch)
{
    if (!ours->type)
        return true;
    if (theirs->type && strcmp(ours->type, theirs->type) != 0)
        return mismatch && error_set(mismatch, "%s is of the type `%s` here and `%s` there", name,
                                     ours->type, theirs->type);
    if (theirs->of && strcmp(ours->of, theirs->of) != 0)
        return mismatch && error_set(mismatch, "%s has the %s [%s] here and [%s] there", name,
                                     ours->factors->family->location ? "response" : "exposure",
                                     ours->of, theirs->of);
    /* All that is left to tell a regression from a logistic model. */
    if (!theirs->type && ours->factors->noise && !theirs->factors->noise)
        return mismatch && error_set(mismatch, "%s has a noise here and none there", name);
    return true;
}

static bool asked_for(const struct block *ours, const struct block *theirs)
{
    return ours->positional || (theirs && theirs->positional);
}

enum hearing match_evidence(const struct evidence *ours, const struct evidence *theirs,
                            struct match *matches, struct error *mismatch)
{
    size_t partner[LIMIT_COMPONENTS];
    bool related = false, fine = true, alike = true;
    if (ours->components && ours != theirs)
        pair_components(ours, theirs, partner);
    for (size_t c = 0; ours == theirs && c < ours->components; c++)
        partner[c] = c;
    for (size_t b = 0; b < ours->block_count; b++) {
        const struct block *block = &ours->blocks[b];
        matches[b].block = NULL;
        bool fits = !block->name ||
                    match_block(ours, block, theirs, partner, &matches[b], &related, mismatch);
        if (fine && matches[b].block && !asked_for(block, matches[b].block))
            fits = same_subject(ours, theirs, block->name, mismatch);
        alike &= fits || block->positional;
        fine &= fits;
    }
    /* One parameter of another model changes what the others mean. */
    alike = alike && (fine || same_subject(ours, theirs, "", NULL));
    for (size_t b = 0; !alike && b < ours->block_count; b++)
        if (!asked_for(&ours->blocks[b], matches[b].block))
            matches[b].block = NULL;
    return !fine ? HEARING_MISMATCH : related ? HEARING_USED : HEARING_UNRELATED;
}

void match_project(double *out, const struct factor *ours, const double *anchor,
                   const struct match *matches, const struct factor *theirs, const double *h)
{
    size_t place[MATRIX_SIDE];
    for (size_t i = 0; i < theirs->dimension; i++)
        place[i] = FACTOR_NOWHERE;
    for (size_t b = 0; b < ours->block_count; b++) {
        const struct block *block = &ours->blocks[b];
        const struct match *match = &matches[block->number];
        for (size_t k = 0; match->block && match->block->factor == theirs && k < block->dimension;
             k++)
            place[match->block->index[match->order[k]]] = block->index[k];
    }
    factor_project(out, ours->dimension, anchor, theirs, h, place);
}

void match_embed(double *out, const struct block *block, const uint8_t *order, const double *anchor,
                 const double *h)
{
    size_t place[MATRIX_SIDE];
    struct factor part = {.family = block->factor->family, .dimension = block->dimension};
    for (size_t k = 0; k < block->dimension; k++)
        place[k] = block->index[order ? order[k] : k];
    factor_project(out, block->factor->dimension, anchor, &part, h, place);
}
