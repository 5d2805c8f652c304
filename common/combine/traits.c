#include "combine/traits.h"

#include "base/memory.h"
#include "base/work.h"
#include "combine/match.h"
#include "combine/measures.h"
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

struct trait_survey {
    const struct estimator *estimator;
    const struct evidence *shape;
    size_t labels;
    struct label_moments *moments; /* for each member, one per label */
    struct trait *traits;          /* one per label, but for a unit's own part */
    double *most_inflations;       /* likewise */
    bool provisional;
};

bool traits_comparable(const struct estimator *estimator)
{
    return estimator->living > 2 && !estimator->rule->blends && evidence_name(estimator->shape, 0);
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

static const struct label_moments *moments_at(const struct trait_survey *survey, size_t member,
                                              size_t label)
{
    return &survey->moments[member * survey->labels + label];
}

/* A fault looks like slow wandering, which would widen the unit's error until it hid. So none may
 * claim more than twice the fleet's median. Returns that limit, or NAN if there is no quorum. */
static double most_inflation(struct trait_survey *survey, const struct block *block, size_t label)
{
    size_t members = survey->estimator->member_count, present = 0, informed = 0, varied = 0;
    double *inflations = memory_new(2 * members, sizeof *inflations), *rows = inflations + members;
    for (size_t m = 0; m < members; m++) {
        const struct label_moments *moments = moments_at(survey, m, label);
        present += moments->parameter != NULL;
        if (moments->rows >= FEWEST_ROWS) {
            inflations[informed] = moments->inflation;
            rows[informed++] = moments->rows;
            varied += moments->rows >= INDEPENDENT_ROWS * moments->inflation;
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

static struct measure measure(const struct trait_survey *survey, size_t member, size_t label)
{
    const struct label_moments *moments = moments_at(survey, member, label);
    return moments->rows < FEWEST_ROWS
               ? (struct measure){NAN, NAN}
               : measure_of(moments, survey->traits[label].scale, survey->most_inflations[label]);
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

/* `label` is the block's first. */
static void survey_block(struct trait_survey *survey, const struct block *block, size_t label)
{
    /* Within a mode, scatter mostly shows how the fit happened to cut the readings. */
    if (block->factor->component && block->factor->family->noise)
        return;
    double most = most_inflation(survey, block, label);
    if (isnan(most))
        return;
    struct measure *known = memory_new(survey->estimator->member_count, sizeof *known);
    for (size_t k = 0; k < block->dimension; k++, label++) {
        survey->most_inflations[label] = most;
        survey->traits[label] = (struct trait){.label = block->labels[k],
                                               .scale = measure_scale(block->factor->family),
                                               .tolerance = tolerance_of(survey, block, k)};
        size_t count = 0;
        for (size_t m = 0; m < survey->estimator->member_count; m++) {
            known[count] = measure(survey, m, label);
            count += measure_is_known(known[count]);
        }
        survey->traits[label].majority = majority_find(known, count);
    }
    free(known);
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

/* Returns whether it has the shape's components. */
static bool read_member(struct trait_survey *survey, size_t m)
{
    const struct member *member = &survey->estimator->members[m];
    const struct label_moments *fresh = member->instance ? moments_of(member->instance) : NULL;
    struct label_moments *out = survey->moments + m * survey->labels;
    bool alike = member->evidence && member->evidence->components == survey->shape->components;
    if (fresh)
        memcpy(out, fresh, survey->labels * sizeof *out);
    else
        moments_read(out, survey->estimator, survey->shape, alike ? member->evidence : NULL);
    return alike;
}

static struct trait_survey *traits_survey(const struct estimator *estimator)
{
    struct trait_survey *survey = memory_new(1, sizeof *survey);
    *survey = (struct trait_survey){.estimator = estimator, .shape = common_shape(estimator)};
    if (is_screened(estimator))
        return survey;
    const struct evidence *shape = survey->shape;
    survey->labels = moments_count(shape);
    survey->moments =
        memory_resize(NULL, estimator->member_count * survey->labels, sizeof *survey->moments);
    survey->traits = memory_new(survey->labels, sizeof *survey->traits);
    survey->most_inflations = memory_new(survey->labels, sizeof *survey->most_inflations);
    size_t alike = 0;
    for (size_t m = 0; m < estimator->member_count; m++)
        alike += read_member(survey, m);
    /* Mixtures that have found different modes have no parameters in common. */
    bool comparable = !shape->components || (double)alike >= QUORUM * (double)estimator->living;
    for (size_t b = 0, label = 0; comparable && b < shape->block_count;
         label += shape->blocks[b++].dimension)
        survey_block(survey, &shape->blocks[b], label);
    return survey;
}

void traits_free(struct trait_survey *survey)
{
    if (!survey)
        return;
    free(survey->moments);
    free(survey->traits);
    free(survey->most_inflations);
    free(survey);
}

/* Returns false if the member cannot be compared in this label. */
static bool find_trait(const struct trait_survey *survey, size_t member, size_t label,
                       struct trait *trait)
{
    *trait = survey->traits[label];
    trait->parameter = moments_at(survey, member, label)->parameter;
    trait->own = measure(survey, member, label);
    trait->provisional = survey->provisional;
    return trait->majority.count && measure_is_known(trait->own);
}

void traits_visit(const struct estimator *estimator, traits_visitor *visit, void *context)
{
    struct trait_survey *survey = traits_survey(estimator);
    struct trait *traits = memory_new(survey->labels, sizeof *traits);
    for (size_t m = 0; m < estimator->member_count; m++) {
        size_t count = 0;
        work_pause(NULL);
        for (size_t label = 0; estimator->members[m].instance && label < survey->labels; label++)
            count += find_trait(survey, m, label, &traits[count]);
        if (count)
            visit(context, estimator->members[m].value, traits, count);
    }
    free(traits);
    traits_free(survey);
}

bool traits_stand_out(const struct instance *instance, const char *parameter)
{
    /* Groups part well before a unit is odd. */
    static const double PART_OF_BOUND = 1.0 / 3;
    if (!traits_comparable(instance->estimator))
        return true;
    struct trait_survey **survey = &instance->estimator->survey;
    if (!*survey)
        *survey = traits_survey(instance->estimator);
    for (size_t label = 0; label < (*survey)->labels; label++) {
        struct trait trait;
        if (!find_trait(*survey, instance->member, label, &trait) ||
            strcmp(trait.parameter, parameter) != 0)
            continue;
        /* The steadiest units of a troubled fleet have not gone anywhere. */
        double gap = trait.own.value - trait.majority.centre;
        if ((trait.scale == TRAIT_VARIANCE ? gap : fabs(gap)) >
            PART_OF_BOUND * majority_bound(&trait.majority, trait.own.error))
            return true;
    }
    return false;
}
