/* One entry under `models`, as a checked spec. */
#include "base/limits.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "base/text.h"
#include "config/sections.h"
#include "config/value.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_KEYS = 48, MOST_TYPES = 32 };

#define YEARS (365.25 * 86400)

static const char *const common_keys[] = {
    "type",  "combine", "combine_weights", "window", "iterations", "half_life",  "outliers",
    "where", "when",    "period",          "grace",  "by",         "parameters", NULL};

/* Adds the keys that the list lacks. The list stays ended by NULL. */
static void add_keys(const char *list[MOST_KEYS], const char *const *keys)
{
    size_t count = 0;
    while (list[count])
        count++;
    for (; *keys && count + 1 < MOST_KEYS; keys++)
        if (text_index(*keys, list) < 0)
            list[count++] = *keys;
}

/* Before the type is known any type's keys will do, so that a misspelt `type` is named as such. */
static bool check_keys(const struct tree *tree, struct error *error)
{
    const char *keys[MOST_KEYS] = {0};
    add_keys(keys, common_keys);
    for (size_t i = 0; model_type_at(i); i++)
        add_keys(keys, model_type_keys(model_type_at(i)));
    return value_map(tree, keys, error);
}

static bool read_type(const struct tree *tree, struct model_spec *spec, struct error *error)
{
    const char *types[MOST_TYPES] = {0};
    for (size_t i = 0; model_type_at(i) && i + 1 < MOST_TYPES; i++)
        types[i] = model_type_name(model_type_at(i));
    int index = 0;
    if (!value_require(tree, "type", error) ||
        !value_choice(tree_get(tree, "type"), types, &index, error))
        return false;
    spec->type = model_type_at((size_t)index);
    for (size_t i = 0; i < tree->count; i++) {
        const char *key = tree->items[i]->key;
        if (text_index(key, common_keys) < 0 && text_index(key, model_type_keys(spec->type)) < 0)
            return tree_fail_key(tree->items[i], error, "a model of type %s has no \"%s\"",
                                 types[index], key);
    }
    return true;
}

static bool read_blocks(const struct tree *tree, struct model_spec *spec, struct error *error)
{
    if (!tree)
        return true;
    spec->blocks =
        value_entries(tree, LIMIT_FIELDS, sizeof *spec->blocks, &spec->block_count, error);
    for (size_t i = 0; i < spec->block_count; i++) {
        spec->blocks[i].name = arena_text(tree->arena, tree->items[i]->key);
        if (!value_names(tree->items[i], LIMIT_FIELDS, &spec->blocks[i].fields, error))
            return false;
    }
    return spec->blocks != NULL;
}

static bool read_where(const struct tree *tree, struct model_spec *spec, struct error *error)
{
    if (!tree)
        return true;
    spec->where = value_entries(tree, LIMIT_FIELDS, sizeof *spec->where, &spec->where_count, error);
    for (size_t i = 0; i < spec->where_count; i++) {
        spec->where[i].field = arena_text(tree->arena, tree->items[i]->key);
        if (!value_names(tree->items[i], LIMIT_INSTANCES, &spec->where[i].values, error))
            return false;
    }
    return spec->where != NULL;
}

static bool read_by(const struct tree *tree, struct model_spec *spec, struct error *error)
{
    if (!value_names(tree, LIMIT_BY, &spec->by_fields, error))
        return false;
    struct buffer joined = {0};
    for (size_t i = 0; i < spec->by_fields.count; i++)
        buffer_format(&joined, "%s%s", i ? "/" : "", spec->by_fields.items[i]);
    spec->by = tree ? arena_keep(tree->arena, joined.data) : NULL;
    return true;
}

/* The value, unless it is the word that stands for the default. */
static const struct tree *unless(const struct tree *tree, const char *word)
{
    return tree && strcmp(tree->text, word) == 0 ? NULL : tree;
}

static bool read_half_life(const struct tree *tree, struct model_spec *spec, struct error *error)
{
    if (!tree)
        return true;
    double number;
    const char *unit = value_quantity(tree, &number);
    if (unit && !*unit)
        return tree_fail(tree, error, "give a unit, as in \"%.40s observations\" or \"%.40sh\"",
                         tree->text, tree->text);
    if (!unit || strncmp(unit, "obs", 3) != 0)
        return value_duration(tree, 0.001, 1000 * YEARS, &spec->half_life_seconds, error);
    if (strcmp(unit, "observations") != 0 || number < 2 || number > 1e15)
        return tree_fail(tree, error, "expected from \"2 observations\" to \"1e15 observations\"");
    spec->half_life_observations = number;
    return true;
}

static bool read_prior(const struct tree *tree, struct prior_spec *prior, struct error *error)
{
    static const char *const keys[] = {"mean",  "variance", "scale",         "dof",
                                       "shape", "rate",     "concentration", NULL};
    struct numbers *values[] = {&prior->mean,  &prior->variance, &prior->scale,        &prior->dof,
                                &prior->shape, &prior->rate,     &prior->concentration};
    if (!value_map(tree, keys, error))
        return false;
    for (size_t i = 0; keys[i]; i++)
        if (!value_numbers(tree_get(tree, keys[i]), values[i], error))
            return false;
    return true;
}

static bool read_parameter(const struct tree *tree, struct parameter_spec *parameter,
                           struct error *error)
{
    static const char *const keys[] = {"share", "tolerance", "name", "prior", NULL};
    static const char *const shares[] = {"auto", "always", "never", NULL};
    int share = -1;
    parameter->parameter = arena_text(tree->arena, tree->key);
    bool ok = value_map(tree, keys, error) &&
              value_choice(tree_get(tree, "share"), shares, &share, error) &&
              value_positive(tree_get(tree, "tolerance"), &parameter->tolerance, error) &&
              value_name(tree_get(tree, "name"), &parameter->name, error) &&
              read_prior(tree_get(tree, "prior"), &parameter->prior, error);
    parameter->share = (enum share)(SHARE_AUTO + share);
    return ok;
}

