/* What this end must remember of each session that a broker keeps for it. It outlasts connections
 * and reloads, and is saved with the models, so that it knows just the messages that they count. */
#ifndef DIFFESTD_MQTT_SESSION_H
#define DIFFESTD_MQTT_SESSION_H

#include "base/archive.h"
#include "model/spec.h"

struct mqtt_session;

/* Zeroed is empty. */
struct mqtt_sessions {
    struct mqtt_session **items;
    size_t count;
    uint64_t revision; /* rises when a session's filters change */
    /* Told when the messages that a broker had kept have all been read. */
    void (*on_backlog)(void *context, uint64_t messages);
    void *context;
};

/* Finds or makes the session of that name, which lasts as long as the others. */
struct mqtt_session *mqtt_sessions_get(struct mqtt_sessions *sessions, const char *name);
/* Saves those that have been asked for, or loads into an empty set. */
void mqtt_sessions_archive(struct mqtt_sessions *sessions, struct archive *archive);
void mqtt_sessions_free(struct mqtt_sessions *sessions);

/* The broker has no memory of the session, so neither should we. */
void mqtt_session_restart(struct mqtt_session *session);

/* Every filter to which the broker may still have the session subscribed. */
const struct names *mqtt_session_filters(const struct mqtt_session *session);
void mqtt_session_add_filters(struct mqtt_session *session, const struct names *filters);
void mqtt_session_set_filters(struct mqtt_session *session, const struct names *filters);

/* Notes a message that is being acknowledged, and returns whether the last one with that packet
 * identifier was the same. */
bool mqtt_session_receive(struct mqtt_session *session, unsigned id, const char *topic,
                          const char *payload, size_t length);

#endif
