/* An instance's results. */
#include "base/memory.h"
#include "base/work.h"
#include "combine/aside.h"
#include "combine/instance.h"
#include "combine/match.h"
#include "combine/newcomer/newcomer.h"
#include "family/wishart.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A parameter's elements, in the order in which they are reported. */
struct element_moments {
    size_t count;
    bool known;
    double mean[MATRIX_CELLS], variance[MATRIX_CELLS];
    struct small_sample correction;
};

static struct small_sample correction_for(const struct instance *instance,
                                          const struct block *block, double dof)
{
    bool pad = instance->model.spec->type->counts && !block->settings.prior;
    return (struct small_sample){dof, pad ? 0.5 : 0};
}

static void read_estimate(struct element_moments *reading, const struct instance *instance,
                          const struct block *block, const struct estimate *estimates)
{
    const struct estimate *estimate = &estimates[block->factor - instance->own->factors];
    reading->count = block->factor->family->elements(block->dimension);
    reading->known = estimate->known;
    reading->correction = correction_for(instance, block, estimate->dof);
    for (size_t k = 0; k < reading->count; k++) {
        reading->mean[k] = estimate->mean[block_element(block, k)];
        reading->variance[k] = estimate->variance[block_element(block, k)];
    }
}

/* A member's estimate from its own evidence, in our order. */
static void read_member(struct element_moments *reading, const struct instance *instance,
                        const struct block *block, const struct evidence *evidence,
                        const struct match *match)
{
    const struct factor *factor = match->block->factor;
    double h[FAMILY_SIZE], marginal[FAMILY_SIZE];
    double scale = instance->estimator->rule->read_factor(h, evidence, factor);
    block_marginal(marginal, match->block, h, match->order);
    reading->count = factor->family->elements(block->dimension);
    reading->known = factor->family->moments(marginal, block->dimension, evidence->posterior,
                                             reading->mean, reading->variance);
    reading->correction = correction_for(
        instance, block, factor->noise ? fmax(WISHART_DOF(factor->noise->values), 1) : INFINITY);
    for (size_t k = 0; reading->known && k < reading->count; k++)
        reading->variance[k] *= scale;
}

static struct marginals summarise(struct instance_result *result, const struct block *block,
                                  const struct element_moments *reading)
{
    double sd[MATRIX_CELLS], low[MATRIX_CELLS], high[MATRIX_CELLS];
    bool known = reading->known;
    for (size_t k = 0; known && k < reading->count; k++)
        known = isfinite(reading->mean[k]) && isfinite(reading->variance[k]);
    for (size_t k = 0; known && k < reading->count; k++) {
        struct interval interval = block->factor->family->interval(
            k, block->dimension, reading->mean[k], reading->variance[k], reading->correction);
        sd[k] = sqrt(reading->variance[k]);
        low[k] = fmin(interval.low, reading->mean[k]);
        high[k] = fmax(interval.high, reading->mean[k]);
    }
    return (struct marginals){result_numbers(result, known ? reading->mean : NULL, reading->count),
                              result_numbers(result, known ? sd : NULL, reading->count),
                              result_numbers(result, known ? low : NULL, reading->count),
                              result_numbers(result, known ? high : NULL, reading->count)};
}

static double standing_for(const struct relation *relation, double now)
{
    return relation->noticed ? fmax(now - relation->since, 0) : 0;
}

static size_t group_of(const struct relation *relation)
{
    return relation->group ? relation->group - 1U : 0;
}

/* Whether one of the company has been compared with the instance, in any parameter. */
static bool compared(const struct instance *instance, size_t position)
{
    bool other = instance->company[position] != instance->member &&
                 instance_has_companion(instance, position);
    for (size_t b = 0; other && b < instance->own->block_count; b++)
        if (instance_relation(instance, position, b)->group)
            return true;
    return false;
}

static void add_parameter(struct instance_result *result, const struct instance *instance,
                          const struct block *block, double now)
{
    const struct estimate *pooled = &instance->pooled[block->factor - instance->own->factors];
    const struct relation *own = instance_relation_to(instance, instance->member, block->number);
    struct arena *arena = &result->arena;
    size_t d = block->dimension, count = block->factor->family->elements(d);
    struct parameter_result *parameter = &result->parameters[result->count++];
    *parameter = (struct parameter_result){
        .name = arena_text(arena, block->parameter),
        .labels = arena_new(arena, count, sizeof(char *)),
        .count = count,
        .side = block->factor->family->noise ? d : 0,
        .verdict = own->verdict,
        .seconds = standing_for(own, now),
        .group = group_of(own),
        .others = arena_new(arena, instance->company_count + 1, sizeof(struct comparison))};
    /* A covariance's elements are labelled "a,b", but a lone variance by its field. */
    for (size_t k = 0; k < count; k++)
        parameter->labels[k] = arena_keep(
            arena, count > d ? memory_format("%s,%s", block->labels[k / d], block->labels[k % d])
                             : memory_text(block->labels[k]));
    work_pause(instance->model.spec);
    struct element_moments reading;
    read_estimate(&reading, instance, block, instance->pooled);
    parameter->pooled = summarise(result, block, &reading);
    reading.known = false;
    if (result->has_alone)
        read_estimate(&reading, instance, block, instance->alone);
    parameter->alone = summarise(result, block, &reading);
    for (size_t k = 0; k < count; k++)
        reading.mean[k] = pooled->spread[block_element(block, k)];
    parameter->spread =
        result_numbers(result, pooled->known && result->has_alone ? reading.mean : NULL, count);
}

