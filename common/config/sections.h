/* The readers of a configuration's sections, private to this folder. Each takes the section's tree,
 * or NULL if it is absent. */
#ifndef CONFIG_SECTIONS_H
#define CONFIG_SECTIONS_H

#include "config/config.h"

bool config_inputs_read(struct arena *arena, const struct tree *tree, struct config *config,
                        struct error *error);
/* The first takes one input; the second its path or topics, in which it puts wildcards for names.
 */
bool config_lines_read(const struct tree *tree, struct input_config *input, struct error *error);
bool config_captures_read(const struct tree *tree, struct input_config *input, struct error *error);
bool config_fields_read(const struct tree *tree, struct config *config, struct error *error);

/* Fills a zeroed spec from one entry under `models`, and runs model_spec_check() on it. */
bool config_model_read(const struct tree *tree, struct model_spec *spec, struct error *error);

/* The keys by which rows are worked out: under `fields`, and then of a model that has been read. */
bool config_derived_read(const struct tree *tree, struct config *config, struct error *error);
bool config_recipe_read(const struct tree *tree, const struct config *config,
                        struct model_spec *spec, struct error *error);

/* After the models. */
bool config_outputs_read(const struct tree *tree, struct config *config, struct error *error);
bool config_notify_read(const struct tree *tree, struct names *words, struct error *error);

bool config_http_read(const struct tree *root, struct config *config, struct error *error);
bool config_gossip_read(const struct tree *tree, struct gossip_config *gossip, struct error *error);
bool config_mqtt_read(const struct tree *tree, struct mqtt_config *mqtt, struct error *error);

#endif
