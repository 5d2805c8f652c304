#include "config/config.h"

#include "base/digest.h"
#include "base/limits.h"
#include "config/sections.h"
#include "config/value.h"

#include <string.h>

enum { DAY = 86400 };

bool config_name_check(const char *name, struct error *error)
{
    return value_is_name(name, error) &&
           (!strchr(name, '/') ||
            error_set(error, "a name cannot have \"/\", which sets off the value of `by`"));
}

static bool read_node(const struct tree *tree, struct config *config, struct error *error)
{
    return !tree ||
           (value_text(tree, &config->node, error) &&
            (config_name_check(config->node, error) || tree_fail(tree, error, "%s", error->text)));
}

static bool read_models(const struct tree *tree, const struct tree *fields, struct config *config,
                        struct error *error)
{
    if (tree->kind == TREE_EMPTY)
        return tree_fail_key(tree, error,
                             "models: none is given; indent each model under this line, or write "
                             "\"models: {}\" for a node that only relays");
    config->models =
        value_entries(tree, LIMIT_MODELS, sizeof *config->models, &config->model_count, error);
    for (size_t i = 0; i < config->model_count; i++) {
        const struct tree *model = tree->items[i];
        if (!config_name_check(model->key, error))
            return tree_locate(model->key_place, error);
        if (!config_model_read(model, &config->models[i], error) ||
            !config_recipe_read(model, config, &config->models[i], error))
            return false;
        struct buffer written = {0};
        tree_spell(model, &written);
        tree_spell(config->models[i].recipe ? fields : NULL, &written);
        config->models[i].written = digest_of(written.data, written.length);
        buffer_free(&written);
    }
    return config->models != NULL;
}

struct config *config_read(const struct tree *root, struct error *error)
{
    static const char *const keys[] = {
        "node",   "control", "state",  "interval", "save_interval", "http",   "http_names",
        "inputs", "fields",  "models", "gossip",   "outputs",       "notify", NULL};
    struct config *config = arena_new(root->arena, 1, sizeof *config);
    config->control = CONFIG_DEFAULT_CONTROL;
    config->state = CONFIG_DEFAULT_STATE;
    config->interval = 1;
    config->save_interval = 300;
    if (value_map(root, keys, error) && read_node(tree_get(root, "node"), config, error) &&
        value_path(tree_get(root, "control"), &config->control, error) &&
        value_path(tree_get(root, "state"), &config->state, error) &&
        value_duration(tree_get(root, "interval"), 0.001, DAY, &config->interval, error) &&
        value_duration(tree_get(root, "save_interval"), 0.001, 365.0 * DAY, &config->save_interval,
                       error) &&
        config_http_read(root, config, error) &&
        config_inputs_read(root->arena, tree_get(root, "inputs"), config, error) &&
        config_fields_read(tree_get(root, "fields"), config, error) &&
        config_derived_read(tree_get(root, "fields"), config, error) &&
        value_require(root, "models", error) &&
        read_models(tree_get(root, "models"), tree_get(root, "fields"), config, error) &&
        config_outputs_read(tree_get(root, "outputs"), config, error) &&
        config_notify_read(tree_get(root, "notify"), &config->notify, error) &&
        config_gossip_read(tree_get(root, "gossip"), &config->gossip, error))
        return config;
    return NULL;
}

struct config *config_parse(const char *text, size_t length, const char *file, struct error *error)
{
    struct arena nodes = {0}, values = {0};
    struct tree *root = tree_parse(&nodes, &values, text, length, file, error);
    struct config *config = root ? config_read(root, error) : NULL;
    arena_free(&nodes);
    if (config)
        config->arena = values;
    else
        arena_free(&values);
    return config;
}

struct config *config_share(const struct config *config)
{
    struct config *shared = (struct config *)config;
    shared->sharers++;
    return shared;
}

void config_free(struct config *config)
{
    if (config && config->sharers) {
        config->sharers--;
        return;
    }
    /* The arena holds the configuration itself. */
    struct arena arena = config ? config->arena : (struct arena){0};
    arena_free(&arena);
}
