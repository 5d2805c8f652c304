#include "base/digest.h"
#include "base/memory.h"
#include "base/work.h"
#include "combine/circles.h"
#include "combine/instance.h"
#include "combine/late.h"
#include "combine/match.h"
#include "model/prior.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Under `none` nothing has a name to be shared under, so `pool` finds no company. */
static const struct combiner *const COMBINERS[] = {[RULE_POOL] = &combiner_pool,
                                                   [RULE_DIFFUSION] = &combiner_diffusion,
                                                   [RULE_NONE] = &combiner_pool};

bool rule_blends(const struct model_spec *spec)
{
    return COMBINERS[spec->rule]->blends;
}

static void take_spec(struct estimator *estimator, const struct model_spec *spec)
{
    evidence_release(estimator->shape);
    evidence_release(estimator->prior);
    estimator->spec = spec;
    estimator->shape = model_shape(spec, model_most_components(spec));
    estimator->prior = prior_new(spec, estimator->shape->components);
}

struct estimator *estimator_new(const struct model_spec *spec, const char *node)
{
    struct estimator *estimator = memory_new(1, sizeof *estimator);
    estimator->rule = COMBINERS[spec->rule];
    estimator->node = memory_text(node);
    take_spec(estimator, spec);
    estimator->interval = 1;
    return estimator;
}

static void members_changed(struct estimator *estimator)
{
    if (estimator->rule->members_changed)
        estimator->rule->members_changed(estimator);
}

static void remove_member(struct estimator *estimator, struct member *member)
{
    estimator_drop_preview(estimator);
    char *texts[] = {member->name, member->node, member->model, member->value};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    if (!member->instance)
        evidence_release(member->evidence);
    *member = (struct member){0};
    estimator->living--;
    circles_drop(estimator);
    members_changed(estimator);
}

void estimator_free(struct estimator *estimator)
{
    if (!estimator)
        return;
    for (size_t m = 0; m < estimator->member_count; m++)
        instance_free(estimator->members[m].instance);
    for (size_t m = 0; m < estimator->member_count; m++)
        if (estimator->members[m].name)
            remove_member(estimator, &estimator->members[m]);
    estimator_drop_preview(estimator);
    circles_drop(estimator);
    evidence_release(estimator->shape);
    evidence_release(estimator->prior);
    free(estimator->members);
    free(estimator->node);
    free(estimator);
}

static struct member *add_member(struct estimator *estimator, bool own, const char *node,
                                 const char *model, const char *value)
{
    char *name = memory_format("%s%s%s", node, *value ? "/" : "", value);
    bool ambiguous = !strcmp(node, estimator->node) && strcmp(model, estimator->spec->name) != 0;
    size_t place = estimator->member_count;
    for (size_t m = estimator->member_count; m-- > 0;) {
        if (!estimator->members[m].name)
            place = m;
        else if (!own || !estimator->members[m].instance)
            ambiguous |= !strcmp(estimator->members[m].name, name);
    }
    if (ambiguous) {
        char *plain = name;
        name = memory_format("%s:%s", plain, model);
        free(plain);
    }
    if (place == estimator->member_count)
        estimator->members =
            memory_resize(estimator->members, ++estimator->member_count, sizeof(struct member));
    estimator->living++;
    circles_drop(estimator);
    estimator->members[place] =
        (struct member){.name = name,
                        .node = memory_text(node),
                        .model = memory_text(model),
                        .value = memory_text(value),
                        .lot = digest_of(own ? value : name, strlen(own ? value : name)),
                        .admission = ++estimator->admissions};
    return &estimator->members[place];
}

static struct member *find_record(const struct estimator *estimator, const char *node,
                                  const char *model, const char *value)
{
    /* Records mostly come after the own instances, which may be thousands. */
    for (size_t m = estimator->member_count, left = estimator->living - estimator->instances;
         left;) {
        struct member *member = &estimator->members[--m];
        if (!member->name || member->instance)
            continue;
        if (!strcmp(member->value, value) && !strcmp(member->node, node) &&
            !strcmp(member->model, model))
            return member;
        left--;
    }
    return NULL;
}

