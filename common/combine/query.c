/* An instance's answers, as JSON. */
#include "base/json.h"
#include "base/memory.h"
#include "combine/instance.h"
#include "combine/match.h"
#include "family/wishart.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A parameter's elements, in the order in which they are reported. */
struct element_moments {
    size_t count;
    bool known;
    double mean[MATRIX_CELLS], variance[MATRIX_CELLS];
    struct caution caution;
};

static void update(struct instance *instance, double now)
{
    instance->estimator->now = now;
    instance->estimator->rule->update(instance);
}

static struct caution caution_for(const struct instance *instance, const struct block *block,
                                  double dof)
{
    bool pad = instance->model.spec->type->counts && !block->settings.prior;
    return (struct caution){dof, pad ? 0.5 : 0};
}

static size_t element_at(const struct block *block, size_t k)
{
    return block->factor->family == &family_normal ? block->index[k] : k;
}

static void read_estimate(struct element_moments *reading, const struct instance *instance,
                          const struct block *block, const struct estimate *estimates)
{
    const struct estimate *estimate = &estimates[block->factor - instance->own->factors];
    reading->count = block->factor->family->elements(block->dimension);
    reading->known = estimate->known;
    reading->caution = caution_for(instance, block, estimate->dof);
    for (size_t k = 0; k < reading->count; k++) {
        reading->mean[k] = estimate->mean[element_at(block, k)];
        reading->variance[k] = estimate->variance[element_at(block, k)];
    }
}

/* A member's estimate from its own evidence, in our order. */
static void read_member(struct element_moments *reading, const struct instance *instance,
                        const struct block *block, const struct evidence *evidence,
                        const struct match *match)
{
    const struct factor *factor = match->block->factor;
    double h[FAMILY_SIZE], marginal[FAMILY_SIZE];
    factor_alone(h, evidence, factor);
    block_marginal(marginal, match->block, h, match->order);
    reading->count = factor->family->elements(block->dimension);
    reading->known = factor->family->moments(marginal, block->dimension, evidence->posterior,
                                             reading->mean, reading->variance);
    reading->caution = caution_for(
        instance, block, factor->noise ? fmax(WISHART_DOF(factor->noise->values), 1) : INFINITY);
    for (size_t k = 0; reading->known && k < reading->count; k++)
        reading->variance[k] *=
            evidence->posterior ? fmax(factor->count / evidence->observations, 1) : 1;
}

static void add_reading(cJSON *object, const struct block *block,
                        const struct element_moments *reading)
{
    double sd[MATRIX_CELLS], low[MATRIX_CELLS], high[MATRIX_CELLS];
    bool known = reading->known;
    for (size_t k = 0; known && k < reading->count; k++)
        known = isfinite(reading->mean[k]) && isfinite(reading->variance[k]);
    for (size_t k = 0; known && k < reading->count; k++) {
        struct interval interval = block->factor->family->interval(
            k, block->dimension, reading->mean[k], reading->variance[k], reading->caution);
        sd[k] = sqrt(reading->variance[k]);
        low[k] = fmin(interval.low, reading->mean[k]);
        high[k] = fmax(interval.high, reading->mean[k]);
    }
    json_add_numbers(object, "estimate", known ? reading->mean : NULL, reading->count);
    json_add_numbers(object, "sd", known ? sd : NULL, reading->count);
    json_add_numbers(object, "low", known ? low : NULL, reading->count);
    json_add_numbers(object, "high", known ? high : NULL, reading->count);
}

/* A covariance's elements are labelled "a,b", and its variances by their field alone if it has one.
 */
static cJSON *add_parameter(cJSON *parameters, const struct block *block)
{
    cJSON *object = cJSON_AddObjectToObject(parameters, block->parameter);
    cJSON *labels = cJSON_AddArrayToObject(object, "labels");
    size_t d = block->dimension, elements = block->factor->family->elements(d);
    char text[2 * LIMIT_NAME + 2];
    for (size_t k = 0; k < elements; k++) {
        if (elements > d)
            snprintf(text, sizeof text, "%s,%s", block->labels[k / d], block->labels[k % d]);
        cJSON_AddItemToArray(labels, cJSON_CreateString(elements > d ? text : block->labels[k]));
    }
    return object;
}

static double rounded(double probability)
{
    return round(probability * 1e4) / 1e4;
}

