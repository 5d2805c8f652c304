/* A scenario's `topology`, `faults` and `events`. */
#include "scenario.h"

#include "config/value.h"
#include "truth.h"

#include <math.h>

static const double YEAR = 365.25 * 86400;
/* In intervals: time for heartbeats to find and repair what a bad network lost. */
static const double QUIET_AFTER_FAULTS = 600, QUIET_IF_DIRECTED = 18000;

static bool read_links(struct scenario *scenario, const struct tree *list, struct error *error)
{
    scenario->links = topology_new(&scenario->arena, scenario->nodes.count);
    for (size_t i = 0; i < list->count; i++) {
        const struct tree *link = list->items[i];
        const char *text = link->kind == TREE_SCALAR ? link->text : "?";
        if (!topology_parse_link(scenario->links, text, &scenario->nodes, error))
            return tree_locate(link->place, error);
    }
    return true;
}

static bool read_topology(struct scenario *scenario, const struct tree *tree, struct error *error)
{
    static const char *const keys[] = {"shape", "columns", "radius", NULL};
    if (tree && tree->kind == TREE_LIST)
        return read_links(scenario, tree, error);
    bool detailed = tree && tree->kind == TREE_MAP;
    const struct tree *radius = tree_get(tree, "radius"), *columns = tree_get(tree, "columns");
    int shape = SHAPE_FULL;
    size_t count = 0;
    if ((detailed && (!value_map(tree, keys, error) || !value_require(tree, "shape", error))) ||
        !value_choice(detailed ? tree_get(tree, "shape") : tree, shape_names, &shape, error) ||
        !value_count(columns, 1, LIMIT_NODES, &count, error) ||
        !value_positive(radius, &scenario->shape_size, error))
        return false;
    if (radius && shape != SHAPE_GEOMETRIC)
        return tree_fail_key(radius, error, "only the shape geometric has a radius");
    if (columns && shape != SHAPE_GRID)
        return tree_fail_key(columns, error, "only the shape grid has columns");
    if (columns)
        scenario->shape_size = (double)count;
    scenario->shape = (enum shape)shape;
    return true;
}

bool scenario_read_network(struct scenario *scenario, const struct tree *root, struct error *error)
{
    static const char *const keys[] = {"loss",       "duplication",    "delay",
                                       "reordering", "unsynchronised", NULL};
    const struct tree *map = tree_get(root, "faults");
    struct faults *faults = &scenario->faults;
    double longest = 3600 * scenario->interval;
    scenario->faulty = map && map->count;
    return read_topology(scenario, tree_get(root, "topology"), error) &&
           (scenario->links || topology_shape_fits(scenario->shape, scenario->nodes.count, error) ||
            tree_locate(tree_get(root, "nodes")->place, error)) &&
           value_map(map, keys, error) &&
           value_number(tree_get(map, "loss"), 0, 1, &faults->loss, error) &&
           value_number(tree_get(map, "duplication"), 0, 1, &faults->duplication, error) &&
           value_duration(tree_get(map, "delay"), 0, longest, &faults->delay, error) &&
           value_duration(tree_get(map, "reordering"), 0, longest, &faults->reordering, error) &&
           value_flag(tree_get(map, "unsynchronised"), &faults->unsynchronised, error);
}

/* A duration, or [least, most]. */
static bool read_span(const struct tree *tree, double most, struct step_range *span,
                      struct error *error)
{
    bool range = tree && tree->kind == TREE_LIST;
    if (range && tree->count != 2)
        return tree_fail(tree, error, "expected a duration, or two: the least and the most");
    return value_duration(range ? tree->items[0] : tree, 0, most, &span->least, error) &&
           value_duration(range ? tree->items[1] : tree, range ? span->least : 0, most, &span->most,
                          error);
}

/* Names, or {random: N}. */
static bool read_subjects(struct scenario *scenario, const struct tree *tree, struct event *event,
                          struct error *error)
{
    static const char *const keys[] = {"random", NULL};
    if (tree->kind == TREE_MAP)
        return value_map(tree, keys, error) && value_require(tree, "random", error) &&
               value_count(tree_get(tree, "random"), 1, scenario->nodes.count, &event->node_count,
                           error);
    struct names names = {0};
    bool ok = value_names(tree, LIMIT_NODES, &names, error);
    event->nodes = arena_new(&scenario->arena, names.count + 1, sizeof *event->nodes);
    for (; ok && event->node_count < names.count; event->node_count++)
        ok = topology_find_node(&scenario->nodes, names.items[event->node_count],
                                &event->nodes[event->node_count], error) ||
             tree_locate(tree->place, error);
    return ok;
}

