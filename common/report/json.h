/* Results as the JSON of docs/control.md. Each function appends one value, under `key` if it takes
 * one and that is not NULL; see base/json.h. */
#ifndef REPORT_JSON_H
#define REPORT_JSON_H

#include "base/json.h"
#include "result/event.h"
#include "result/instance.h"
#include "result/status.h"

struct prediction;
struct score;

typedef void result_writer(struct buffer *out, const char *key,
                           const struct instance_result *result);
/* An entry of `get`, one of `why`, and every explained source's own estimate for the page. */
result_writer report_estimates, report_why, report_fleet;

/* These two append only the members of an object that is open. */
void report_prediction(struct buffer *out, const char *model, const struct prediction *prediction);
void report_score(struct buffer *out, const char *model, const struct score *score);

void report_error(struct buffer *out, const char *text);
void report_event(struct buffer *out, const struct node_event *event);
void report_status(struct buffer *out, const char *key, const struct node_status *status);
void report_peers(struct buffer *out, const char *key, const char *node,
                  const struct peer_status *peers, size_t peer_count,
                  const struct link_status *links, size_t link_count);

#endif
