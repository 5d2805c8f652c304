/* A scenario's `model`, `truth`, `data` and `rules`. */
#include "scenario.h"

#include "base/memory.h"
#include "base/text.h"
#include "config/value.h"
#include "overlay.h"
#include "truth.h"
#include "world.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct world *const WORLDS[] = {
    &world_normal,    &world_mixture,     &world_regression,
    &world_logistic,  &world_poisson,     &world_exponential,
    &world_bernoulli, &world_categorical, NULL};
static const char *const RULES[] = {"none", "diffusion", "pool", NULL};

/* The daemon's configuration for one model, with the scenario's `interval` and `gossip`. */
static struct config *configure(const struct tree *root, const struct tree *model,
                                struct error *error)
{
    static const char *const passed[] = {"interval", "gossip"};
    const struct tree *config = overlay_wrap("models", overlay_wrap(MODEL_NAME, model));
    for (size_t i = 0; i < COUNT_OF(passed); i++)
        if (tree_get(root, passed[i]))
            config = overlay_merge(config, overlay_wrap(passed[i], tree_get(root, passed[i])), 1);
    return config_read(config, error);
}

/* Under `components: auto` the truth says how many there are. */
static size_t count_components(const struct model_spec *spec, const struct tree *truth)
{
    size_t count = spec->components;
    for (; !spec->components && count < LIMIT_COMPONENTS; count++) {
        char name[32];
        snprintf(name, sizeof name, "mean.%zu", count + 1);
        if (!tree_get(truth, name))
            break;
    }
    return count ? count : 1;
}

static bool read_truth(struct scenario *scenario, const struct tree *map, struct error *error)
{
    const struct layout *layout = &scenario->layout;
    const char **keys = arena_new(&scenario->arena, 2 * layout->count + 1, sizeof *keys);
    for (size_t p = 0, count = 0; p < layout->count; p++) {
        keys[count++] = layout->parameters[p].name;
        if (layout->parameters[p].component == 1)
            keys[count++] = layout->kinds.items[layout->parameters[p].kind];
    }
    if (!value_map(map, keys, error))
        return false;
    scenario->truths = arena_new(&scenario->arena, layout->count, sizeof(struct truth *));
    scenario->sets = arena_new(&scenario->arena, layout->count, sizeof(size_t));
    for (size_t p = 0; p < layout->count; p++) {
        const struct parameter *parameter = &layout->parameters[p];
        const struct tree *entry = tree_get(map, parameter->name);
        scenario->sets[p] = entry ? MOST_KINDS + p : parameter->kind;
        if (!entry)
            entry = tree_get(map, layout->kinds.items[parameter->kind]);
        if (!entry && isnan(parameter->standard))
            return value_require(map, parameter->name, error);
        scenario->truths[p] = truth_read(&scenario->arena, entry, parameter, error);
        if (!scenario->truths[p])
            return false;
    }
    return true;
}

static bool read_list(const struct tree *tree, const char *name, size_t count, double *values,
                      struct error *error)
{
    return !tree ||
           truth_read_values(tree, &(struct parameter){.name = (char *)name, .size = count}, values,
                             error);
}

static bool read_data(struct scenario *scenario, const struct tree *map, struct error *error)
{
    const struct world *world = scenario->world;
    const char *keys[8] = {"correlation", "common"};
    size_t count = 2, fields = scenario->layout.spec->fields.count;
    if (world == &world_poisson || world == &world_exponential)
        keys[count++] = "dispersion";
    if (scenario->layout.spec->exposure)
        keys[count++] = "exposure";
    if (scenario->layout.coefficients && fields) {
        keys[count++] = "regressor_mean";
        keys[count++] = "regressor_sd";
        keys[count] = "visible";
    }
    struct data_settings *data = &scenario->data;
    *data = (struct data_settings){.dispersion = 1, .exposure = {1, 1}, .visible = fields};
    for (size_t i = 0; i < fields; i++)
        data->regressor_sd[i] = 1;
    const struct tree *exposure = tree_get(map, "exposure");
    return value_map(map, keys, error) &&
           value_number(tree_get(map, "correlation"), -0.9999, 0.9999, &data->correlation, error) &&
           value_number(tree_get(map, "common"), 0, 1, &data->common, error) &&
           value_number(tree_get(map, "dispersion"), 1, 1e4, &data->dispersion, error) &&
           read_list(exposure, "a range", 2, data->exposure, error) &&
           (fmin(data->exposure[0], data->exposure[1]) > 0 ||
            tree_fail(exposure, error, "expected numbers above 0")) &&
           read_list(tree_get(map, "regressor_mean"), "the list", fields, data->regressor_mean,
                     error) &&
           read_list(tree_get(map, "regressor_sd"), "the list", fields, data->regressor_sd,
                     error) &&
           value_count(tree_get(map, "visible"), 1, fields, &data->visible, error);
}

/* A scenario has one instance of the model, and a rule may not change what is estimated. */
static bool refuse_keys(const struct tree *map, const char *const *keys, const char *reason,
                        struct error *error)
{
    for (; *keys; keys++)
        if (tree_get(map, *keys))
            return tree_fail_key(tree_get(map, *keys), error, "\"%s\" %s", *keys, reason);
    return true;
}