/* {PARAMETER: amount} */
static bool read_shift(struct scenario *scenario, const struct tree *map, struct event *event,
                       struct error *error)
{
    const struct layout *layout = &scenario->layout;
    const char **keys = arena_new(&scenario->arena, layout->count + 1, sizeof *keys);
    for (size_t p = 0; p < layout->count; p++)
        keys[p] = layout->parameters[p].name;
    bool ok = value_map(map, keys, error);
    event->shift = arena_new(&scenario->arena, layout->width, sizeof *event->shift);
    for (size_t p = 0; ok && p < layout->count; p++) {
        const struct tree *amount = tree_get(map, keys[p]);
        const struct parameter *parameter = &layout->parameters[p];
        ok = !amount ||
             truth_read_values(amount, parameter, event->shift + parameter->offset, error);
    }
    return ok;
}

static bool read_event(struct scenario *scenario, const struct tree *map, struct event *event,
                       struct error *error)
{
    static const char *const types[] = {"partition",  "restart", "join",
                                        "clock_jump", "change",  NULL};
    static const char *const states[] = {"kept", "stale", "lost", "any", NULL};
    static const char *const keys[][6] = {
        [EVENT_PARTITION] = {"type", "at", "nodes", "for"},
        [EVENT_RESTART] = {"type", "at", "nodes", "for", "state"},
        [EVENT_JOIN] = {"type", "at", "nodes"},
        [EVENT_CLOCK_JUMP] = {"type", "at", "nodes", "by"},
        [EVENT_CHANGE] = {"type", "at", "nodes", "for", "add"},
    };
    int type = 0, state = STATE_KEPT;
    if (!value_map(map, NULL, error) || !value_require(map, "type", error) ||
        !value_choice(tree_get(map, "type"), types, &type, error))
        return false;
    double end = (double)scenario->readings * scenario->period;
    event->type = (enum event_type)type;
    event->length.least = event->length.most = type == EVENT_RESTART ? 0 : INFINITY;
    bool ok =
        value_map(map, keys[type], error) && value_require(map, "at", error) &&
        value_require(map, "nodes", error) &&
        read_span(tree_get(map, "at"), end, &event->at, error) &&
        read_subjects(scenario, tree_get(map, "nodes"), event, error) &&
        read_span(tree_get(map, "for"), end + 1e6 * scenario->interval, &event->length, error) &&
        value_choice(tree_get(map, "state"), states, &state, error);
    event->state = (enum restart_state)state;
    if (type == EVENT_CLOCK_JUMP)
        return ok && value_require(map, "by", error) &&
               read_span(tree_get(map, "by"), 100 * YEAR, &event->length, error);
    if (type == EVENT_CHANGE)
        return ok && value_require(map, "add", error) &&
               read_shift(scenario, tree_get(map, "add"), event, error);
    return ok;
}

bool scenario_read_events(struct scenario *scenario, const struct tree *root, struct error *error)
{
    const struct tree *list = tree_get(root, "events");
    if (!list || !value_list(list, MOST_EVENTS, error))
        return !list;
    scenario->events = arena_new(&scenario->arena, list->count + 1, sizeof *scenario->events);
    for (size_t i = 0; i < list->count; i++) {
        struct event *event = &scenario->events[scenario->event_count++];
        if (!read_event(scenario, list->items[i], event, error))
            return false;
        scenario->faulty |= event->type != EVENT_CHANGE;
    }
    return true;
}

double scenario_quiet(const struct scenario *scenario, const struct model_spec *spec)
{
    if (!isnan(scenario->quiet))
        return scenario->quiet;
    /* Evidence would fade meanwhile, and the central estimator's does not. */
    if (spec->half_life_seconds > 0)
        return NAN;
    if (!scenario->faulty)
        return 0;
    /* A listener that cannot ask for what it lost must wait for it to be repeated. */
    bool directed = scenario->links && topology_directed(scenario->links);
    return (directed ? QUIET_IF_DIRECTED : QUIET_AFTER_FAULTS) * scenario->interval;
}
