#include "scenario.h"

#include "../files.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "base/text.h"
#include "config/value.h"
#include "overlay.h"

#include <math.h>
#include <string.h>

enum { DEFAULT_NODES = 15, DEFAULT_RUNS = 20, DEFAULT_READINGS = 1000, DEFAULT_CHECKPOINTS = 25 };
static const double YEAR = 365.25 * 86400;
/* A run holds its readings in memory: this many numbers are 800 MB. */
static const double MOST_NUMBERS = 1e8;
static const double MOST_ROUNDS = 2e9;
/* Of a reading: keeps rounding from putting it in the round before its own. */
static const double HAIR = 1e-6;

int64_t scenario_round(const struct scenario *scenario, size_t reading)
{
    return (int64_t)(((double)reading + HAIR) * scenario->period / scenario->interval);
}

size_t scenario_due(const struct scenario *scenario, int64_t round)
{
    double guess = (double)(round + 1) * scenario->interval / scenario->period + 1;
    size_t due = (size_t)fmin(fmax(guess, 0), (double)scenario->readings);
    while (due > 0 && scenario_round(scenario, due - 1) > round)
        due--;
    return due;
}

int64_t scenario_checkpoint(const struct scenario *scenario, size_t checkpoint)
{
    /* Closer together at first, where errors fall fastest. */
    double part = (double)(checkpoint + 1) / (double)scenario->checkpoints;
    double readings = round((double)scenario->readings * part * (0.25 + 0.75 * part));
    return scenario_round(scenario, (size_t)fmax(readings, (double)checkpoint + 1) - 1);
}

static bool read_nodes(struct arena *arena, const struct tree *tree, struct names *nodes,
                       struct error *error)
{
    if (tree && tree->kind == TREE_LIST) {
        if (!value_names(tree, LIMIT_NODES, nodes, error))
            return false;
        for (size_t i = 0; i < nodes->count; i++)
            if (!config_name_check(nodes->items[i], error))
                return tree_locate(tree->items[i]->place, error);
        return true;
    }
    size_t count = DEFAULT_NODES;
    if (!value_count(tree, 1, LIMIT_NODES, &count, error))
        return false;
    nodes->items = arena_new(arena, count, sizeof(char *));
    for (; nodes->count < count; nodes->count++)
        nodes->items[nodes->count] = arena_keep(arena, memory_format("%zu", nodes->count + 1));
    return true;
}

static bool read_length(struct scenario *scenario, const struct tree *root, struct error *error)
{
    const struct tree *readings = tree_get(root, "readings"),
                      *duration = tree_get(root, "duration");
    double seconds = 0;
    scenario->interval = scenario->period = scenario->base->interval;
    if (!value_duration(tree_get(root, "period"), 1e-6, YEAR, &scenario->period, error) ||
        !value_count(readings, 1, (size_t)MOST_NUMBERS, &scenario->readings, error) ||
        !value_duration(duration, scenario->period, 100 * YEAR, &seconds, error))
        return false;
    if (readings && duration)
        return tree_fail_key(duration, error, "give either \"readings\" or \"duration\"");
    double count = duration ? round(seconds / scenario->period) : (double)scenario->readings;
    const struct tree *given = duration ? duration : readings ? readings : root;
    if (count * (double)(scenario->nodes.count * scenario->layout.row_width) > MOST_NUMBERS)
        return tree_fail(given, error, "more than %.0f numbers over all nodes and fields",
                         MOST_NUMBERS);
    if (count * scenario->period / scenario->interval > MOST_ROUNDS)
        return tree_fail(given, error, "longer than %.0f intervals", MOST_ROUNDS);
    scenario->readings = (size_t)count;
    if (scenario->checkpoints > scenario->readings)
        scenario->checkpoints = scenario->readings;
    return true;
}

