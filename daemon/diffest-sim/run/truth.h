/* How a scenario gives each node the true value of one parameter. */
#ifndef SIM_TRUTH_H
#define SIM_TRUTH_H

#include "base/random.h"
#include "config/tree.h"
#include "layout.h"

struct truth;

/* With a NULL tree the parameter has its standard value. NULL on error. */
struct truth *truth_read(struct arena *arena, const struct tree *tree,
                         const struct parameter *parameter, struct error *error);

/* Sets the parameter in `count` vectors of `width` numbers. The members of a set come from
 * `members`, so that parameters given the same state of it choose from the same set. */
void truth_draw(const struct truth *truth, const struct parameter *parameter, struct random members,
                struct random random, double *vectors, size_t count, size_t width);

/* Reads the parameter's worth of numbers. One number stands for that value in every element, or
 * for that multiple of the identity. */
bool truth_read_values(const struct tree *tree, const struct parameter *parameter, double *values,
                       struct error *error);
/* Moves values that chance or a change took out of the parameter's domain back into it. */
void truth_confine(const struct parameter *parameter, double *values);

#endif
