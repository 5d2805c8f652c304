/* What the simulator knows of a model type: its parameters, how to draw a reading, and how a
 * central server would fit it. It shares no code with the models that it judges. */
#ifndef SIM_WORLD_H
#define SIM_WORLD_H

#include "base/random.h"
#include "layout.h"

/* A scenario's `data`. */
struct data_settings {
    double correlation; /* of each shock with the one before */
    double common;      /* the share of a shock's variance that all nodes have in common */
    double dispersion;  /* a count's or a duration's variance over the model's own */
    double exposure[2]; /* uniform between these */
    double regressor_mean[LIMIT_FIELDS], regressor_sd[LIMIT_FIELDS];
    size_t visible; /* how many regressors a node sees, from its own number on; the rest are 0 */
};

/* The chance in one node's readings.
 *
 * Every model turns standard normal shocks into a reading, directly or through a quantile. So
 * serial correlation and noise in common work alike for all, and leave each reading's own
 * distribution as it was. */
struct sampler {
    const struct layout *layout;
    const struct data_settings *data;
    size_t node;
    struct random own, weather; /* `weather` starts in the same state on every node */
    bool started;
    size_t used;
    double shocks[LIMIT_FIELDS + 2];
};

/* Each reading asks for the same number of shocks, and then calls sampler_finish(). */
double sampler_normal(struct sampler *sampler);
double sampler_uniform(struct sampler *sampler);
/* An index, drawn with these probabilities. */
size_t sampler_choice(struct sampler *sampler, const double *probabilities, size_t count);
void sampler_finish(struct sampler *sampler);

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
