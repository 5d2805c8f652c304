#include "fleet.h"

#include "../files.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool add_file(struct fleet *fleet, char *operand, struct error *error)
{
    char *equals = strchr(operand, '=');
    if (!equals || !equals[1])
        return error_set(error, "\"%s\": give each node as NAME=FILE", operand);
    char *name = arena_keep(&fleet->arena, memory_format("%.*s", (int)(equals - operand), operand));
    size_t index = names_find(&fleet->names, name);
    fleet->names.count += index == fleet->names.count;
    fleet->names.items[index] = name;
    struct names *paths = &fleet->paths[index];
    if (names_find(paths, equals + 1) < paths->count)
        return error_set(error, "\"%s\" is given twice", operand);
    char **items = arena_new(&fleet->arena, paths->count + 1, sizeof *items);
    for (size_t i = 0; i < paths->count; i++)
        items[i] = paths->items[i];
    items[paths->count++] = equals + 1;
    paths->items = items;
    return config_name_check(name, error) || error_prefix(error, "\"%s\"", operand);
}

static const struct config *load_config(struct fleet *fleet, const char *path, struct error *error)
{
    struct buffer text = {0};
    struct tree *root = NULL;
    if (files_read(path, LIMIT_CONFIG_BYTES, &text, error))
        root = tree_parse(&fleet->arena, &fleet->arena, text.data, text.length, path, error);
    buffer_free(&text);
    struct config *config = root ? config_read(root, error) : NULL;
    if (!config || !config_load_zones(config, files_read, &fleet->arena, error))
        return NULL;
    fleet->loaded[fleet->loaded_count++] = config;
    return config;
}

/* A path may hold "=", so the option is NAME=FILE only if it names a node or is no file. */
static bool add_config(struct fleet *fleet, const char *option, const struct config **common,
                       struct error *error)
{
    const struct config **slot = common;
    const char *equals = strchr(option, '=');
    if (equals) {
        char *name = memory_format("%.*s", (int)(equals - option), option);
        size_t index = 0;
        bool named = topology_find_node(&fleet->names, name, &index, error);
        free(name);
        if (!named && access(option, F_OK) != 0)
            return error_prefix(error, "--config %s", option);
        if (named)
            slot = &fleet->configs[index];
    }
    if (*slot)
        return error_set(error, "--config %s: a second configuration for the same nodes", option);
    *slot = load_config(fleet, slot == common ? option : equals + 1, error);
    return *slot;
}

static bool read_configs(struct fleet *fleet, const struct names *options, struct error *error)
{
    const struct config *common = NULL;
    fleet->loaded = arena_new(&fleet->arena, options->count + 1, sizeof(struct config *));
    for (size_t i = 0; i < options->count; i++)
        if (!add_config(fleet, options->items[i], &common, error))
            return false;
    for (size_t i = 0; i < fleet->names.count; i++) {
        if (!fleet->configs[i] && !common)
            return error_set(error, "the node \"%s\" has no configuration; give --config FILE",
                             fleet->names.items[i]);
        if (!fleet->configs[i])
            fleet->configs[i] = common;
    }
    return true;
}

static bool read_topology(struct fleet *fleet, const char *option, struct error *error)
{
    fleet->topology = topology_new(&fleet->arena, fleet->names.count);
    int shape = text_index(option, shape_names);
    if (shape >= 0) {
        if (!topology_shape_fits((enum shape)shape, fleet->names.count, error))
            return false;
        topology_shape(fleet->topology, (enum shape)shape, 0, &(struct random){1});
        return true;
    }
    if (access(option, F_OK) == 0)
        return topology_read(fleet->topology, option, &fleet->names, error);
    return error_set(error, "--topology %s: neither a file nor %s", option,
                     "full, ring, line, star, grid or geometric");
}

bool fleet_read(struct fleet *fleet, const struct arguments *arguments, struct error *error)
{
    size_t count = arguments->operands.count;
    if (count == 0)
        return error_set(error, "replay needs at least one NAME=FILE; see --help");
    if (count > LIMIT_NODES)
        return error_set(error, "more than %d files", LIMIT_NODES);
    fleet->names.items = arena_new(&fleet->arena, count, sizeof(char *));
    fleet->paths = arena_new(&fleet->arena, count, sizeof *fleet->paths);
    fleet->configs = arena_new(&fleet->arena, count, sizeof(struct config *));
    for (size_t i = 0; i < count; i++)
        if (!add_file(fleet, arguments->operands.items[i], error))
            return false;
    return read_configs(fleet, &arguments->configs, error) &&
           read_topology(fleet, arguments->topology ? arguments->topology : "full", error);
}
