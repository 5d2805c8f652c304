#include "combine/traits.h"

#include "base/memory.h"
#include "combine/instance.h"
#include "combine/match.h"
#include "math/special.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Standard errors from fewer rows are too unsure to go by. */
static const double FEWEST_ROWS = 30;
/* While the usual source has fewer, those that have enough may be only one make of several. So
 * they go ahead without the rest only once they are settled, and too many to agree by luck. */
static const double SETTLED_ROWS = 4 * FEWEST_ROWS, SETTLED_SOURCES = 6, QUORUM = 0.75;
/* Unless nearly all sources are worth this many independent rows, some may have shown only one part
 * of a cycle: a machine at rest, or a panel before dawn. */
static const double INDEPENDENT_ROWS = 10, VARIED_SHARE = 0.85;
static const double SCREENED_SHARE = 0.05;
/* A sharp mode, such as a machine at rest, differs between sound units by amounts that are certain
 * and of no account. This part of the distance between the modes is a difference that matters. */
static const double MODE_TOLERANCE = 0.1;

struct witness {
    struct evidence *evidence; /* with a reference; NULL for a free place */
    struct match matches[LIMIT_FACTORS];
    struct trait *traits; /* of an own instance */
    size_t trait_count, trait_capacity;
};

struct trait_survey {
    const struct estimator *estimator;
    const struct evidence *shape;
    struct witness *witnesses; /* one per member */
    bool provisional;
};

bool traits_comparable(const struct estimator *estimator)
{
    return estimator->living > 2 && !estimator->rule->blends && evidence_name(estimator->shape, 0);
}

/* With every row so far, where that needs no fit. */
static struct evidence *evidence_of(const struct member *member)
{
    const struct model *model = member->instance ? &member->instance->model : NULL;
    if (model && model->taken && !model->state) {
        struct evidence *fresh = model_shape(model->spec, 0);
        model->spec->type->summarise(model, fresh);
        return fresh;
    }
    if (member->evidence)
        member->evidence->references++;
    return member->evidence;
}

/* Mixtures are matched to an own instance with the commonest number of components. */
static const struct evidence *common_shape(const struct estimator *estimator)
{
    const struct evidence *shape = estimator->shape;
    size_t votes[LIMIT_COMPONENTS + 1] = {0}, most = 0;
    for (size_t m = 0; estimator->shape->components && m < estimator->member_count; m++) {
        const struct instance *instance = estimator->members[m].instance;
        if (instance && instance->own->observations >= FEWEST_ROWS &&
            ++votes[instance->own->components] > most) {
            shape = instance->own;
            most++;
        }
    }
    return shape;
}

static const struct factor *factor_of(const struct trait_survey *survey, size_t member,
                                      const struct block *block)
{
    const struct block *theirs = survey->witnesses[member].matches[block->number].block;
    return theirs ? theirs->factor : NULL;
}

/* A fault looks like slow wandering, which would widen the unit's error until it hid. So none may
 * claim more than twice the fleet's median. Returns that limit, or NAN if there is no quorum. */
static double most_inflation(struct trait_survey *survey, const struct block *block)
{
    size_t members = survey->estimator->member_count, present = 0, informed = 0, varied = 0;
    double *inflations = memory_new(2 * members, sizeof *inflations), *rows = inflations + members;
    for (size_t m = 0; m < members; m++) {
        const struct factor *factor = factor_of(survey, m, block);
        present += factor != NULL;
        if (factor && factor->count >= FEWEST_ROWS) {
            inflations[informed] = factor->inflation.long_run;
            rows[informed++] = factor->count;
            varied += factor->count >= INDEPENDENT_ROWS * factor->inflation.long_run;
        }
    }
    bool quorum =
        informed &&
        ((double)informed >= QUORUM * (double)present ||
         ((double)informed >= SETTLED_SOURCES && special_median(rows, informed) >= SETTLED_ROWS));
    double most = quorum ? 2 * special_median(inflations, informed) : NAN;
    survey->provisional |=
        block->factor->family->location && (double)varied < VARIED_SHARE * (double)informed;
    free(inflations);
    return most;
}

static enum trait_scale scale_of(const struct family *family)
{
    return family->location ? TRAIT_PLAIN : family->noise ? TRAIT_VARIANCE : TRAIT_ROOT;
}

/* Fills one measure for each of the block's labels, or leaves them NAN. */
static void measure(const struct trait_survey *survey, size_t member, const struct block *block,
                    double most_inflation, struct measure *measures)
{
    const struct factor *factor = factor_of(survey, member, block);
    const struct match *match = &survey->witnesses[member].matches[block->number];
    double h[FAMILY_SIZE], marginal[FAMILY_SIZE], mean[MATRIX_CELLS], variance[MATRIX_CELLS];
    size_t d = block->dimension;
    for (size_t k = 0; k < d; k++)
        measures[k] = (struct measure){NAN, NAN};
    if (!factor || factor->count < FEWEST_ROWS)
        return;
    survey->estimator->rule->read_factor(h, survey->witnesses[member].evidence, factor);
    block_marginal(marginal, match->block, h, match->order);
    if (!factor->family->moments(marginal, d, false, mean, variance))
        return;
    enum trait_scale scale = scale_of(factor->family);
    for (size_t k = 0; k < d; k++) {
        size_t at = scale == TRAIT_VARIANCE ? k * d + k : k;
        double value = mean[at];
        double error = sqrt(variance[at] * fmin(most_inflation / factor->inflation.long_run, 1));
        if (scale == TRAIT_VARIANCE)
            measures[k] = (struct measure){log(value) / 2, error / value / 2};
        else if (scale == TRAIT_ROOT)
            measures[k] = (struct measure){sqrt(value), sqrt(value + error) - sqrt(value)};
        else
            measures[k] = (struct measure){value, error};
    }
}

