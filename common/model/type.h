/* The descriptor of an observation model. docs/architecture.md says how to add one. */
#ifndef MODEL_TYPE_H
#define MODEL_TYPE_H

#include "model/evidence.h"
#include "model/sample/sample.h"
#include "model/sample/window.h"
#include "result/instance.h"

struct model;

struct prediction {
    size_t count;
    const char *labels[LIMIT_FIELDS];
    double mean[LIMIT_FIELDS], sd[LIMIT_FIELDS], low[LIMIT_FIELDS], high[LIMIT_FIELDS];
    struct fleet_basis fleet;
};

void prediction_add(struct prediction *prediction, const char *label, double mean, double variance,
                    struct interval interval);
/* For an outcome of 0 or 1, with this probability of 1. */
void prediction_add_outcome(struct prediction *prediction, const char *label, double probability);

struct score {
    double log_density, tail_probability;
    size_t component; /* from 1; 0 unless a mixture */
    struct fleet_basis fleet;
};

/* Of one outcome among `count` with these probabilities. */
void score_outcome(struct score *score, const double *probabilities, size_t count, size_t outcome);

/* A model's factors, and an estimate of each. */
struct belief {
    const struct evidence *shape;
    const struct estimate *estimates;
};

/* For a model whose rows cannot be summed once and for all: it revisits a window of them. */
struct model_memory {
    void *(*create)(const struct model_spec *spec);
    void *(*copy)(const void *state);
    void (*destroy)(void *state);
    void (*observe)(struct model *model, const double *rows, size_t count);
    void (*fade)(void *state, double factor);
    void (*archive)(void *state, struct archive *archive);
    /* Brings the fit up to date; returns the number of components, or 0. */
    size_t (*fit)(struct model *model);
    /* Takes the pooled estimates as the point from which to see the window. `borrowed` has, for
     * each factor, the part of its precision that came from others. */
    void (*adopt)(void *state, struct belief pooled, const double *borrowed);
    void (*reorder)(void *state, const size_t *from); /* see order.h */
};

struct model_type {
    const char *name;
    const char *const *keys;
    bool single_field;
    bool counts; /* of events, so intervals get half a count where no prior is given */
    /* Its units are judged together, period by period, in signal/. It has no `diffusion`, and no
     * `predict` or `score`. */
    bool over_time;
    enum detail detail;
    /* What can be wild. Counts and durations are random, so unlike a load none repeats exactly. */
    enum screening { SCREEN_NOTHING, SCREEN_FIELDS, SCREEN_EVENTS, SCREEN_RESIDUAL } screening;

    const char *(*check_row)(const struct model_spec *spec, const double *row); /* optional */
    /* Adds at most `factors` factors, after a mean and a covariance for each of the evidence's
     * components. Each has one parameter, but for a linear predictor's; a noise follows its
     * location. */
    size_t factors;
    void (*shape)(const struct model_spec *spec, struct evidence *evidence);

    /* Under `pool`: what this model's own rows say, each counted once. */
    void (*summarise)(const struct model *model, struct evidence *evidence);
    const struct model_memory *memory; /* optional */

    /* Under `diffusion`. Optional `start` makes a vague prior usable, given the first window.
     * `iterate` makes passes of the paper's equation 9, each from the prior, beginning with the
     * posterior as it stands. */
    void (*start)(const struct model *model, const struct window *window, struct evidence *prior,
                  struct evidence *posterior);
    void (*iterate)(const struct model *model, const struct window *window, struct evidence *prior,
                    struct evidence *posterior, size_t passes);

    /* Both return false if the estimates are not yet known. Missing values are NAN. */
    bool (*predict)(const struct model *model, struct belief belief, const double *row,
                    struct prediction *prediction);
    bool (*score)(const struct model *model, struct belief belief, const double *row,
                  struct score *score);
};

extern const struct model_type model_normal, model_mixture, model_regression, model_logistic,
    model_poisson, model_exponential, model_bernoulli, model_categorical, model_signal;

/* The most components that `components: auto` finds. */
enum { AUTO_COMPONENTS = 12 };

/* Empty factors for a spec, with this many components if it is a mixture. */
struct evidence *model_shape(const struct model_spec *spec, size_t components);
/* The same shape as another of the spec's, with no memory to spare. */
struct evidence *model_shape_as(const struct model_spec *spec, const struct evidence *other);
/* The most components that the spec can have; 0 unless it is a mixture. */
size_t model_most_components(const struct model_spec *spec);

#endif
