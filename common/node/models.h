/* What node.c, models.c and reload.c need of each other. */
#ifndef NODE_MODELS_H
#define NODE_MODELS_H

#include "node/internal.h"

void node_set_clock(struct node *node, double now);
/* As of the time up to which they have aged. */
void models_tell_calendar(struct node *node);
/* Puts in place an array with a model for each of the configuration's. Those that are zeros start
 * with what the shelf has. The old array stays, for models_stop(). Returns as node_rebuild(). */
bool models_replace(struct node *node, struct configured *models, double now, struct error *error);
/* Frees the array too. */
void models_stop(struct configured *models, size_t count);

#endif