/* Prose may be folded over several lines. */
static bool read_description(const struct tree *tree, char **description, struct error *error)
{
    if (!tree)
        return true;
    if (tree->kind != TREE_SCALAR)
        return tree_fail(tree, error, "expected text");
    *description = arena_text(tree->arena, tree->text);
    for (char *at = *description; (at = strpbrk(at, "\n\t"));)
        *at = at[1] ? ' ' : '\0';
    text_make_printable(*description);
    return true;
}

static bool read_scenario(struct scenario *scenario, const struct tree *root, struct error *error)
{
    static const char *const keys[] = {"title",  "description", "nodes",    "topology", "runs",
                                       "seed",   "readings",    "duration", "period",   "interval",
                                       "gossip", "checkpoints", "quiet",    "model",    "rules",
                                       "truth",  "data",        "faults",   "events",   NULL};
    size_t seed = 1;
    scenario->quiet = NAN;
    bool ok = value_map(root, keys, error) &&
              value_text(tree_get(root, "title"), &scenario->title, error) &&
              read_description(tree_get(root, "description"), &scenario->description, error) &&
              read_nodes(root->arena, tree_get(root, "nodes"), &scenario->nodes, error) &&
              value_count(tree_get(root, "runs"), 1, MOST_RUNS, &scenario->runs, error) &&
              value_count(tree_get(root, "seed"), 0, UINT32_MAX, &seed, error) &&
              value_count(tree_get(root, "checkpoints"), 1, MOST_CHECKPOINTS,
                          &scenario->checkpoints, error) &&
              scenario_read_model(scenario, root, error) && read_length(scenario, root, error) &&
              scenario_read_rules(scenario, root, error) &&
              scenario_read_network(scenario, root, error) &&
              scenario_read_events(scenario, root, error) &&
              value_duration(tree_get(root, "quiet"), 0, 1e6 * scenario->interval, &scenario->quiet,
                             error);
    scenario->seed = seed;
    return ok;
}

static const struct tree *parse_layers(struct arena *arena, const char *path,
                                       const struct names *settings, struct error *error)
{
    struct buffer text = {0};
    const struct tree *root = NULL;
    if (files_read(path, LIMIT_CONFIG_BYTES, &text, error))
        root = tree_parse(arena, arena, text.data, text.length, path, error);
    buffer_free(&text);
    for (size_t i = 0; root && i < settings->count; i++) {
        const char *setting = settings->items[i];
        const struct tree *top = tree_parse(arena, arena, setting, strlen(setting), "--set", error);
        if (top && top->kind != TREE_MAP)
            error_set(error, "--set %s: expected 'KEY: VALUE'", setting);
        root = top && top->kind == TREE_MAP ? overlay_merge(root, top, 1) : NULL;
    }
    return root;
}

bool scenario_load(struct scenario *scenario, const char *path, const struct names *settings,
                   struct error *error)
{
    const char *slash = strrchr(path, '/');
    scenario->title = arena_text(&scenario->arena, slash ? slash + 1 : path);
    text_make_printable(scenario->title);
    scenario->runs = DEFAULT_RUNS;
    scenario->readings = DEFAULT_READINGS;
    scenario->checkpoints = DEFAULT_CHECKPOINTS;
    const struct tree *root = parse_layers(&scenario->arena, path, settings, error);
    return root && read_scenario(scenario, root, error);
}

bool scenario_select(struct scenario *scenario, const struct names *names, struct error *error)
{
    const char *valid[MOST_RULES + 2] = {0};
    bool chosen[MOST_RULES + 1] = {0};
    size_t count = scenario->contender_count;
    for (size_t i = 0; i < count; i++)
        valid[i] = scenario->contenders[i].name;
    for (size_t n = 0; n < names->count; n++) {
        int i = text_index(names->items[n], valid);
        if (i < 0)
            return suggest_unknown(error, "rule", names->items[n], valid, count);
        chosen[i] = true;
    }
    scenario->contender_count = 0;
    for (size_t i = 0; i < count; i++)
        if (chosen[i] || !names->count)
            scenario->contenders[scenario->contender_count++] = scenario->contenders[i];
    return true;
}
