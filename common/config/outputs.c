/* The sections on what goes out: `outputs` and `notify`. */
#include "base/limits.h"
#include "base/suggest.h"
#include "config/sections.h"
#include "config/value.h"

#include <string.h>

static bool check_model(const struct config *config, const char *name, struct error *error)
{
    const char *known[LIMIT_MODELS];
    for (size_t i = 0; i < config->model_count; i++) {
        const struct model_spec *spec = &config->models[i];
        const char *type = model_type_name(spec->type);
        known[i] = spec->name;
        if (strcmp(spec->name, name) == 0)
            return spec->response || strcmp(type, "signal") == 0 ||
                   error_set(error,
                             "only a regression, logistic or signal gives rows, and the "
                             "type of %s is %s",
                             name, type);
    }
    return suggest_unknown(error, "model", name, known, config->model_count);
}

static bool read_output(const struct tree *tree, const struct config *config,
                        struct output_config *output, struct error *error)
{
    static const char *const keys[] = {"file", "socket", "format", "models", NULL};
    static const char *const formats[] = {
        [ROWS_CSV] = "csv", [ROWS_JSON] = "json", [ROWS_INFLUX] = "influx", NULL};
    const struct tree *file = tree_get(tree, "file"), *socket = tree_get(tree, "socket");
    const struct tree *models = tree_get(tree, "models");
    int format = ROWS_CSV;
    if (!value_map(tree, keys, error))
        return false;
    if (!file == !socket)
        return tree_fail(tree, error, "an output needs either \"file\" or \"socket\"");
    if (!value_path(file ? file : socket, &output->path, error) ||
        !value_choice(tree_get(tree, "format"), formats, &format, error) ||
        !value_names(models, LIMIT_MODELS, &output->models, error))
        return false;
    output->socket = socket;
    output->format = (enum rows_format)format;
    for (size_t i = 0; i < output->models.count; i++)
        if (!check_model(config, output->models.items[i], error))
            return tree_fail(models, error, "%s", error->text);
    return true;
}

bool config_outputs_read(const struct tree *tree, struct config *config, struct error *error)
{
    if (!tree || !value_list(tree, LIMIT_OUTPUTS, error))
        return !tree;
    config->outputs = arena_new(tree->arena, tree->count + 1, sizeof *config->outputs);
    for (; config->output_count < tree->count; config->output_count++)
        if (!read_output(tree->items[config->output_count], config,
                         &config->outputs[config->output_count], error))
            return false;
    return true;
}

bool config_notify_read(const struct tree *tree, struct names *words, struct error *error)
{
    if (tree && tree->kind == TREE_SCALAR)
        return tree_fail(tree, error,
                         "expected a list of the program and its arguments, such as "
                         "[/usr/local/bin/tell-me, --urgent], since no shell splits them");
    if (!tree || !value_list(tree, LIMIT_LISTED, error))
        return !tree;
    *words = (struct names){arena_new(tree->arena, tree->count + 1, sizeof(char *)), tree->count};
    for (size_t i = 0; i < tree->count; i++) {
        const struct tree *word = tree->items[i];
        if (word->kind != TREE_SCALAR)
            return tree_fail(word, error, "expected text; put it in quotes");
        words->items[i] = !i && strchr(word->text, '/') ? value_resolve(word, word->text)
                                                        : arena_text(tree->arena, word->text);
    }
    return true;
}
