#include "model/spec.h"

#include "base/memory.h"
#include "base/text.h"
#include "model/prior.h"
#include "model/type.h"

#include <assert.h>
#include <string.h>

static const struct model_type *const TYPES[] = {
    &model_normal,      &model_mixture,   &model_regression,  &model_logistic, &model_poisson,
    &model_exponential, &model_bernoulli, &model_categorical, &model_signal,
};

const struct model_type *model_type_at(size_t index)
{
    return index < COUNT_OF(TYPES) ? TYPES[index] : NULL;
}

const char *model_type_name(const struct model_type *type)
{
    return type->name;
}

const char *const *model_type_keys(const struct model_type *type)
{
    return type->keys;
}

static bool has_key(const struct model_spec *spec, const char *key)
{
    return text_index(key, spec->type->keys) >= 0;
}

size_t model_most_components(const struct model_spec *spec)
{
    if (!has_key(spec, "components"))
        return 0;
    return spec->components ? spec->components : AUTO_COMPONENTS;
}

static struct evidence *lay_out(struct evidence *evidence, const struct model_spec *spec,
                                size_t components)
{
    evidence->posterior = spec->rule == RULE_DIFFUSION;
    evidence->components = components;
    spec->type->shape(spec, evidence);
    /* Records and the rules find a noise by its place. */
    for (const struct factor *f = evidence->factors; f < evidence->factors + evidence->factor_count;
         f++)
        assert(f->block_count && f->family->noise == (f > evidence->factors && f[-1].noise == f));
    return evidence;
}

struct evidence *model_shape(const struct model_spec *spec, size_t components)
{
    size_t factors = spec->type->factors + 2 * components;
    assert(factors <= LIMIT_FACTORS);
    return lay_out(evidence_new(factors, factors + spec->block_count + 1), spec, components);
}

struct evidence *model_shape_as(const struct model_spec *spec, const struct evidence *other)
{
    return lay_out(evidence_sized_as(other), spec, other->components);
}

size_t names_find(const struct names *names, const char *name)
{
    size_t i = 0;
    while (i < names->count && strcmp(names->items[i], name) != 0)
        i++;
    return i;
}

struct names model_spec_parameters(const struct model_spec *spec)
{
    struct evidence *shape = model_shape(spec, model_most_components(spec));
    struct names names = {memory_new(2 * shape->block_count, sizeof(char *)), 0};
    for (size_t i = 0; i < shape->block_count; i++) {
        const char *parameter = shape->blocks[i].parameter;
        if (shape->blocks[i].factor->component == 1)
            names.items[names.count++] =
                memory_format("%.*s", (int)strlen(parameter) - 2, parameter);
        names.items[names.count++] = memory_text(parameter);
    }
    evidence_release(shape);
    return names;
}

/* Names the key at fault, and returns the place for the message. */
static struct error *at(struct spec_fault *fault, const char *key)
{
    fault->key = key;
    return &fault->error;
}

static bool check_fields(const struct model_spec *spec, struct spec_fault *fault)
{
    const struct names *fields = &spec->fields;
    const char *type = spec->type->name, *last = spec->response ? spec->response : spec->exposure;
    if (!fields->count)
        return error_set(at(fault, "fields"), "a %s model needs `fields`", type);
    if (spec->type->single_field && fields->count > 1)
        return error_set(at(fault, "fields"), "a %s model takes one field, not %zu", type,
                         fields->count);
    if (fields->count > LIMIT_FIELDS)
        return error_set(at(fault, "fields"), "a model takes at most %d fields", LIMIT_FIELDS);
    for (size_t i = 0; i < fields->count; i++)
        if (names_find(fields, fields->items[i]) < i)
            return error_set(at(fault, "fields"), "`%s` is listed twice", fields->items[i]);
    if (has_key(spec, "response") && !spec->response)
        return error_set(at(fault, "response"), "a %s model needs a `response`", type);
    if (last && names_find(fields, last) < fields->count)
        return error_set(at(fault, spec->response ? "response" : "exposure"),
                         "`%s` is also under `fields`", last);
    if (has_key(spec, "categories") &&
        (spec->categories.count < 2 || spec->categories.count > LIMIT_CATEGORIES))
        return error_set(at(fault, "categories"), "a %s model needs 2 to %d `categories`", type,
                         LIMIT_CATEGORIES);
    if (has_key(spec, "components") && !spec->components && spec->rule == RULE_DIFFUSION)
        return error_set(at(fault, "components"), "`diffusion` needs a number of components");
    if (spec->type->over_time && spec->rule == RULE_DIFFUSION)
        return error_set(at(fault, "combine"), "a %s model has no `diffusion`", type);
    if (spec->type->over_time && (spec->half_life_seconds > 0 || spec->half_life_observations > 0))
        return error_set(at(fault, "half_life"), "a %s model forgets by itself", type);
    return true;
}

