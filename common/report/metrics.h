/* Results as Prometheus text, version 0.0.4. docs/monitoring.md lists the metrics. */
#ifndef REPORT_METRICS_H
#define REPORT_METRICS_H

#include "base/buffer.h"
#include "result/alert.h"
#include "result/instance.h"
#include "result/status.h"

enum { METRICS_MOST = 48 };

/* The format wants each metric's samples together, so each has a buffer until the end. Start with
 * all zeros. */
struct metrics {
    struct metric {
        const char *name;
        struct buffer text;
    } all[METRICS_MOST];
    struct buffer labels;
    size_t left_out; /* instances that came after LIMIT_REPLY was reached */
};

void metrics_add_status(struct metrics *metrics, const struct node_status *status);
void metrics_add_instance(struct metrics *metrics, const struct instance_result *result);
void metrics_add_alerts(struct metrics *metrics, const struct alert_list *list);
/* Appends them all, and frees their memory. */
void metrics_finish(struct metrics *metrics, struct buffer *out);

#endif