static bool is_known(struct measure measure)
{
    return isfinite(measure.value) && isfinite(measure.error);
}

static double tolerance_of(const struct trait_survey *survey, const struct block *block, size_t k)
{
    struct outlines modes = {0};
    double low = INFINITY, high = -INFINITY;
    if (block->factor->component)
        match_outlines(survey->shape, survey->shape, &modes);
    for (size_t c = 0; c < modes.count; c++) {
        low = fmin(low, modes.mean[c][k]);
        high = fmax(high, modes.mean[c][k]);
    }
    return fmax(block->settings.tolerance, MODE_TOLERANCE * (high - low));
}

static void add_traits(struct trait_survey *survey, const struct block *block, size_t k,
                       const struct measure *all)
{
    size_t members = survey->estimator->member_count, d = block->dimension, count = 0;
    struct measure *known = memory_new(members, sizeof *known);
    for (size_t m = 0; m < members; m++)
        if (is_known(all[m * d + k]))
            known[count++] = all[m * d + k];
    struct trait trait = {.label = block->labels[k],
                          .scale = scale_of(block->factor->family),
                          .majority = majority_find(known, count),
                          .tolerance = tolerance_of(survey, block, k)};
    free(known);
    for (size_t m = 0; trait.majority.count && m < members; m++) {
        struct witness *witness = &survey->witnesses[m];
        if (!survey->estimator->members[m].instance || !is_known(all[m * d + k]))
            continue;
        trait.parameter = witness->matches[block->number].block->parameter;
        trait.own = all[m * d + k];
        witness->traits = memory_grow(witness->traits, witness->trait_count,
                                      &witness->trait_capacity, sizeof trait);
        witness->traits[witness->trait_count++] = trait;
    }
}

static void survey_block(struct trait_survey *survey, const struct block *block)
{
    /* Within a mode, scatter mostly shows how the fit happened to cut the readings. */
    if (block->factor->component && block->factor->family->noise)
        return;
    double most = most_inflation(survey, block);
    if (isnan(most))
        return;
    size_t members = survey->estimator->member_count, d = block->dimension;
    struct measure *all = memory_new(members * d, sizeof *all);
    for (size_t m = 0; m < members; m++)
        measure(survey, m, block, most, all + m * d);
    for (size_t k = 0; k < d; k++)
        add_traits(survey, block, k, all);
    free(all);
}

/* Whether a quarter of the instances have set many rows aside. Their evidence then leaves out a
 * part of the fleet's ordinary life, and those that kept it would seem odd. */
static bool is_screened(const struct estimator *estimator)
{
    size_t screened = 0;
    for (size_t m = 0; m < estimator->member_count; m++) {
        const struct instance *instance = estimator->members[m].instance;
        screened += instance && (double)instance_set_aside(instance, NULL) >
                                    SCREENED_SHARE * (double)instance_rows(instance);
    }
    return screened > 1 && 4 * screened > estimator->instances;
}

void traits_visit(const struct estimator *estimator, traits_visitor *visit, void *context)
{
    if (is_screened(estimator))
        return;
    struct trait_survey survey = {estimator, common_shape(estimator),
                                  .witnesses =
                                      memory_new(estimator->member_count, sizeof(struct witness))};
    size_t alike = 0;
    for (size_t m = 0; m < estimator->member_count; m++) {
        struct witness *witness = &survey.witnesses[m];
        witness->evidence = evidence_of(&estimator->members[m]);
        if (!witness->evidence || witness->evidence->components != survey.shape->components)
            continue;
        match_evidence(survey.shape, witness->evidence, witness->matches, NULL);
        alike++;
    }
    /* Mixtures that have found different modes have no parameters in common. */
    bool comparable =
        !survey.shape->components || (double)alike >= QUORUM * (double)estimator->living;
    for (size_t b = 0; comparable && b < survey.shape->block_count; b++)
        survey_block(&survey, &survey.shape->blocks[b]);
    for (size_t m = 0; m < estimator->member_count; m++) {
        struct witness *witness = &survey.witnesses[m];
        for (size_t i = 0; i < witness->trait_count; i++)
            witness->traits[i].provisional = survey.provisional;
        if (witness->trait_count)
            visit(context, estimator->members[m].value, witness->traits, witness->trait_count);
        free(witness->traits);
    }
    for (size_t m = 0; m < estimator->member_count; m++)
        evidence_release(survey.witnesses[m].evidence);
    free(survey.witnesses);
}

struct inquest {
    const char *value, *parameter;
    bool outstanding;
};

static void on_traits(void *context, const char *value, const struct trait *traits, size_t count)
{
    /* Groups part well before a unit is odd. */
    static const double PART_OF_BOUND = 1.0 / 3;
    struct inquest *inquest = context;
    for (const struct trait *trait = traits; trait < traits + count; trait++) {
        /* The steadiest units of a troubled fleet have not gone anywhere. */
        double gap = trait->own.value - trait->majority.centre;
        gap = trait->scale == TRAIT_VARIANCE ? gap : fabs(gap);
        inquest->outstanding |=
            !strcmp(value, inquest->value) && !strcmp(trait->parameter, inquest->parameter) &&
            gap > PART_OF_BOUND * majority_bound(&trait->majority, trait->own.error);
    }
}

bool traits_stand_out(const struct instance *instance, const char *parameter)
{
    const struct estimator *estimator = instance->estimator;
    struct inquest inquest = {estimator->members[instance->member].value, parameter,
                              !traits_comparable(estimator)};
    if (!inquest.outstanding)
        traits_visit(estimator, on_traits, &inquest);
    return inquest.outstanding;
}