static void take_from_fleet(struct instance_result *result, const struct instance *instance,
                            const struct block *block, const struct forecast *forecast)
{
    struct parameter_result *parameter = &result->parameters[block->number];
    double before = 0, mean[MATRIX_SIDE] = {0}, squares[MATRIX_SIDE] = {0};
    for (size_t i = 0; i < forecast->count; before += forecast->lines[i++].share) {
        const struct forecast_line *line = &forecast->lines[i];
        const double *spread = line->estimates[block->factor - instance->own->factors].spread;
        struct element_moments reading;
        read_estimate(&reading, instance, block, line->estimates);
        struct marginals marginals = summarise(result, block, &reading);
        if (!i)
            parameter->pooled = marginals;
        for (size_t k = 0; k < reading.count; k++) {
            double gap = reading.mean[k] - mean[k], part = line->share / (before + line->share);
            mean[k] += part * gap;
            squares[k] +=
                line->share * pow(spread[block_element(block, k)], 2) + before * part * gap * gap;
            parameter->spread[k] = sqrt(squares[k]);
            forecast_blend(parameter->pooled, marginals, k, before, line->share);
        }
    }
    result->fleet = forecast->fleet;
}

static void explain(struct instance_result *result, struct comparison *other,
                    const struct instance *instance, const struct block *block,
                    const struct evidence *evidence, const struct match *match, bool fleet)
{
    struct element_moments ours, theirs;
    work_pause(instance->model.spec);
    read_estimate(&ours, instance, block, result->has_alone ? instance->alone : instance->pooled);
    read_member(&theirs, instance, block, evidence, match);
    other->explained = true;
    if (fleet)
        other->own = summarise(result, block, &theirs);
    double most = 0;
    bool known = ours.known && theirs.known;
    for (size_t k = 0; known && k < ours.count; k++) {
        theirs.mean[k] -= ours.mean[k];
        most = fmax(most, fabs(theirs.mean[k]) / sqrt(ours.variance[k] + theirs.variance[k]));
    }
    other->difference = result_numbers(result, known ? theirs.mean : NULL, ours.count);
    other->standard_errors = known ? most : NAN;
}

static void add_member(struct instance_result *result, const struct instance *instance,
                       size_t position, const char *only, bool fleet, double now)
{
    const struct member *member = &instance->estimator->members[instance->company[position]];
    const char *name = arena_text(&result->arena, member->name);
    /* Under `diffusion` a reload leaves siblings their verdicts, but no evidence until a step. */
    bool wanted =
        member->evidence && (!only || !strcmp(only, member->name) || !strcmp(only, member->node));
    struct match matches[LIMIT_FACTORS];
    if (wanted)
        match_evidence(instance->own, member->evidence, matches, NULL);
    for (size_t b = 0; b < instance->own->block_count; b++) {
        const struct block *block = &instance->own->blocks[b];
        const struct relation *relation = instance_relation(instance, position, b);
        bool known = instance->pooled[block->factor - instance->own->factors].known;
        struct comparison *other =
            result_compare(&result->parameters[b], name,
                           known ? round(relation->probability * 1e4) / 1e4 : 0, relation->verdict);
        other->seconds = standing_for(relation, now);
        other->group = group_of(relation);
        if (wanted && matches[b].block)
            explain(result, other, instance, block, member->evidence, &matches[b], fleet);
    }
}

/* One that is asked for by name and is not of the company has a difference, but no verdict. */
static void add_stranger(struct instance_result *result, const struct instance *instance,
                         const struct estimator *estimator, const char *name, bool fleet)
{
    const struct member *member = estimator->members, *end = member + estimator->member_count;
    while (member < end && !(member->name && !strcmp(member->name, name)))
        member++;
    if (member == end || instance_relation_to(instance, (size_t)(member - estimator->members), 0))
        return;
    const struct evidence *evidence = member->instance && !estimator->rule->blends
                                          ? estimator->rule->evidence(member->instance)
                                          : member->evidence;
    struct match matches[LIMIT_FACTORS];
    if (!evidence || !evidence->observations)
        return;
    match_evidence(instance->own, evidence, matches, NULL);
    name = arena_text(&result->arena, name);
    for (size_t b = 0; b < instance->own->block_count; b++)
        if (matches[b].block)
            explain(result, result_compare(&result->parameters[b], name, NAN, VERDICT_UNDECIDED),
                    instance, &instance->own->blocks[b], evidence, &matches[b], fleet);
}

