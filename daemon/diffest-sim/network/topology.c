#include "topology.h"

#include "../files.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "gossip/gossip.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FILE_BYTES = 64 << 20 };
static const double DEFAULT_NEIGHBOURS = 5;

const char *const shape_names[] = {"full", "ring", "line", "star", "grid", "geometric", NULL};

struct topology *topology_new(struct arena *arena, size_t count)
{
    struct topology *topology = arena_new(arena, 1, sizeof *topology);
    *topology = (struct topology){arena, count,
                                  .listeners = arena_new(arena, count, sizeof(struct listeners))};
    return topology;
}

bool topology_hears(const struct topology *topology, size_t listener, size_t speaker)
{
    const struct listeners *listeners = &topology->listeners[speaker];
    for (size_t i = 0; i < listeners->count; i++)
        if (listeners->nodes[i] == listener)
            return true;
    return false;
}

bool topology_directed(const struct topology *topology)
{
    /* Each link adds its hash one way and takes it off the other, so only lone links remain. */
    uint64_t balance = 0;
    for (size_t i = 0; i < topology->count; i++)
        for (size_t k = 0; k < topology->listeners[i].count; k++) {
            uint64_t j = topology->listeners[i].nodes[k];
            struct random out = {i * (uint64_t)LIMIT_NODES + j}, back = {j * LIMIT_NODES + i};
            balance += random_bits(&out) - random_bits(&back);
        }
    return balance != 0;
}

static void add_listener(struct topology *topology, size_t speaker, size_t listener)
{
    struct listeners *listeners = &topology->listeners[speaker];
    listeners->nodes =
        arena_grow(topology->arena, listeners->nodes, listeners->count, sizeof(size_t));
    listeners->nodes[listeners->count++] = listener;
}

static void join(struct topology *topology, size_t a, size_t b)
{
    add_listener(topology, a, b);
    add_listener(topology, b, a);
}

static void shape_grid(struct topology *topology, size_t columns)
{
    size_t rows = (topology->count + columns - 1) / columns;
    topology->places = arena_new(topology->arena, topology->count, sizeof *topology->places);
    for (size_t i = 0; i < topology->count; i++) {
        size_t row = i / columns, column = i % columns;
        topology->places[i] = (struct point){((double)column + 0.5) / (double)columns,
                                             ((double)row + 0.5) / (double)rows};
        if (column > 0)
            join(topology, i - 1, i);
        if (row > 0)
            join(topology, i - columns, i);
    }
}

static double squared_distance(struct point a, struct point b)
{
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

/* Grows a minimum spanning tree (Prim), and links those of its edges that the radius missed. */
static void shape_geometric(struct topology *topology, double radius, struct random *random)
{
    struct outsider {
        size_t node, nearest;
        double distance;
    } *outside = memory_new(topology->count, sizeof *outside);
    struct point *places = topology->places =
        arena_new(topology->arena, topology->count, sizeof *places);
    for (size_t i = 0; i < topology->count; i++) {
        places[i].x = random_uniform(random);
        places[i].y = random_uniform(random);
        outside[i] = (struct outsider){i, i, INFINITY};
    }
    for (size_t left = topology->count, next = 0; left > 0;) {
        struct outsider added = outside[next];
        outside[next] = outside[--left];
        if (added.nearest != added.node && added.distance > radius * radius)
            join(topology, added.nearest, added.node);
        next = 0;
        for (size_t i = 0; i < left; i++) {
            double distance = squared_distance(places[added.node], places[outside[i].node]);
            if (distance <= radius * radius)
                join(topology, added.node, outside[i].node);
            if (distance < outside[i].distance)
                outside[i] = (struct outsider){outside[i].node, added.node, distance};
            if (outside[i].distance < outside[next].distance)
                next = i;
        }
    }
    free(outside);
}

bool topology_shape_fits(enum shape shape, size_t count, struct error *error)
{
    return (shape != SHAPE_FULL && shape != SHAPE_STAR) || count - 1 <= GOSSIP_PEERS ||
           error_set(
               error,
               "a node hears at most %d neighbours, so the topology %s cannot hold %zu nodes; "
               "choose another, such as geometric",
               GOSSIP_PEERS, shape_names[shape], count);
}

void topology_shape(struct topology *topology, enum shape shape, double size, struct random *random)
{
    size_t count = topology->count;
    switch (shape) {
    case SHAPE_FULL:
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < i; j++)
                join(topology, j, i);
        break;
    case SHAPE_RING:
    case SHAPE_LINE:
    case SHAPE_STAR:
        for (size_t i = 1; i < count; i++)
            join(topology, shape == SHAPE_STAR ? 0 : i - 1, i);
        if (shape == SHAPE_RING && count > 2)
            join(topology, count - 1, 0);
        break;
    case SHAPE_GRID:
        shape_grid(topology, (size_t)(size > 0 ? size : ceil(sqrt((double)count))));
        break;
    case SHAPE_GEOMETRIC:
        shape_geometric(topology, size > 0 ? size : sqrt(DEFAULT_NEIGHBOURS / M_PI / (double)count),
                        random);
        break;
    }
}

