/* The nodes of a replay, as its arguments name them. */
#ifndef SIM_FLEET_H
#define SIM_FLEET_H

#include "../commands.h"
#include "../network/topology.h"
#include "config/config.h"

struct fleet {
    struct names names;
    struct names *paths;           /* per node; the texts belong to the arguments */
    const struct config **configs; /* per node */
    struct config **loaded;        /* each configuration once */
    size_t loaded_count;
    struct topology *topology;
    struct arena arena;
};

/* Fills a zeroed fleet. Free its arena, after a failure too. */
bool fleet_read(struct fleet *fleet, const struct arguments *arguments, struct error *error);

#endif