struct instance_result *instance_result(const struct instance *instance, const char *only,
                                        bool fleet, double now)
{
    const struct instance *original = instance; /* a preview has no memory of rows */
    struct forecast *forecast = newcomer_forecast(instance->estimator, instance);
    instance = instance_current(instance);
    const struct estimator *estimator = instance->estimator;
    const struct evidence *own = instance->own;
    struct instance_result *result = memory_new(1, sizeof *result);
    result->source = arena_text(&result->arena, estimator->members[instance->member].name);
    result->type = instance->model.spec->type->name;
    result->observations = (double)instance->model.taken;
    result->effective_observations = estimator->rule->effective_observations(instance);
    result->set_aside = (double)screen_set_aside(&instance->model.screen);
    result->has_alone = !estimator->rule->blends;
    result->parameters = arena_new(&result->arena, own->block_count, sizeof *result->parameters);
    for (size_t b = 0; b < own->block_count; b++)
        add_parameter(result, instance, &own->blocks[b], now);
    for (size_t b = 0; forecast && b < own->block_count; b++)
        take_from_fleet(result, instance, &own->blocks[b], forecast);
    forecast_free(forecast);
    aside_add(result, original);
    for (size_t i = 0; i < instance->company_count; i++)
        if (compared(instance, i))
            add_member(result, instance, i, only, fleet, now);
    if (only && *only && estimator->instances > LIMIT_ALL_PAIRS)
        add_stranger(result, instance, original->estimator, only, fleet);
    return result;
}

static bool check_given(const struct model_spec *spec, const double *row, struct error *error)
{
    size_t missing = 0;
    for (size_t k = 0; k < spec->fields.count; k++) {
        if (spec->response && isnan(row[k]))
            return error_set(error, "a value is needed for `%s`", spec->fields.items[k]);
        missing += isnan(row[k]) != 0;
    }
    return missing || spec->response ||
           error_set(error, "every field is given, so none is left to predict");
}

bool instance_has_line(const struct instance *instance)
{
    return instance->pooled->known && (!instance->own->factors->noise || instance->pooled[1].known);
}

const char *instance_unsupplied(const struct instance *instance)
{
    const struct estimator *estimator = instance->estimator;
    const struct factor *line = instance->own->factors;
    if (!estimator->spec->response || instance->model.taken || !instance->pooled->known)
        return NULL;
    for (size_t b = 0; b < line->block_count; b++) {
        bool supplied = line->blocks[b].settings.prior;
        for (size_t m = 0; !supplied && m < instance->company_count; m++) {
            const struct evidence *theirs = estimator->members[instance->company[m]].evidence;
            struct match matches[LIMIT_FACTORS];
            if (!theirs || !theirs->observations)
                continue;
            match_evidence(instance->own, theirs, matches, NULL);
            supplied = matches[b].block;
        }
        if (!supplied)
            return line->blocks[b].parameter;
    }
    return NULL;
}

static bool check_supplied(const struct instance *instance, struct error *error)
{
    const char *parameter = instance_unsupplied(instance);
    return !parameter ||
           error_set(error,
                     "this node has no readings yet, and no peer shares `%s` with it; "
                     "look for `share: never`",
                     parameter);
}

static const char TOO_EARLY[] = "there are too few observations so far";

/* Frees the forecast. */
static bool predict_by(struct forecast *forecast, const double *row, struct prediction *prediction)
{
    if (!forecast)
        return false;
    forecast_predict(forecast, row, prediction);
    forecast_free(forecast);
    return true;
}

bool newcomer_predict(struct estimator *estimator, const double *row, struct prediction *prediction,
                      struct error *error)
{
    struct forecast *forecast = newcomer_forecast(estimator, NULL);
    if (forecast && check_given(estimator->spec, row, error))
        return predict_by(forecast, row, prediction);
    forecast_free(forecast);
    return false;
}

bool instance_predict(const struct instance *instance, const double *row,
                      struct prediction *prediction, struct error *error)
{
    const struct model *model = &instance->model;
    *prediction = (struct prediction){0};
    if (!check_given(model->spec, row, error))
        return false;
    if (predict_by(newcomer_forecast(instance->estimator, instance), row, prediction))
        return true;
    instance = instance_current(instance);
    if (!check_supplied(instance, error))
        return false;
    return model->spec->type->predict(model, (struct belief){instance->own, instance->pooled}, row,
                                      prediction) ||
           error_set(error, TOO_EARLY);
}

bool instance_score(const struct instance *instance, const double *row, struct score *score,
                    struct error *error)
{
    const struct model *model = &instance->model;
    *score = (struct score){0};
    struct forecast *forecast = newcomer_forecast(instance->estimator, instance);
    if (forecast) {
        forecast_score(forecast, row, score);
        forecast_free(forecast);
        return true;
    }
    instance = instance_current(instance);
    if (!check_supplied(instance, error))
        return false;
    return model->spec->type->score(model, (struct belief){instance->own, instance->pooled}, row,
                                    score) ||
           error_set(error, TOO_EARLY);
}
