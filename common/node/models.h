/* What node.c and models.c need of each other. */
#ifndef NODE_MODELS_H
#define NODE_MODELS_H

#include "node/internal.h"

void node_set_clock(struct node *node, double now);
/* As of the time up to which they have aged. */
void models_tell_calendar(struct node *node);
/* Frees the array too. */
void models_stop(struct configured *models, size_t count);

#endif