static bool check_parameter_names(const struct tree *tree, const struct model_spec *spec,
                                  struct error *error)
{
    struct names valid = model_spec_parameters(spec);
    bool ok = true;
    for (size_t i = 0; i < tree->count && ok; i++) {
        const struct tree *item = tree->items[i];
        if (names_find(&valid, item->key) == valid.count) {
            suggest_unknown(error, "parameter", item->key, (const char *const *)valid.items,
                            valid.count);
            ok = tree_locate(item->key_place, error);
        }
    }
    while (valid.count)
        free(valid.items[--valid.count]);
    free(valid.items);
    return ok;
}

static bool read_parameters(const struct tree *tree, struct model_spec *spec, struct error *error)
{
    if (!tree)
        return true;
    if (!value_map(tree, NULL, error) || !check_parameter_names(tree, spec, error))
        return false;
    spec->parameters = arena_new(tree->arena, tree->count + 1, sizeof *spec->parameters);
    while (spec->parameter_count < tree->count) {
        size_t at = spec->parameter_count++;
        if (!read_parameter(tree->items[at], &spec->parameters[at], error))
            return false;
    }
    return true;
}

static bool read_own_keys(const struct tree *tree, struct model_spec *spec, struct error *error)
{
    spec->intercept = true;
    return value_names(tree_get(tree, "fields"), LIMIT_FIELDS, &spec->fields, error) &&
           value_name(tree_get(tree, "response"), &spec->response, error) &&
           value_name(tree_get(tree, "exposure"), &spec->exposure, error) &&
           value_names(tree_get(tree, "categories"), LIMIT_CATEGORIES, &spec->categories, error) &&
           value_count(unless(tree_get(tree, "components"), "auto"), 1, LIMIT_COMPONENTS,
                       &spec->components, error) &&
           value_flag(tree_get(tree, "intercept"), &spec->intercept, error) &&
           value_positive(unless(tree_get(tree, "noise_variance"), "learned"),
                          &spec->noise_variance, error) &&
           read_blocks(tree_get(tree, "blocks"), spec, error);
}

static bool read_common_keys(const struct tree *tree, struct model_spec *spec, struct error *error)
{
    static const char *const rules[] = {
        [RULE_POOL] = "pool", [RULE_DIFFUSION] = "diffusion", [RULE_NONE] = "none", NULL};
    static const char *const weightings[] = {[WEIGHTING_UNIFORM] = "uniform",
                                             [WEIGHTING_METROPOLIS] = "metropolis",
                                             [WEIGHTING_EVIDENCE] = "evidence",
                                             NULL};
    static const char *const outliers[] = {"hold", "keep", NULL};
    int rule = RULE_POOL, weighting = WEIGHTING_UNIFORM, keep = 0;
    bool ok =
        value_choice(tree_get(tree, "combine"), rules, &rule, error) &&
        value_choice(tree_get(tree, "combine_weights"), weightings, &weighting, error) &&
        value_choice(tree_get(tree, "outliers"), outliers, &keep, error) &&
        value_count(tree_get(tree, "window"), 1, LIMIT_WINDOW, &spec->window, error) &&
        value_count(tree_get(tree, "iterations"), 1, LIMIT_ITERATIONS, &spec->iterations, error) &&
        read_half_life(unless(tree_get(tree, "half_life"), "never"), spec, error) &&
        read_where(tree_get(tree, "where"), spec, error) &&
        read_by(tree_get(tree, "by"), spec, error);
    spec->rule = (enum rule)rule;
    spec->weighting = (enum weighting)weighting;
    spec->keep_outliers = keep;
    return ok;
}

/* The entry for a parameter such as `mean.2` may be the one that covers it, `mean`. */
static const struct tree *find_parameter(const struct tree *parameters, const char *name)
{
    const struct tree *found = tree_get(parameters, name);
    if (found)
        return found;
    char *covering = memory_format("%.*s", (int)strcspn(name, "."), name);
    found = tree_get(parameters, covering);
    free(covering);
    return found;
}

/* Points a fault at the nearest thing that the file does say. */
static bool check_spec(const struct tree *tree, const struct model_spec *spec, struct error *error)
{
    struct spec_fault fault = {0};
    if (model_spec_check(spec, &fault))
        return true;
    const struct tree *owner =
        fault.parameter ? find_parameter(tree_get(tree, "parameters"), fault.parameter) : tree;
    const struct tree *at = fault.key ? tree_get(owner, fault.key) : NULL;
    if (!at && fault.key)
        at = tree_get(tree_get(owner, "prior"), fault.key);
    if (!at)
        at = owner ? owner : tree;
    return tree_fail_key(at, error, "%.80s: %s", spec->name, fault.error.text);
}

bool config_model_read(const struct tree *tree, struct model_spec *spec, struct error *error)
{
    spec->name = arena_text(tree->arena, tree->key);
    /* Checked twice, because only a sound model can list its parameters. */
    return check_keys(tree, error) && read_type(tree, spec, error) &&
           read_own_keys(tree, spec, error) && check_spec(tree, spec, error) &&
           read_common_keys(tree, spec, error) &&
           read_parameters(tree_get(tree, "parameters"), spec, error) &&
           check_spec(tree, spec, error);
}
