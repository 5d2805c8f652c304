/* The messages by which Home Assistant discovers a node: one device, with an entity for its alerts
 * and one for each unit's readings. They are retained, so it finds them whenever it starts. */
#ifndef DIFFESTD_MQTT_DISCOVERY_H
#define DIFFESTD_MQTT_DISCOVERY_H

#include <stdbool.h>

/* The payloads of the topic of availability. They are JSON, like all that a node publishes. */
#define DISCOVERY_ONLINE "{\"state\":\"online\"}"
#define DISCOVERY_OFFLINE "{\"state\":\"offline\"}"

struct discovery;

/* Borrows the name and the two topics. */
struct discovery *discovery_new(const char *node, const char *availability, const char *alerts);
/* Takes NULL. */
void discovery_free(struct discovery *discovery);
/* Does nothing if the topic has its entity. `name` is MODEL or MODEL/VALUE. */
void discovery_add_reading(struct discovery *discovery, const char *name, const char *field,
                           const char *topic);
/* Offers each entity that has not been sent yet. Stops, and returns false, if one is refused. */
bool discovery_send(struct discovery *discovery,
                    bool (*send)(void *context, const char *topic, const char *payload),
                    void *context);
/* All are to be sent again, as a broker that has restarted may have lost them. */
void discovery_restart(struct discovery *discovery);

/* Whether the topic is one of some node's. */
bool discovery_owns(const char *topic);

#endif
