/* What an instance's own estimates would be with the wild rows that it has set aside. */
#ifndef COMBINE_ASIDE_H
#define COMBINE_ASIDE_H

#include "combine/estimator.h"

/* Fills `with_set_aside` in the result's parameters. The instance is no preview. */
void aside_add(struct instance_result *result, const struct instance *instance);

/* Compares the instance with itself alone, and so needs no pooling. The arena gets the texts. */
struct set_aside_effect aside_effect(const struct instance *instance, struct arena *arena);
/* Roughly how many multiplications that takes. */
double aside_effect_work(const struct instance *instance);

#endif