/* Whether the member has been compared with the instance, in any parameter. */
static bool compared(struct instance *instance, size_t member)
{
    for (size_t b = 0; member != instance->member && b < instance->own->block_count; b++)
        if (instance_relation(instance, member, b)->group)
            return true;
    return false;
}

static void report_parameter(cJSON *parameters, struct instance *instance,
                             const struct block *block)
{
    const struct estimator *estimator = instance->estimator;
    const struct estimate *pooled = &instance->pooled[block->factor - instance->own->factors];
    cJSON *object = add_parameter(parameters, block);
    struct element_moments reading;
    read_estimate(&reading, instance, block, instance->pooled);
    add_reading(object, block, &reading);
    if (instance->own->posterior) {
        cJSON_AddNullToObject(object, "alone");
    } else {
        read_estimate(&reading, instance, block, instance->alone);
        add_reading(cJSON_AddObjectToObject(object, "alone"), block, &reading);
    }
    for (size_t k = 0; k < reading.count; k++)
        reading.mean[k] = pooled->spread[element_at(block, k)];
    json_add_numbers(object, "spread",
                     pooled->known && !instance->own->posterior ? reading.mean : NULL,
                     reading.count);
    cJSON *shared = cJSON_AddObjectToObject(object, "shared_with");
    for (size_t m = 0; m < estimator->member_count; m++)
        if (compared(instance, m))
            json_add_number(
                shared, estimator->members[m].name,
                pooled->known ? rounded(instance_relation(instance, m, block->number)->probability)
                              : 0);
}

static double effective_observations(const struct instance *instance)
{
    const struct evidence *own = instance->own;
    double sum = 0;
    if (own->posterior)
        return instance->model.sample.weight * series_gain(&instance->model.sample.series);
    for (size_t c = 0; c < (own->components ? own->components : 1); c++)
        sum += own->factors[2 * c].count / own->factors[2 * c].inflation.long_run;
    return fmin(round(sum * 1e6) / 1e6, (double)instance->model.taken);
}

cJSON *instance_report(struct instance *instance, double now)
{
    update(instance, now);
    cJSON *report = cJSON_CreateObject();
    cJSON_AddStringToObject(report, "type", instance->model.spec->type->name);
    json_add_number(report, "observations", (double)instance->model.taken);
    json_add_number(report, "effective_observations", effective_observations(instance));
    json_add_number(report, "set_aside", (double)instance->model.screen.set_aside);
    cJSON *parameters = cJSON_AddObjectToObject(report, "parameters");
    for (size_t b = 0; b < instance->own->block_count; b++)
        report_parameter(parameters, instance, &instance->own->blocks[b]);
    return report;
}

static void add_verdict(cJSON *object, const struct relation *relation, double now)
{
    cJSON_AddStringToObject(object, "verdict", verdict_name(relation->verdict));
    json_add_number(object, "seconds",
                    relation->noticed ? round(fmax(now - relation->since, 0) * 1e3) / 1e3 : 0);
}

static void add_difference(cJSON *object, const struct element_moments *ours,
                           struct element_moments *theirs)
{
    double most = 0;
    bool known = ours->known && theirs->known;
    for (size_t k = 0; known && k < ours->count; k++) {
        theirs->mean[k] -= ours->mean[k];
        most = fmax(most, fabs(theirs->mean[k]) / sqrt(ours->variance[k] + theirs->variance[k]));
    }
    json_add_numbers(object, "difference", known ? theirs->mean : NULL, ours->count);
    json_add_number(object, "standard_errors", known ? most : NAN);
}

static const struct estimate *own_estimates(const struct instance *instance)
{
    return instance->own->posterior ? instance->pooled : instance->alone;
}

static void explain_member(cJSON **nodes, struct instance *instance, size_t m, double now)
{
    const struct member *member = &instance->estimator->members[m];
    struct match matches[LIMIT_FACTORS];
    match_evidence(instance->own, member->evidence, matches, NULL);
    for (size_t b = 0; b < instance->own->block_count; b++) {
        const struct block *block = &instance->own->blocks[b];
        const struct relation *relation = instance_relation(instance, m, b);
        struct element_moments ours, theirs;
        if (!matches[b].block)
            continue;
        cJSON *object = cJSON_AddObjectToObject(nodes[b], member->name);
        add_verdict(object, relation, now);
        json_add_number(object, "probability", rounded(relation->probability));
        read_estimate(&ours, instance, block, own_estimates(instance));
        read_member(&theirs, instance, block, member->evidence, &matches[b]);
        add_difference(object, &ours, &theirs);
    }
}

