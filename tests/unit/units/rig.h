/* Streams and tables on a configuration, with instances that only write down what they are given.
 * Linking these in place of the estimator lets a test see each row and each ageing. */
#ifndef TESTS_UNITS_RIG_H
#define TESTS_UNITS_RIG_H

#include "../unit.h"
#include "config/config.h"
#include "row/stream.h"
#include "units/units.h"

struct rig {
    struct config *config;
    struct units *tables[4];
    struct router *router;
    struct stream *stream; /* with the settings of the first input */
    struct buffer retired; /* "a|b|" */
};

void rig_start(struct rig *rig, const char *yaml);
/* Replaces the models, and keeps the router and the stream. */
void rig_reload(struct rig *rig, const char *yaml);
/* Replaces the first table with one loaded from its saved state. */
void rig_restart(struct rig *rig);
void rig_feed(struct rig *rig, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* What a model's instance was given, or "absent". */
const char *rig_log(const struct rig *rig, size_t model, const char *value);
void rig_stop(struct rig *rig);

TCase *ageing_cases(void);

#endif
