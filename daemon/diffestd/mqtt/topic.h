/* Topics to publish to, and filters to subscribe to. */
#ifndef DIFFESTD_MQTT_TOPIC_H
#define DIFFESTD_MQTT_TOPIC_H

#include "base/buffer.h"
#include "base/error.h"
#include "model/spec.h"

/* Whether a broker takes topics that begin with this prefix. */
bool topic_check_prefix(const char *prefix, struct error *error);
/* Appends a slash and the name, with %XX for each byte that a broker would refuse. */
void topic_append(struct buffer *topic, const char *name);

/* Filters that match all that the given ones do, and perhaps more, but no topic twice. A broker may
 * send a copy for each filter that matches, and nothing tells a copy from an equal reading.
 * The caller frees them. */
struct names topic_disjoint_filters(const struct names *filters);
bool topic_matches(const struct names *filters, const char *topic);

#endif
