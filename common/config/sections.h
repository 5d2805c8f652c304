/* The readers of a configuration's sections, private to this folder. Each takes the section's tree,
 * or NULL if it is absent, and leaves what it allocated for config_free(). */
#ifndef CONFIG_SECTIONS_H
#define CONFIG_SECTIONS_H

#include "config/config.h"

bool config_inputs_read(const struct tree *tree, struct config *config, struct error *error);
bool config_fields_read(const struct tree *tree, struct config *config, struct error *error);
void config_inputs_free(struct config *config);

/* Fills a zeroed spec from one entry under `models`, and runs model_spec_check() on it. */
bool config_model_read(const struct tree *tree, struct model_spec *spec, struct error *error);
void config_model_free(struct model_spec *spec);

bool config_http_read(const struct tree *tree, struct config *config, struct error *error);
bool config_gossip_read(const struct tree *tree, struct gossip_config *gossip, struct error *error);
void config_gossip_free(struct gossip_config *gossip);
bool config_mqtt_read(const struct tree *tree, struct mqtt_config *mqtt, struct error *error);
void config_mqtt_free(struct mqtt_config *mqtt);

#endif