/* Makes an instance that has no rows, and no company but itself. */
static void instance_open(struct instance *instance, struct estimator *estimator, size_t member)
{
    *instance = (struct instance){
        .estimator = estimator,
        .member = member,
        .company = memory_copy(&(uint32_t){(uint32_t)member}, 1, sizeof(uint32_t)),
        .company_count = 1,
        .admissions = estimator->admissions,
        .verdicts_due = INFINITY};
    estimator->members[member].instance = instance;
    estimator->members[member].evidence = NULL;
    size_t components = estimator->spec->components ? estimator->spec->components : 1;
    instance_reshape(instance, estimator->shape->components ? components : 0);
    estimator->rule->open(instance);
}

struct instance *instance_new(struct estimator *estimator, const char *value)
{
    estimator_drop_preview(estimator);
    struct instance *instance = memory_new(1, sizeof *instance);
    struct member *member =
        add_member(estimator, true, estimator->node, estimator->spec->name, value);
    estimator->instances++;
    instance_open(instance, estimator, (size_t)(member - estimator->members));
    return instance;
}

void instance_free(struct instance *instance)
{
    if (!instance)
        return;
    struct estimator *estimator = instance->estimator;
    estimator->rule->close(instance);
    estimator->instances--;
    remove_member(estimator, &estimator->members[instance->member]);
    instance_release(instance);
}

void instance_observe(struct instance *instance, const double *rows, size_t count)
{
    instance_observe_late(instance, rows, count, 0);
}

void instance_observe_late(struct instance *instance, const double *rows, size_t count,
                           double seconds)
{
    estimator_drop_preview(instance->estimator);
    bool scant = instance_is_scant(instance);
    if (seconds > 0)
        model_observe_late(&instance->model, rows, count, seconds);
    else
        model_observe(&instance->model, rows, count);
    if (scant != instance_is_scant(instance))
        circles_drop(instance->estimator);
    instance->estimator->rows += (double)count / (double)instance->estimator->instances;
}

void instance_stamp(struct instance *instance, double first, double last)
{
    estimator_drop_preview(instance->estimator);
    series_stamp(&instance->model.sample.series, first, last);
}

void instance_age(struct instance *instance, double seconds)
{
    estimator_drop_preview(instance->estimator);
    model_age(&instance->model, seconds);
}

uint64_t instance_rows(const struct instance *instance)
{
    return instance->model.rows;
}

uint64_t instance_set_aside(const struct instance *instance, const double **last)
{
    const double *row = screen_last(&instance->model.screen);
    if (last && row)
        *last = row;
    return screen_set_aside(&instance->model.screen);
}

void instance_archive(struct instance *instance, struct archive *archive)
{
    if (archive_loading(archive)) {
        estimator_drop_preview(instance->estimator);
        circles_drop(instance->estimator);
    }
    model_archive(&instance->model, archive);
}

void estimator_reorder(struct estimator *estimator, const size_t *from)
{
    estimator_drop_preview(estimator);
    for (size_t m = 0; m < estimator->member_count; m++)
        if (estimator->members[m].instance)
            model_reorder(&estimator->members[m].instance->model, from);
}

enum change instance_change(struct instance *instance)
{
    return evidence_name(instance->own, 0) ? instance->change : CHANGE_NONE;
}

static void prepare(struct instance *instance)
{
    estimator_drop_estimates(instance->estimator);
    if (instance->estimator->rule->prepare)
        instance->estimator->rule->prepare(instance);
}

bool instance_publish(struct instance *instance, struct buffer *body)
{
    prepare(instance);
    instance->change = CHANGE_NONE;
    if (!evidence_name(instance->own, 0) || !instance->own->observations)
        return false;
    record_encode(instance->own, body);
    return true;
}

static bool is_usable(const struct estimator *estimator, const struct evidence *evidence,
                      enum hearing *hearing, struct error *mismatch)
{
    struct match matches[LIMIT_FACTORS];
    *hearing = match_evidence(estimator->shape, evidence, matches, mismatch);
    bool usable = *hearing == HEARING_USED;
    for (size_t b = 0; b < estimator->shape->block_count; b++)
        usable |= matches[b].block != NULL;
    return usable;
}

