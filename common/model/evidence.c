#include "model/evidence.h"

#include "base/memory.h"
#include "family/normal.h"
#include "math/vector.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Evidence is many small pieces with one lifetime, and a node may decode it at every interval. */
struct evidence_block {
    struct evidence_block *next;
    size_t used, capacity;
    double cells[];
};

/* A node holds hundreds of records, and the unused end of each one's blocks adds up. */
enum { BLOCK_CELLS = 40 };

static size_t cells_for(size_t bytes)
{
    return (bytes + sizeof(double) - 1) / sizeof(double);
}

static void arena_add(struct evidence_block **arena, size_t cells)
{
    struct evidence_block *more = memory_resize(NULL, 1, sizeof *more + cells * sizeof(double));
    *more = (struct evidence_block){.next = *arena, .capacity = cells};
    *arena = more;
}

static void *arena_take(struct evidence_block **arena, size_t bytes)
{
    size_t cells = cells_for(bytes);
    if ((*arena)->used + cells > (*arena)->capacity)
        arena_add(arena, cells > BLOCK_CELLS ? cells : BLOCK_CELLS);
    double *piece = (*arena)->cells + (*arena)->used;
    (*arena)->used += cells;
    vector_clear(piece, cells);
    return piece;
}

static size_t frame_cells(size_t factors, size_t blocks)
{
    return cells_for(sizeof(struct evidence)) + cells_for(factors * sizeof(struct factor)) +
           cells_for(blocks * sizeof(struct block));
}

static struct evidence *allocate(size_t factors, size_t blocks, size_t cells)
{
    struct evidence_block *arena = NULL;
    arena_add(&arena, frame_cells(factors, blocks) + cells);
    struct evidence *evidence = arena_take(&arena, sizeof *evidence);
    *evidence = (struct evidence){.references = 1, .factor_room = factors, .block_room = blocks};
    evidence->factors = arena_take(&arena, factors * sizeof(struct factor));
    evidence->blocks = arena_take(&arena, blocks * sizeof(struct block));
    evidence->arena = arena;
    return evidence;
}

struct evidence *evidence_new(size_t factors, size_t blocks)
{
    return allocate(factors, blocks, BLOCK_CELLS);
}

struct evidence *evidence_sized_as(const struct evidence *other)
{
    size_t used = 0;
    for (const struct evidence_block *arena = other->arena; arena; arena = arena->next)
        used += arena->used;
    return allocate(other->factor_count, other->block_count,
                    used - frame_cells(other->factor_room, other->block_room));
}

void evidence_release(struct evidence *evidence)
{
    if (!evidence || --evidence->references)
        return;
    for (struct evidence_block *arena = evidence->arena, *next; arena; arena = next) {
        next = arena->next;
        free(arena);
    }
}

const char *evidence_name(const struct evidence *evidence, size_t index)
{
    for (size_t i = 0; i < evidence->block_count; i++) {
        const char *name = evidence->blocks[i].name;
        for (size_t j = 0; name && j < i; j++)
            if (evidence->blocks[j].name && !strcmp(evidence->blocks[j].name, name))
                name = NULL;
        if (name && !index--)
            return name;
    }
    return NULL;
}

void *evidence_memory(struct evidence *evidence, size_t count, size_t size)
{
    return arena_take(&evidence->arena, count * size);
}

const char *evidence_text(struct evidence *evidence, const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(evidence_memory(evidence, size, 1), text, size);
}

struct factor *evidence_add_factor(struct evidence *evidence, const struct family *family,
                                   size_t dimension)
{
    assert(evidence->factor_count < evidence->factor_room);
    struct factor *factor = &evidence->factors[evidence->factor_count++];
    *factor = (struct factor){
        .family = family,
        .dimension = dimension,
        .blocks = &evidence->blocks[evidence->block_count],
        .values = evidence_memory(evidence, family->size(dimension), sizeof(double)),
        .inflation = {1, 1},
        .ripples = evidence_memory(evidence, dimension, sizeof(struct ripple)),
        .variance_scale = 1,
    };
    return factor;
}

struct block *evidence_add_block(struct evidence *evidence, size_t dimension)
{
    assert(evidence->factor_count && evidence->block_count < evidence->block_room);
    struct block *block = &evidence->blocks[evidence->block_count];
    block->number = evidence->block_count++;
    block->factor = &evidence->factors[evidence->factor_count - 1];
    block->factor->block_count++;
    block->dimension = dimension;
    block->labels = evidence_memory(evidence, dimension, sizeof *block->labels);
    block->index = evidence_memory(evidence, dimension, sizeof *block->index);
    for (size_t i = 0; i < dimension; i++)
        block->index[i] = i;
    return block;
}

