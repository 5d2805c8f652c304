/* Who hears whom. Nodes are numbered from 0. */
#ifndef SIM_TOPOLOGY_H
#define SIM_TOPOLOGY_H

#include "base/arena.h"
#include "base/random.h"
#include "model/spec.h"

enum { LIMIT_NODES = 10000 };

enum shape { SHAPE_FULL, SHAPE_RING, SHAPE_LINE, SHAPE_STAR, SHAPE_GRID, SHAPE_GEOMETRIC };
/* In the order of the enumeration; ends with NULL. */
extern const char *const shape_names[];

struct point {
    double x, y;
};

struct listeners {
    size_t *nodes, count;
};

struct topology {
    struct arena *arena; /* its owner */
    size_t count;
    struct listeners *listeners; /* per node, those that hear it */
    struct point *places;        /* in the unit square; NULL unless the shape places its nodes */
};

/* No links yet. */
struct topology *topology_new(struct arena *arena, size_t count);

/* Fails if the shape would give a node more neighbours than it can hear. */
bool topology_shape_fits(enum shape shape, size_t count, struct error *error);
/* A star's hub is node 0. `size` is a grid's columns or a geometric graph's radius, or 0 for a
 * square grid and about five neighbours. Only a geometric graph draws from `random`. It is always
 * connected: each stray part is joined by its shortest possible link. */
void topology_shape(struct topology *topology, enum shape shape, double size,
                    struct random *random);

/* Adds the link of one line, `a -- b`, `a -> b` or `a <- b`. Blank lines and comments add none. */
bool topology_parse_link(struct topology *topology, const char *line, const struct names *nodes,
                         struct error *error);
/* Adds the links of a file. Errors read "FILE:LINE: cause". */
bool topology_read(struct topology *topology, const char *path, const struct names *nodes,
                   struct error *error);

bool topology_hears(const struct topology *topology, size_t listener, size_t speaker);
/* Whether any link runs one way only. */
bool topology_directed(const struct topology *topology);
bool topology_find_node(const struct names *nodes, const char *name, size_t *index,
                        struct error *error);

#endif