bool topology_find_node(const struct names *nodes, const char *name, size_t *index,
                        struct error *error)
{
    *index = names_find(nodes, name);
    return *index < nodes->count ||
           suggest_unknown(error, "node", name, (const char *const *)nodes->items, nodes->count);
}

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* Names may hold dashes, so an arrow between spaces wins over one that is not. */
static char *find_arrow(char *text)
{
    char *found = NULL;
    for (char *at = text; *at; at++) {
        if (strncmp(at, "--", 2) != 0 && strncmp(at, "->", 2) != 0 && strncmp(at, "<-", 2) != 0)
            continue;
        if (at > text && isspace((unsigned char)at[-1]) && isspace((unsigned char)at[2]))
            return at;
        if (!found)
            found = at;
    }
    return found;
}

static bool add_link(struct topology *topology, char *text, const struct names *nodes,
                     struct error *error)
{
    char *arrow = find_arrow(text);
    if (!arrow || arrow[2] == '>')
        return error_set(error, "expected a link, such as \"a -- b\" or \"a -> b\"");
    bool forward = arrow[0] != '<', backward = arrow[1] != '>';
    *arrow = '\0';
    size_t a = 0, b = 0;
    if (!topology_find_node(nodes, trim(text), &a, error) ||
        !topology_find_node(nodes, trim(arrow + 2), &b, error))
        return false;
    if (a == b)
        return error_set(error, "a link needs two different nodes");
    if (forward && !topology_hears(topology, b, a))
        add_listener(topology, a, b);
    if (backward && !topology_hears(topology, a, b))
        add_listener(topology, b, a);
    return true;
}

bool topology_parse_link(struct topology *topology, const char *line, const struct names *nodes,
                         struct error *error)
{
    char *copy = memory_text(line);
    for (char *at = copy; *at; at++)
        if (*at == '#' && (at == copy || isspace((unsigned char)at[-1]))) {
            *at = '\0';
            break;
        }
    char *text = trim(copy);
    bool done = !*text || add_link(topology, text, nodes, error);
    free(copy);
    return done;
}

bool topology_read(struct topology *topology, const char *path, const struct names *nodes,
                   struct error *error)
{
    struct buffer text = {0};
    bool done = files_read(path, MOST_FILE_BYTES, &text, error);
    if (done && strlen(text.data) < text.length)
        done = error_set(error, "%s:1: not UTF-8 text", path);
    char *rest = text.data;
    if (done && strncmp(rest, "\xef\xbb\xbf", 3) == 0)
        rest += 3;
    for (size_t line = 1; done && rest; line++)
        done = topology_parse_link(topology, strsep(&rest, "\n"), nodes, error) ||
               error_prefix(error, "%s:%zu", path, line);
    buffer_free(&text);
    return done;
}
