/* What a node publishes to one broker. docs/mqtt.md lists the topics. */
#ifndef DIFFESTD_MQTT_PUBLISHER_H
#define DIFFESTD_MQTT_PUBLISHER_H

#include "mqtt/link.h"
#include "node/node.h"
#include "result/status.h"

struct publisher;

/* Copies what it needs of the settings, which have a `publish`. */
struct publisher *publisher_new(uv_loop_t *loop, const struct node *node,
                                const struct mqtt_config *config);
/* Takes NULL. */
void publisher_free(struct publisher *publisher);
/* What the broker is to say of the node once it has gone. */
struct mqtt_will publisher_will(const struct publisher *publisher);
/* Gives it a link that is up, or with NULL takes that away. */
void publisher_set_link(struct publisher *publisher, struct mqtt_link *link);

/* Both are safe to call from the node's callbacks. */
void publisher_event(struct publisher *publisher, const struct node_event *event);
void publisher_row(struct publisher *publisher, const struct output_row *row);
/* Sets the counts, and adds to the problem. */
void publisher_report(const struct publisher *publisher, struct input_status *status,
                      struct error *problem);

/* Whether some node with these settings may have published to the topic. */
bool publisher_owns(const struct mqtt_config *config, const char *topic);

#endif
