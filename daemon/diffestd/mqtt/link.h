/* One connection to an MQTT broker, from the name lookup to its end: all that knows libmosquitto.
 * The callbacks come from the loop, never from within a call to this module. */
#ifndef DIFFESTD_MQTT_LINK_H
#define DIFFESTD_MQTT_LINK_H

#include "config/config.h"
#include "mqtt/session.h"

#include <uv.h>

#define MQTT_NO_ANSWER "the broker does not answer"

struct mqtt_link;

struct mqtt_link_outputs {
    /* The broker has accepted the connection and every subscription. */
    void (*up)(void *context);
    /* Once for each message on a configured topic, however often the broker sends it.
     * `retained`: the broker had stored this message before we subscribed. */
    void (*message)(void *context, const char *topic, const char *payload, size_t length,
                    bool retained);
    /* The last call, and the only one during which the link may be closed. */
    void (*down)(void *context, const char *reason);
    void *context;
};

/* A retained message for when the link has ended, however it does. */
struct mqtt_will {
    const char *topic, *payload; /* NULL for none */
};

struct mqtt_link_setup {
    const struct mqtt_config *config;
    const char *password;  /* or NULL */
    const char *client_id; /* NULL: the broker keeps nothing between connections */
    struct mqtt_session *session;
    struct mqtt_will will;
    struct mqtt_link_outputs outputs;
};

/* Copies all but the session, and returns at once. Any failure comes as `down`. */
struct mqtt_link *mqtt_link_open(uv_loop_t *loop, const struct mqtt_link_setup *setup);
/* Waits briefly for the broker to take the last acknowledgements. No callback follows. The loop
 * must run once more to free the rest. */
void mqtt_link_close(struct mqtt_link *link);

/* For a link that is up. Returns false, and drops the message, if the broker is far behind. */
bool mqtt_link_publish(struct mqtt_link *link, const char *topic, const char *payload,
                       bool retained);

#endif
