/* The `mqtt` inputs: messages from brokers into the node, and what it publishes to them. */
#ifndef DIFFESTD_MQTT_H
#define DIFFESTD_MQTT_H

#include "config/config.h"
#include "mqtt/session.h"
#include "node/node.h"
#include "result/status.h"

#include <uv.h>

struct mqtt;

/* Reads the passwords and checks the certificate files, but connects to nothing. NULL on error, as
 * when the configuration names a broker and the build left out libmosquitto. The configuration
 * must last until the result is freed. */
struct mqtt *mqtt_new(const struct config *config, struct error *error);
/* Connects, and frees `previous` (may be NULL) after taking over each of its connections whose
 * settings are unchanged. The sessions must outlast it. */
void mqtt_start(struct mqtt *mqtt, uv_loop_t *loop, struct node *node,
                struct mqtt_sessions *sessions, struct mqtt *previous);
/* Before the node is freed. The loop must run once more to free the rest. Takes NULL. */
void mqtt_free(struct mqtt *mqtt);

/* These two publish. They are safe to call from the node's callbacks, and take NULL. */
void mqtt_event(struct mqtt *mqtt, const struct node_event *event);
void mqtt_row(struct mqtt *mqtt, const struct output_row *row);
/* Adds each broker to the `inputs` of `status`. */
void mqtt_report(const struct mqtt *mqtt, struct node_status *status);

#endif
