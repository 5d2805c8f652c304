/* The node's replies as Prometheus text, version 0.0.4. docs/monitoring.md lists the metrics. */
#ifndef DIFFESTD_HTTP_METRICS_H
#define DIFFESTD_HTTP_METRICS_H

#include "base/buffer.h"

#include <cjson/cJSON.h>

/* Appends the metrics for the reply to `status`, node_get_brief() and node_verdicts(). */
void metrics_write(struct buffer *out, const cJSON *status, const cJSON *get, const cJSON *why);

#endif
