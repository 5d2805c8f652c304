/* One instance's learning from its own rows, whatever the type: it sets wild rows aside, forgets
 * at the half-life, and keeps the sample and whatever else the type remembers. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "model/sample/resolution.h"
#include "model/type.h"
#include "model/wild/screen.h"

/* Fading goes in steps of this many half-lives: too small to see, and too few to cost. */
#define MODEL_FADE_STEP (1.0 / 32)
/* Evidence with less weight than this changes no estimate. */
#define MODEL_NEGLIGIBLE 1e-6

/* Under `diffusion` the rule, not the type's memory, takes the rows and the fading. */
struct model_listener {
    void (*observe)(void *context, const double *rows, size_t count);
    void (*fade)(void *context, double factor);
    void (*restart)(void *context);                          /* forget every row */
    void (*archive)(void *context, struct archive *archive); /* loads only after a restart */
    void (*reorder)(void *context, const size_t *from);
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
    /* While the screen has rows on trial: what was learned before, and its fading since. */
    struct buffer mark;
    double mark_fading;
};

/* `listener` may be NULL. The model must not move afterwards. */
void model_init(struct model *model, const struct model_spec *spec,
                const struct model_listener *listener);
void model_free(struct model *model);
void model_observe(struct model *model, const double *rows, size_t count);
/* Counts rows as observations without learning from them. */
void model_count(struct model *model, size_t count);
/* Multiplies the weight of all rows so far, those set aside too. */
void model_scale(struct model *model, double factor);
void model_age(struct model *model, double seconds);
/* The listener's part is included. */
void model_archive(struct model *model, struct archive *archive);
/* For a model just loaded from another order of its fields or categories; see order.h. */
void model_reorder(struct model *model, const size_t *from);

/* Makes `whole` a model that has also taken the rows set aside, to summarise and then free. Its
 * weights may be scaled down. Returns false, and makes nothing, if that cannot be told. */
bool model_with_set_aside(const struct model *model, struct model *whole);

/* Each column's least variance. */
void model_floor(const struct model *model, double *floor);

#endif