bool scenario_read_model(struct scenario *scenario, const struct tree *root, struct error *error)
{
    static const char *const routing[] = {"by", "where", NULL};
    static const char *const chosen[] = {"combine", NULL};
    static const char *const gossip_keys[] = {"horizon", "heartbeat", NULL};
    const struct tree *model = tree_get(root, "model"), *truth = tree_get(root, "truth");
    if (!value_require(root, "model", error) || !value_require(root, "truth", error) ||
        !refuse_keys(model, routing, "has no use in a scenario", error) ||
        !refuse_keys(model, chosen, "belongs under \"rules\"", error) ||
        !value_map(tree_get(root, "gossip"), gossip_keys, error))
        return false;
    scenario->base = configure(root, model, error);
    if (!scenario->base)
        return false;
    const struct model_spec *spec = &scenario->base->models[0];
    for (size_t i = 0; WORLDS[i]; i++)
        if (strcmp(WORLDS[i]->type, model_type_name(spec->type)) == 0)
            scenario->world = WORLDS[i];
    if (!scenario->world)
        return tree_fail(tree_get(model, "type"), error, "scenarios cannot generate this type");
    scenario->layout = (struct layout){.arena = &scenario->arena,
                                       .spec = spec,
                                       .row_width = model_row_width(spec),
                                       .components = count_components(spec, truth)};
    scenario->world->describe(&scenario->layout);
    return read_truth(scenario, truth, error) && read_data(scenario, tree_get(root, "data"), error);
}

/* The paper's tolerances, so that `diffusion` can be compared without being tuned first. */
static const struct tree *paper_tolerances(const struct layout *layout, const struct tree *at)
{
    const struct tree *entries = NULL;
    for (size_t p = 0; p < layout->count; p++) {
        const struct parameter *parameter = &layout->parameters[p];
        const char *kind = layout->kinds.items[parameter->kind];
        bool spread = parameter->domain == DOMAIN_COVARIANCE || strcmp(kind, "noise") == 0;
        if (parameter->known || parameter->by_component)
            continue;
        const struct tree *tolerance = overlay_scalar(spread ? "0.05" : "1", at);
        entries =
            overlay_merge(entries, overlay_wrap(kind, overlay_wrap("tolerance", tolerance)), 1);
    }
    return overlay_wrap("parameters", entries);
}

static bool shares_nothing(const struct layout *layout, const struct model_spec *spec)
{
    for (size_t p = 0; p < layout->count && spec->rule != RULE_NONE; p++) {
        const struct parameter *parameter = &layout->parameters[p];
        bool never = parameter->known;
        for (size_t i = 0; i < spec->parameter_count; i++) {
            const struct parameter_spec *entry = &spec->parameters[i];
            if (!entry->share || !layout_names(layout, parameter, entry->parameter))
                continue;
            if (entry->share != SHARE_NEVER)
                return false;
            never = true;
        }
        if (!never)
            return false;
    }
    return true;
}

/* `changes` is NULL, or the keys that this rule lays over the model. */
static bool add_rule(struct scenario *scenario, const struct tree *root, const char *name,
                     const struct tree *changes, struct error *error)
{
    static const char *const fixed[] = {"type",   "fields",    "response", "exposure", "categories",
                                        "blocks", "intercept", "by",       "where",    NULL};
    if (!value_map(changes, NULL, error) ||
        !refuse_keys(changes, fixed, "is the same for every rule; give it under \"model\"", error))
        return false;
    const struct tree *model = tree_get(root, "model");
    if (text_index(name, RULES) >= 0)
        model = overlay_merge(model, overlay_wrap("combine", overlay_scalar(name, model)), 1);
    if (changes && changes->kind == TREE_MAP)
        model = overlay_merge(model, changes, LIMIT_CONFIG_DEPTH);
    const struct tree *rule = tree_get(model, "combine");
    if (rule && strcmp(rule->text, "diffusion") == 0)
        model = overlay_merge(paper_tolerances(&scenario->layout, rule), model, LIMIT_CONFIG_DEPTH);
    struct config *config = configure(root, model, error);
    if (config)
        scenario->contenders[scenario->contender_count++] =
            (struct contender){arena_text(&scenario->arena, name), config,
                               shares_nothing(&scenario->layout, &config->models[0])};
    return config;
}

static bool add_named_rule(struct scenario *scenario, const struct tree *root,
                           const struct tree *entry, struct error *error)
{
    if (strcmp(entry->key, CENTRAL_NAME) == 0)
        return tree_fail_key(entry, error, "\"%s\" is always compared, and has no settings",
                             CENTRAL_NAME);
    if (!config_name_check(entry->key, error))
        return tree_locate(entry->key_place, error);
    if (text_index(entry->key, RULES) < 0 && !tree_get(entry, "combine"))
        return tree_fail_key(entry, error, "a rule not named none, diffusion or pool needs %s",
                             "\"combine\"");
    return add_rule(scenario, root, entry->key, entry, error);
}

static bool add_listed_rules(struct scenario *scenario, const struct tree *root,
                             const struct tree *list, struct error *error)
{
    bool listed[COUNT_OF(RULES)] = {0};
    for (size_t i = 0; list && i < list->count; i++) {
        int rule = 0;
        if (!value_choice(list->items[i], RULES, &rule, error))
            return false;
        listed[rule] = true;
    }
    for (size_t i = 0; RULES[i]; i++)
        if ((!list || listed[i]) && !add_rule(scenario, root, RULES[i], NULL, error))
            return false;
    return true;
}

bool scenario_read_rules(struct scenario *scenario, const struct tree *root, struct error *error)
{
    const struct tree *rules = tree_get(root, "rules");
    if (rules && rules->kind == TREE_MAP) {
        if (rules->count > MOST_RULES)
            return tree_fail_key(rules, error, "more than %d rules", MOST_RULES);
        for (size_t i = 0; i < rules->count; i++)
            if (!add_named_rule(scenario, root, rules->items[i], error))
                return false;
    } else if (!value_list(rules, MOST_RULES, error) ||
               !add_listed_rules(scenario, root, rules, error)) {
        return false;
    }
    scenario->contenders[scenario->contender_count++].name =
        arena_text(&scenario->arena, CENTRAL_NAME);
    return true;
}
