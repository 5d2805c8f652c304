/* `outliers: hold`. A row some 20 sd from what the rows before it suggest is set aside. If such
 * rows persist they are a step or a new mode, and are taken in after all. */
#ifndef MODEL_SAMPLE_OUTLIERS_H
#define MODEL_SAMPLE_OUTLIERS_H

#include "model/sample/resolution.h"
#include "model/sample/sample.h"
#include "model/spec.h"

/* Where passed rows go, and what is known of those that went. */
struct screen_target {
    const struct sample *sample;
    const struct resolution *resolution;
    void (*take)(void *context, const double *rows, size_t count);
    void (*restart)(void *context); /* forget every row taken */
    void *context;
};

struct screen {
    const struct model_spec *spec;
    struct screen_target target;
    size_t width;
    double *early; /* the first rows, kept until there are enough to judge them */
    size_t early_count;
    double *held; /* the newest rows set aside, each followed by its number in the stream */
    size_t held_count;
    uint64_t set_aside;
    double open_until, open_reach; /* rows up to this number and distance follow a release */
    double *gauge;                 /* for the quick test of ordinary rows */
    uint64_t gauge_until;          /* the row number at which to renew it */
};

void screen_init(struct screen *screen, const struct model_spec *spec, struct screen_target target);
void screen_free(struct screen *screen);
/* `number` counts the rows passed before these. */
void screen_pass(struct screen *screen, const double *rows, size_t count, uint64_t number);
/* The newest row set aside, or NULL. */
const double *screen_last(const struct screen *screen);
void screen_archive(struct screen *screen, struct archive *archive);

#endif
