/* Results as Prometheus text, version 0.0.4. docs/monitoring.md lists the metrics. */
#ifndef REPORT_METRICS_H
#define REPORT_METRICS_H

#include "base/buffer.h"
#include "result/alert.h"
#include "result/instance.h"
#include "result/status.h"

enum { METRICS_MOST = 48 };

/* The format wants each metric's samples together, so none can be written until all are known. They
 * wait as numbers, in a quarter of the room of their text. Start with all zeros. */
struct metrics {
    struct metric {
        const char *name, *help;
        struct buffer samples;
    } all[METRICS_MOST];
    struct buffer labels; /* of the next sample */
    struct buffer texts;  /* the labels of all samples, each set once and with a NUL */
    size_t last_text;
    size_t left_out; /* instances that came after LIMIT_METRICS_BYTES was reached */
    bool closed;
    size_t metric, offset; /* the next to be written */
};

void metrics_add_status(struct metrics *metrics, const struct node_status *status);
void metrics_add_instance(struct metrics *metrics, const struct instance_result *result);
void metrics_add_alerts(struct metrics *metrics, const struct alert_list *list);
/* Appends more of the text, until `out` has about so many bytes. Returns whether any is left. */
bool metrics_write(struct metrics *metrics, struct buffer *out, size_t bytes);
size_t metrics_held(const struct metrics *metrics);
void metrics_free(struct metrics *metrics);

#endif