enum hearing estimator_hear(struct estimator *estimator, const struct source *source, double now,
                            struct error *mismatch)
{
    enum hearing hearing;
    if (!is_usable(estimator, source->evidence, &hearing, mismatch)) {
        estimator_forget(estimator, source->node, source->model, source->instance);
        return hearing;
    }
    estimator_drop_preview(estimator);
    struct member *member = find_record(estimator, source->node, source->model, source->instance);
    if (!member)
        member = add_member(estimator, false, source->node, source->model, source->instance);
    source->evidence->references++;
    evidence_release(member->evidence);
    member->evidence = source->evidence;
    member->published = now - source->age;
    member->heard_at_rows = estimator->rows;
    member->arrival = ++estimator->arrivals;
    member->degree = source->degree;
    member->doubted = false;
    estimator->now = now;
    members_changed(estimator);
    return hearing;
}

void estimator_forget(struct estimator *estimator, const char *node, const char *model,
                      const char *instance)
{
    struct member *member = find_record(estimator, node, model, instance);
    if (member)
        remove_member(estimator, member);
}

bool estimator_uses(const struct estimator *estimator, const char *node, const char *model,
                    const char *instance)
{
    return find_record(estimator, node, model, instance);
}

void estimator_doubt_records(struct estimator *estimator)
{
    for (size_t m = 0; m < estimator->member_count; m++)
        estimator->members[m].doubted =
            estimator->members[m].name && !estimator->members[m].instance;
}

void estimator_forget_doubted(struct estimator *estimator)
{
    for (size_t m = 0; m < estimator->member_count; m++)
        if (estimator->members[m].doubted)
            remove_member(estimator, &estimator->members[m]);
}

/* By the names of the parameters, which may have changed places, come or gone. */
static void inherit_verdicts(struct instance *instance, const struct instance *old)
{
    const struct evidence *own = instance->own;
    instance_keep_company(instance,
                          memory_copy(old->company, old->company_count, sizeof *old->company),
                          old->company_count);
    instance->admissions = old->admissions;
    for (size_t b = 0; b < own->block_count; b++)
        for (size_t was = 0; was < old->own->block_count; was++)
            if (!strcmp(own->blocks[b].parameter, old->own->blocks[was].parameter))
                for (size_t m = 0; m < old->company_count; m++)
                    *instance_relation(instance, m, b) = *instance_relation(old, m, was);
}

static bool instance_renew(struct instance *instance, const size_t *from)
{
    struct estimator *estimator = instance->estimator;
    struct buffer saved = {0};
    model_archive(&instance->model, &(struct archive){.out = &saved, .subject = estimator->spec});
    estimator->rule->close(instance);
    struct instance old = *instance;

    instance_open(instance, estimator, old.member);
    struct archive archive = {.in = saved.data, .left = saved.length};
    model_archive(&instance->model, &archive);
    buffer_free(&saved);
    if (!archive.failed)
        model_reorder(&instance->model, from);
    /* A mixture learns here how many components it has. */
    if (!archive.failed && instance->own->components && instance->model.rows)
        prepare(instance);
    if (has_company(estimator))
        inherit_verdicts(instance, &old);
    instance_clear(&old);
    return !archive.failed && !archive.left;
}

bool estimator_renew(struct estimator *estimator, const struct model_spec *spec, const size_t *from)
{
    estimator_drop_preview(estimator);
    circles_drop(estimator);
    take_spec(estimator, spec);
    for (size_t m = 0; m < estimator->member_count; m++) {
        struct member *member = &estimator->members[m];
        enum hearing hearing;
        struct error unused;
        if (member->name && !member->instance &&
            !is_usable(estimator, member->evidence, &hearing, &unused))
            remove_member(estimator, member);
    }
    bool whole = true;
    for (size_t m = 0; m < estimator->member_count; m++)
        if (estimator->members[m].instance)
            whole &= instance_renew(estimator->members[m].instance, from);
    members_changed(estimator);
    return whole;
}

double estimator_step(struct estimator *estimator, struct step *step)
{
    estimator_drop_estimates(estimator);
    estimator->now = step->now;
    estimator->interval = step->last ? 0 : step->interval;
    estimator->degree = step->degree;
    double due = estimator->rule->step(estimator, step);
    if (isnan(due))
        return due;
    for (size_t m = 0; m < estimator->member_count; m++) {
        struct instance *instance = estimator->members[m].instance;
        if (!instance)
            continue;
        work_pause(estimator->spec);
        if (step->last || instance->verdicts_due <= step->now)
            verdict_review(instance);
        verdict_announce(instance, step);
        due = fmin(due, instance->verdicts_due);
    }
    traits_free(estimator->survey);
    estimator->survey = NULL;
    return due;
}