cJSON *instance_why(struct instance *instance, const char *only, double now)
{
    update(instance, now);
    if (instance->verdicts_due <= now)
        verdict_review(instance);
    cJSON *parameters = cJSON_CreateObject(), *nodes[LIMIT_FACTORS];
    for (size_t b = 0; b < instance->own->block_count; b++) {
        cJSON *object = add_parameter(parameters, &instance->own->blocks[b]);
        add_verdict(object, instance_relation(instance, instance->member, b), now);
        nodes[b] = cJSON_AddObjectToObject(object, "nodes");
    }
    for (size_t m = 0; m < instance->estimator->member_count; m++) {
        const struct member *member = &instance->estimator->members[m];
        if (compared(instance, m) &&
            (!only || !strcmp(only, member->name) || !strcmp(only, member->node)))
            explain_member(nodes, instance, m, now);
    }
    return parameters;
}

static void add_node(cJSON *nodes, struct instance *instance, size_t m, const struct block *block,
                     const struct element_moments *reading)
{
    cJSON *object = cJSON_CreateObject();
    size_t group = instance_relation(instance, m, block->number)->group;
    cJSON_AddItemToArray(nodes, object);
    cJSON_AddStringToObject(object, "name", instance->estimator->members[m].name);
    json_add_number(object, "group", group ? (double)group - 1 : 0);
    add_reading(object, block, reading);
}

cJSON *instance_fleet(struct instance *instance, double now)
{
    update(instance, now);
    const struct evidence *own = instance->own;
    cJSON *parameters = cJSON_CreateObject(), *nodes[LIMIT_FACTORS];
    struct element_moments reading;
    for (size_t b = 0; b < own->block_count; b++) {
        nodes[b] = cJSON_AddArrayToObject(add_parameter(parameters, &own->blocks[b]), "nodes");
        read_estimate(&reading, instance, &own->blocks[b], own_estimates(instance));
        add_node(nodes[b], instance, instance->member, &own->blocks[b], &reading);
    }
    for (size_t m = 0; m < instance->estimator->member_count; m++) {
        const struct evidence *evidence = instance->estimator->members[m].evidence;
        struct match matches[LIMIT_FACTORS];
        if (!compared(instance, m))
            continue;
        match_evidence(own, evidence, matches, NULL);
        for (size_t b = 0; b < own->block_count; b++) {
            if (!matches[b].block)
                continue;
            read_member(&reading, instance, &own->blocks[b], evidence, &matches[b]);
            add_node(nodes[b], instance, m, &own->blocks[b], &reading);
        }
    }
    return parameters;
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

static const char TOO_EARLY[] = "there are too few observations so far";

cJSON *instance_predict(struct instance *instance, const double *row, double now,
                        struct error *error)
{
    const struct model *model = &instance->model;
    struct prediction prediction = {0};
    if (!check_given(model->spec, row, error))
        return NULL;
    update(instance, now);
    if (!model->spec->type->predict(model, (struct belief){instance->own, instance->pooled}, row,
                                    &prediction)) {
        error_set(error, TOO_EARLY);
        return NULL;
    }
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToObject(object, "labels",
                          cJSON_CreateStringArray(prediction.labels, (int)prediction.count));
    json_add_numbers(object, "mean", prediction.mean, prediction.count);
    json_add_numbers(object, "sd", prediction.sd, prediction.count);
    json_add_numbers(object, "low", prediction.low, prediction.count);
    json_add_numbers(object, "high", prediction.high, prediction.count);
    return object;
}

cJSON *instance_score(struct instance *instance, const double *row, double now, struct error *error)
{
    const struct model *model = &instance->model;
    struct score score = {0};
    update(instance, now);
    if (!model->spec->type->score(model, (struct belief){instance->own, instance->pooled}, row,
                                  &score)) {
        error_set(error, TOO_EARLY);
        return NULL;
    }
    cJSON *object = cJSON_CreateObject();
    json_add_number(object, "log_density", score.log_density);
    json_add_number(object, "tail_probability", score.tail_probability);
    if (score.component)
        json_add_number(object, "component", (double)score.component);
    return object;
}