static void override(struct block_settings *settings, const struct model_spec *spec,
                     const char *parameter)
{
    for (size_t i = 0; i < spec->parameter_count; i++) {
        const struct parameter_spec *entry = &spec->parameters[i];
        if (strcmp(entry->parameter, parameter) != 0)
            continue;
        settings->parameter = entry->parameter;
        settings->share = entry->share ? entry->share : settings->share;
        settings->tolerance = entry->tolerance > 0 ? entry->tolerance : settings->tolerance;
        settings->name = entry->name ? entry->name : settings->name;
        if (prior_key_count(&entry->prior))
            settings->prior = &entry->prior;
    }
}

struct block *evidence_add_parameter(struct evidence *evidence, const struct model_spec *spec,
                                     const char *parameter, char *const *labels, size_t dimension)
{
    struct block *block = evidence_add_block(evidence, dimension);
    for (size_t i = 0; i < dimension; i++)
        block->labels[i] = labels[i];
    char text[2 * LIMIT_NAME + 2];
    block->parameter = parameter;
    block->settings.share = SHARE_AUTO;
    override(&block->settings, spec, parameter);
    if (block->factor->component) {
        snprintf(text, sizeof text, "%s.%zu", parameter, block->factor->component);
        block->parameter = evidence_text(evidence, text);
        override(&block->settings, spec, text);
    }
    bool weights = evidence->components && !block->factor->component;
    if (spec->rule == RULE_DIFFUSION && weights && block->settings.share == SHARE_AUTO &&
        block->settings.tolerance == 0)
        block->settings.share = SHARE_NEVER;
    if (spec->rule == RULE_NONE || block->settings.share == SHARE_NEVER)
        return block;
    snprintf(text, sizeof text, "%s.%s", spec->name, parameter);
    block->positional = block->settings.name;
    block->name = block->positional ? block->settings.name : evidence_text(evidence, text);
    return block;
}

void evidence_copy(struct evidence *to, const struct evidence *from)
{
    to->observations = from->observations;
    for (size_t i = 0; i < from->factor_count; i++) {
        const struct factor *source = &from->factors[i];
        struct factor *target = &to->factors[i];
        vector_copy(target->values, source->values, source->family->size(source->dimension));
        if (source->anchor)
            vector_copy(target->anchor, source->anchor, source->dimension);
        target->count = source->count;
        target->inflation = source->inflation;
        memcpy(target->ripples, source->ripples, source->dimension * sizeof *source->ripples);
        target->variance_scale = source->variance_scale;
    }
}

size_t estimate_size(const struct factor *factor)
{
    size_t d = factor->dimension;
    return 3 * factor->family->elements(d) + (factor->family->solve ? d + d * d : 0);
}

struct estimate *estimates_for(const struct factor *factors, size_t count)
{
    size_t cells = 0;
    for (size_t i = 0; i < count; i++)
        cells += estimate_size(&factors[i]);
    struct estimate *estimates = memory_new(1, count * sizeof *estimates + cells * sizeof(double));
    double *next = (double *)(estimates + count);
    for (size_t i = 0; i < count; next += estimate_size(&factors[i++])) {
        const struct factor *factor = &factors[i];
        size_t elements = factor->family->elements(factor->dimension);
        estimates[i].mean = next;
        estimates[i].variance = next + elements;
        estimates[i].spread = next + 2 * elements;
        if (factor->family->solve) {
            estimates[i].anchored = next + 3 * elements;
            estimates[i].covariance = next + 4 * elements;
        }
    }
    return estimates;
}

struct estimate *estimates_copy_means(const struct estimate *from, const struct evidence *shape)
{
    size_t cells = 0, count = shape->factor_count;
    for (size_t i = 0; i < count; i++)
        cells += shape->factors[i].family->elements(shape->factors[i].dimension);
    struct estimate *copy = memory_new(1, count * sizeof *copy + cells * sizeof(double));
    double *next = (double *)(copy + count);
    for (size_t i = 0; i < count; i++) {
        size_t elements = shape->factors[i].family->elements(shape->factors[i].dimension);
        copy[i] = (struct estimate){.known = from[i].known, .mean = next};
        vector_copy(next, from[i].mean, elements);
        next += elements;
    }
    return copy;
}

struct estimate *estimates_new(const struct evidence *evidence)
{
    return estimates_for(evidence->factors, evidence->factor_count);
}

void factor_set_counts(struct factor *factor, const double *counts, double count, double gain,
                       struct inflation inflation)
{
    for (size_t i = 0; i < factor->family->size(factor->dimension); i++)
        factor->values[i] = fmax(counts[i], 0) * gain / inflation.long_run;
    factor->count = count * gain;
    factor->inflation = inflation;
}

void factor_update(struct factor *posterior, const struct factor *prior, const double *sums,
                   double count)
{
    vector_copy(posterior->values, prior->values, prior->family->size(prior->dimension));
    prior->family->add(posterior->values, sums, 1, prior->dimension);
    posterior->count = prior->count + count;
}

