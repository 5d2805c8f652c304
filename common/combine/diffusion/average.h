/* The paper's diffusion optimisation: equation 11 over each parameter's cluster. */
#ifndef COMBINE_DIFFUSION_AVERAGE_H
#define COMBINE_DIFFUSION_AVERAGE_H

#include "combine/instance.h"

/* Averages the instance's posterior with those of the members that arrived after `since`. */
void diffusion_average(struct instance *instance, uint64_t since);

#endif
