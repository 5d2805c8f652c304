#include "combine/diffusion/average.h"

#include "base/memory.h"
#include "combine/circles.h"
#include "combine/match.h"
#include "family/normal.h"
#include "math/vector.h"

#include <math.h>
#include <stdlib.h>

struct neighbour {
    size_t position; /* in the company */
    const struct member *member;
    struct match *matches;
    double weights[MATRIX_SIDE]; /* for each block of the factor in hand; 0 outside its cluster */
};

struct round {
    struct instance *instance;
    struct neighbour *neighbours;
    size_t count;
};

static bool block_mean(const struct block *block, const uint8_t *order, double *mean)
{
    double h[FAMILY_SIZE], variance[MATRIX_CELLS];
    block_marginal(h, block, block->factor->values, order);
    return block->factor->family->moments(h, block->dimension, true, mean, variance);
}

/* Marks the neighbours within the tolerance with a weight of 1, and returns how many. */
static size_t find_cluster(const struct round *round, const struct block *block, size_t b)
{
    double ours[MATRIX_CELLS], theirs[MATRIX_CELLS];
    bool always = block->settings.share == SHARE_ALWAYS,
         known = !always && block->name && block_mean(block, NULL, ours);
    size_t size = 0;
    for (size_t i = 0; i < round->count; i++) {
        struct neighbour *neighbour = &round->neighbours[i];
        const struct match *match = &neighbour->matches[block->number];
        bool inside = match->block &&
                      (always || (known && block_mean(match->block, match->order, theirs) &&
                                  block->factor->family->distance(ours, theirs, block->dimension) <=
                                      block->settings.tolerance));
        struct relation *relation =
            instance_relation(round->instance, neighbour->position, block->number);
        uint16_t group = !match->block ? 0 : inside ? 1 : 2;
        if (relation->group != group)
            round->instance->verdicts_due = round->instance->estimator->now;
        relation->group = group;
        relation->probability = inside;
        neighbour->weights[b] = inside;
        size += inside;
    }
    instance_relation_to(round->instance, round->instance->member, block->number)->group = 1;
    return size;
}

static void weigh(const struct round *round, size_t b, size_t size)
{
    const struct estimator *estimator = round->instance->estimator;
    double observations = (double)round->instance->model.taken;
    for (size_t i = 0; i < round->count; i++)
        observations +=
            round->neighbours[i].weights[b] * round->neighbours[i].member->evidence->observations;
    for (size_t i = 0; i < round->count; i++) {
        const struct member *member = round->neighbours[i].member;
        double *weight = &round->neighbours[i].weights[b];
        if (estimator->spec->weighting == WEIGHTING_EVIDENCE)
            *weight *= member->evidence->observations / observations;
        else if (estimator->spec->weighting == WEIGHTING_METROPOLIS)
            *weight /= 1 + fmax(fmax(estimator->degree, member->degree), (double)size);
        else
            *weight /= 1 + (double)size;
    }
}

/* Whether each neighbour is in all the factor's clusters, with one factor just like it, or in none.
 */
static bool agree(const struct round *round, const struct factor *factor)
{
    for (size_t i = 0; factor->block_count > 1 && i < round->count; i++) {
        const struct neighbour *neighbour = &round->neighbours[i];
        const struct match *matches = neighbour->matches + factor->blocks->number;
        for (size_t b = 1; b < factor->block_count; b++)
            if (neighbour->weights[b] != neighbour->weights[0] ||
                (neighbour->weights[0] > 0 && matches[b].block->factor != matches->block->factor))
                return false;
    }
    return true;
}

static void average_whole(const struct round *round, struct factor *factor)
{
    double sum[FAMILY_SIZE], h[FAMILY_SIZE], own = 1, count = 0;
    size_t d = factor->dimension;
    for (size_t i = 0; i < round->count; i++)
        own -= round->neighbours[i].weights[0];
    vector_clear(sum, factor->family->size(d));
    factor->family->add(sum, factor->values, own, d);
    for (size_t i = 0; i < round->count; i++) {
        const struct neighbour *neighbour = &round->neighbours[i];
        if (neighbour->weights[0] == 0)
            continue;
        const struct factor *theirs = neighbour->matches[factor->blocks->number].block->factor;
        match_project(h, factor, factor->anchor, neighbour->matches, theirs, theirs->values);
        factor->family->add(sum, h, neighbour->weights[0], d);
        count += neighbour->weights[0] * theirs->count;
    }
    vector_copy(factor->values, sum, factor->family->size(d));
    factor->count = own * factor->count + count;
}

/* Replaces one block's marginal by the average, and keeps the other blocks' relation to it. */
static void average_block(const struct round *round, struct factor *factor, size_t b)
{
    const struct block *block = &factor->blocks[b];
    double own[FAMILY_SIZE], h[FAMILY_SIZE], placed[FAMILY_SIZE], given = 0;
    block_marginal(own, block, factor->values, NULL);
    for (size_t i = 0; i < round->count; i++) {
        const struct neighbour *neighbour = &round->neighbours[i];
        const struct match *match = &neighbour->matches[block->number];
        if (neighbour->weights[b] == 0)
            continue;
        block_marginal(h, match->block, match->block->factor->values, match->order);
        match_embed(placed, block, NULL, factor->anchor, h);
        family_normal.add(factor->values, placed, neighbour->weights[b], factor->dimension);
        given += neighbour->weights[b];
    }
    match_embed(placed, block, NULL, factor->anchor, own);
    family_normal.add(factor->values, placed, -given, factor->dimension);
}

static void average_factor(const struct round *round, struct factor *factor)
{
    size_t members = 0;
    for (size_t b = 0; b < factor->block_count; b++) {
        size_t size = find_cluster(round, &factor->blocks[b], b);
        weigh(round, b, size);
        members += size;
    }
    if (!members)
        return;
    if (agree(round, factor))
        average_whole(round, factor);
    else
        for (size_t b = 0; b < factor->block_count; b++)
            average_block(round, factor, b);
    if (factor->family->location)
        normal_settle(factor->values, factor->dimension);
}

void diffusion_average(struct instance *instance, uint64_t since)
{
    const struct estimator *estimator = instance->estimator;
    struct evidence *own = instance->own;
    circles_introduce(instance);
    struct round round = {
        instance, memory_resize(NULL, instance->company_count, sizeof *round.neighbours), 0};
    struct match *matches =
        memory_resize(NULL, instance->company_count * own->block_count, sizeof *matches);
    for (size_t m = 0; m < instance->company_count; m++) {
        const struct member *member = &estimator->members[instance->company[m]];
        if (!member->evidence || member->instance == instance || member->arrival <= since)
            continue;
        struct neighbour *neighbour = &round.neighbours[round.count++];
        neighbour->position = m;
        neighbour->member = member;
        neighbour->matches = matches + m * own->block_count;
        match_evidence(own, member->evidence, neighbour->matches, NULL);
    }
    for (size_t i = 0; round.count && i < own->factor_count; i++)
        average_factor(&round, &own->factors[i]);
    free(matches);
    free(round.neighbours);
}
