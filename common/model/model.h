/* One instance's learning from its own rows, whatever the type: it sets wild rows aside, forgets
 * at the half-life, and keeps the sample and whatever else the type remembers. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "model/sample/outliers.h"
#include "model/sample/resolution.h"
#include "model/type.h"

/* Fading goes in steps of this many half-lives: too small to see, and too few to cost. */
#define MODEL_FADE_STEP (1.0 / 32)

/* Under `diffusion` the rule, not the type's memory, takes the rows and the fading. */
struct model_listener {
    void (*observe)(void *context, const double *rows, size_t count);
    void (*fade)(void *context, double factor);
    void (*restart)(void *context); /* the first rows will be given again, less a wild one */
    void *context;
};

struct model {
    const struct model_spec *spec;
    struct model_listener listener;
    uint64_t rows;     /* given, whether taken or not */
    uint64_t taken;    /* the observations */
    uint64_t revision; /* grows whenever the evidence may have changed */
    double unfaded;    /* half-lives that have passed and are yet to be applied */
    struct sample sample;
    struct resolution resolution;
    struct screen screen;
    void *state; /* of the type's memory */
};

/* `listener` may be NULL. The model must not move afterwards. */
void model_init(struct model *model, const struct model_spec *spec,
                const struct model_listener *listener);
void model_free(struct model *model);
void model_observe(struct model *model, const double *rows, size_t count);
void model_age(struct model *model, double seconds);
void model_archive(struct model *model, struct archive *archive);

/* Each column's least variance. */
void model_floor(const struct model *model, double *floor);

#endif
