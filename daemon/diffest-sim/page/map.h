/* The network as a drawing. */
#ifndef SIM_MAP_H
#define SIM_MAP_H

#include "../network/topology.h"
#include "page.h"

/* What two neighbours made of each other. */
enum bond { BOND_APART, BOND_SHARED, BOND_MISSED, BOND_WRONG };

struct map {
    const char *title;
    const struct topology *topology;
    const struct names *names;
    const struct point *places;
    const char *const *colours; /* per node */
    enum bond (*bond)(const void *context, size_t listener, size_t speaker);
    const void *context;
};

void map_draw(struct buffer *page, const struct map *map);

/* A place in the unit square for each node, with neighbours near each other. The caller frees it.
 */
struct point *map_places(const struct topology *topology);

/* `groups[i]` is the first member of i's group. Gives each group a colour, and grey to those who
 * are alone. The caller frees the list. */
const char **map_colours(const size_t *groups, size_t count);

#endif