void factor_rescale(double *out, const struct factor *factor, const double *covariance)
{
    size_t d = factor->dimension;
    vector_copy(out, factor->values, factor->family->size(d));
    if (!factor->noise)
        return;
    double *precision = NORMAL_PRECISION(out, d);
    if (!covariance) {
        vector_clear(precision, d * d);
    } else if (factor->noise->dimension == 1) {
        vector_scale(precision, 1 / covariance[0], d * d);
    } else {
        double root[MATRIX_CELLS], scale[MATRIX_SIDE];
        for (size_t i = 0; i < d; i++)
            scale[i] = sqrt(precision[i * d + i]);
        matrix_root(root, covariance, d);
        matrix_invert(precision, root, d);
        for (size_t i = 0; i < d * d; i++)
            precision[i] *= scale[i / d] * scale[i % d];
    }
}

/* Integrates out the elements that have no place. */
static void drop_unplaced(double *h, size_t d, const size_t *place)
{
    double directions[MATRIX_CELLS];
    size_t count = 0;
    for (size_t i = 0; i < d; i++) {
        if (place[i] != FACTOR_NOWHERE)
            continue;
        vector_clear(directions + count * d, d);
        directions[count++ * d + i] = 1;
    }
    if (count)
        normal_loosen(h, d, directions, count, NULL);
}

static void project_normal(double *out, size_t dimension, const double *anchor,
                           const struct factor *from, const double *h, const size_t *place)
{
    size_t d = from->dimension;
    double work[FAMILY_SIZE], ours[MATRIX_SIDE] = {0}, theirs[MATRIX_SIDE] = {0};
    vector_copy(work, h, family_normal.size(d));
    /* Intercept goes to intercept by way of an anchor that uses only the slopes both sides have. */
    for (size_t i = 1; anchor && from->anchor && place[0] == 0 && i < d; i++)
        if (place[i] != FACTOR_NOWHERE)
            ours[place[i]] = theirs[i] = anchor[place[i]];
    if (from->anchor && place[0] != FACTOR_NOWHERE)
        normal_move_anchor(work, d, from->anchor, theirs);
    drop_unplaced(work, d, place);
    vector_clear(out, family_normal.size(dimension));
    for (size_t i = 0; i < d; i++) {
        if (place[i] == FACTOR_NOWHERE)
            continue;
        NORMAL_CENTRE(out)[place[i]] = NORMAL_CENTRE(work)[i];
        NORMAL_SHIFT(out, dimension)[place[i]] = NORMAL_SHIFT(work, d)[i];
        for (size_t j = 0; j < d; j++)
            if (place[j] != FACTOR_NOWHERE)
                NORMAL_PRECISION(out, dimension)
        [place[i] * dimension + place[j]] = NORMAL_PRECISION(work, d)[i * d + j];
    }
    if (anchor)
        normal_move_anchor(out, dimension, ours, anchor);
}

void factor_project(double *out, size_t dimension, const double *anchor, const struct factor *from,
                    const double *h, const size_t *place)
{
    size_t source[MATRIX_SIDE];
    bool whole = dimension == from->dimension && !anchor && !from->anchor;
    for (size_t i = 0; whole && i < dimension; i++)
        if ((whole = place[i] != FACTOR_NOWHERE))
            source[place[i]] = i;
    if (whole)
        from->family->reorder(out, h, source, dimension);
    else
        project_normal(out, dimension, anchor, from, h, place);
}

void block_marginal(double *out, const struct block *block, const double *h, const uint8_t *order)
{
    size_t place[MATRIX_SIDE];
    assert(block->factor->dimension > 0);
    for (size_t i = 0; i < block->factor->dimension; i++)
        place[i] = FACTOR_NOWHERE;
    for (size_t k = 0; k < block->dimension; k++)
        place[block->index[order ? order[k] : k]] = k;
    factor_project(out, block->dimension, NULL, block->factor, h, place);
}

void factor_unanchor(const struct factor *factor, struct estimate *estimate)
{
    size_t d = factor->dimension;
    for (size_t i = 0; i < d; i++) {
        estimate->mean[i] = estimate->anchored[i];
        estimate->variance[i] = estimate->covariance[i * d + i];
    }
    if (!factor->anchor)
        return;
    double origin[MATRIX_SIDE] = {1};
    for (size_t i = 1; i < d; i++)
        origin[i] = -factor->anchor[i];
    estimate->mean[0] = vector_dot(origin, estimate->anchored, d);
    estimate->variance[0] = fmax(matrix_quadratic(estimate->covariance, origin, d), 0);
}

void factor_estimate(const struct factor *factor, const double *h, bool posterior,
                     struct estimate *estimate)
{
    size_t d = factor->dimension;
    if (!factor->family->solve) {
        estimate->known =
            factor->family->moments(h, d, posterior, estimate->mean, estimate->variance);
        return;
    }
    estimate->known = factor->family->solve(h, d, estimate->anchored, estimate->covariance) > 0;
    factor_unanchor(factor, estimate);
}
