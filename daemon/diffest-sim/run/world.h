/* What the simulator knows of a model type: its parameters, how to draw a reading, and how a
 * central server would fit it. It shares no code with the models that it judges. */
#ifndef SIM_WORLD_H
#define SIM_WORLD_H

#include "sampler.h"

struct central;

struct world {
    const char *type;
    /* Adds the parameters to a layout that has its spec and components. */
    void (*describe)(struct layout *layout);
    void (*draw)(struct sampler *sampler, const double *truth, double *row);
    /* Turns the sources' vectors from the truth into the estimate. */
    void (*fit)(struct central *central);
};

extern const struct world world_normal, world_mixture, world_regression, world_logistic,
    world_poisson, world_exponential, world_bernoulli, world_categorical;

#endif
