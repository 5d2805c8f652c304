/* One entry under `models`, as a checked spec. */
#ifndef CONFIG_MODEL_H
#define CONFIG_MODEL_H

#include "config/tree.h"
#include "model/spec.h"

/* Fills a zeroed spec from the model's mapping, and runs model_spec_check() on it. Call
 * config_model_free() afterwards, also after a failure. */
bool config_model_read(const struct tree *tree, const char *name, struct model_spec *spec,
                       struct error *error);
void config_model_free(struct model_spec *spec);

#endif