static bool check_blocks(const struct model_spec *spec, struct spec_fault *fault)
{
    bool taken[LIMIT_FIELDS] = {false}, slopes = false;
    size_t count = 0;
    for (size_t b = 0; b < spec->block_count; b++) {
        const struct block_spec *block = &spec->blocks[b];
        if (!strcmp(block->name, "intercept") || !strcmp(block->name, "noise"))
            return error_set(at(fault, "blocks"), "a block cannot be called `%s`", block->name);
        if (!block->fields.count)
            return error_set(at(fault, "blocks"), "the block `%s` is empty", block->name);
        slopes |= !strcmp(block->name, "slopes");
        for (size_t i = 0; i < block->fields.count; i++, count++) {
            const char *field = block->fields.items[i];
            size_t column = names_find(&spec->fields, field);
            if (column == spec->fields.count)
                return error_set(at(fault, "blocks"), "`%s` is not under `fields`", field);
            if (taken[column])
                return error_set(at(fault, "blocks"), "`%s` is in two blocks", field);
            taken[column] = true;
        }
    }
    if (slopes && count < spec->fields.count)
        return error_set(at(fault, "blocks"),
                         "`slopes` is the name of the fields that are in no block");
    return true;
}

static bool check_parameter(const struct model_spec *spec, const struct evidence *shape,
                            const struct block *block, struct spec_fault *fault)
{
    fault->parameter = block->settings.parameter;
    if (spec->rule == RULE_DIFFUSION && block->settings.share == SHARE_AUTO &&
        block->settings.tolerance == 0)
        return error_set(at(fault, fault->parameter ? NULL : "combine"),
                         "under `diffusion`, the parameter `%s` needs a `tolerance`, or `share: "
                         "always` or `never`",
                         block->parameter);
    for (const struct block *other = shape->blocks; block->name && other < block; other++) {
        bool siblings = other->factor->family == block->factor->family && other->factor->component;
        if (other->name && !siblings && !strcmp(other->name, block->name))
            return error_set(at(fault, "name"), "`%s` is already the name of `%s`", block->name,
                             other->parameter);
    }
    return prior_fill(spec, block, at(fault, "prior"));
}

bool model_spec_check(const struct model_spec *spec, struct spec_fault *fault)
{
    fault->parameter = NULL;
    if (!check_fields(spec, fault) || !check_blocks(spec, fault))
        return false;
    struct evidence *shape = model_shape(spec, model_most_components(spec));
    bool fine = true;
    for (size_t i = 0; fine && i < shape->block_count; i++)
        fine = check_parameter(spec, shape, &shape->blocks[i], fault);
    evidence_release(shape);
    return fine;
}

static void add_text(struct buffer *out, const char *key, const char *text)
{
    if (text)
        buffer_format(out, " %s=%zu:%s", key, strlen(text), text);
}

static void add_names(struct buffer *out, const char *key, const struct names *names)
{
    for (size_t i = 0; i < names->count; i++)
        add_text(out, key, names->items[i]);
}

void model_spec_fingerprint(const struct model_spec *spec, struct buffer *out)
{
    buffer_text(out, spec->type->name);
    add_names(out, "field", &spec->fields);
    add_text(out, "response", spec->response);
    add_text(out, "exposure", spec->exposure);
    add_names(out, "category", &spec->categories);
    add_text(out, "by", spec->by);
    add_text(out, "derivation", spec->derivation);
    for (size_t i = 0; i < spec->where_count; i++) {
        add_text(out, "where", spec->where[i].field);
        add_names(out, "is", &spec->where[i].values);
    }
    if (has_key(spec, "components"))
        buffer_format(out, " components=%zu", spec->components);
    if (has_key(spec, "intercept"))
        buffer_format(out, " intercept=%d", spec->intercept);
    /* A posterior has its window and noise built in; own evidence has not. */
    if (spec->rule == RULE_DIFFUSION)
        buffer_format(out, " diffusion window=%zu noise=%a", spec->window, spec->noise_variance);
}

size_t model_row_width(const struct model_spec *spec)
{
    return spec->fields.count + (spec->response || spec->exposure);
}

const char *model_row_field(const struct model_spec *spec, size_t column)
{
    if (column < spec->fields.count)
        return spec->fields.items[column];
    return spec->response ? spec->response : spec->exposure;
}

const char *model_row_check(const struct model_spec *spec, const double *row)
{
    return spec->type->check_row ? spec->type->check_row(spec, row) : NULL;
}

bool model_row_restricted(const struct model_spec *spec)
{
    return spec->type->check_row;
}
