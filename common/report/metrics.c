#include "report/metrics.h"

#include "base/json.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/work.h"

#include <assert.h>
#include <math.h>
#include <string.h>

struct metric_sample {
    size_t labels; /* where in `texts` */
    double value;
};

/* Adds a sample with the present labels. A value that is not finite gives only the heading. */
static void sample(struct metrics *metrics, const char *name, double value, const char *help)
{
    struct metric *metric = metrics->all;
    while (metric->name && strcmp(metric->name, name) != 0)
        metric++;
    assert(metric + 1 < metrics->all + METRICS_MOST);
    metric->name = name;
    metric->help = help;
    if (!isfinite(value))
        return;
    struct buffer *texts = &metrics->texts, *labels = &metrics->labels;
    if (texts->length != metrics->last_text + labels->length + 1 ||
        (labels->length &&
         memcmp(texts->data + metrics->last_text, labels->data, labels->length) != 0)) {
        metrics->last_text = texts->length;
        buffer_append(texts, labels->data, labels->length);
        buffer_append(texts, "", 1);
    }
    buffer_append(&metric->samples, &(struct metric_sample){metrics->last_text, value},
                  sizeof(struct metric_sample));
}

/* Keeps the first `kept` bytes of the labels and adds one, whose text stops at any of `ends`.
 * Returns their new length. */
static size_t label(struct metrics *metrics, size_t kept, const char *name, const char *text,
                    const char *ends)
{
    struct buffer *labels = &metrics->labels;
    labels->length = kept;
    buffer_format(labels, "%c%s=\"", kept ? ',' : '{', name);
    for (; !strchr(ends, *text); text++) {
        if (strchr("\\\"\n", *text))
            buffer_text(labels, "\\");
        buffer_append(labels, *text == '\n' ? "n" : text, 1);
    }
    buffer_text(labels, "\"");
    return labels->length;
}

void metrics_add_status(struct metrics *metrics, const struct node_status *status)
{
    const struct gossip_status *gossip = &status->gossip;
    const struct tally *tally = status->tally;
    label(metrics, label(metrics, 0, "node", status->node, ""), "version", PACKAGE_VERSION, "");
    sample(metrics, "info", 1, "The node's name and the release.");
    buffer_clear(&metrics->labels);
    sample(metrics, "healthy", !status->problem_count, "1 unless status reports a problem.");
    sample(metrics, "uptime_seconds", round(status->uptime * 1e3) / 1e3,
           "Time since the daemon started.");
    sample(metrics, "lines_accepted_total", (double)tally->lines.accepted,
           "Lines that a model took.");
    sample(metrics, "lines_rejected_total", (double)tally->lines.rejected,
           "Lines that no model took.");
    sample(metrics, "peers", (double)gossip->peers, "Neighbours that are alive.");
    sample(metrics, "known_nodes", (double)gossip->nodes, "Other nodes that this one knows of.");
    sample(metrics, "gossip_sent_bytes_total", (double)gossip->bytes_sent,
           "Bytes of sealed messages sent.");
    sample(metrics, "gossip_received_bytes_total", (double)gossip->bytes_received,
           "Bytes of messages received.");
    sample(metrics, "gossip_rejected_total", (double)gossip->rejected,
           "Messages that were refused.");
    for (enum rejection kind = 0; kind < REJECTION_KINDS; kind++) {
        label(metrics, 0, "reason", rejection_name(kind), "");
        sample(metrics, "line_rejections_total",
               tally->kinds[kind].count ? (double)tally->kinds[kind].count : NAN,
               "Lines that no model took, by reason.");
    }
    const char *refused = "Messages that were refused, by reason.";
    sample(metrics, "gossip_rejections_total", NAN, refused);
    for (size_t i = 0; i < gossip->reason_count; i++) {
        label(metrics, 0, "reason", gossip->reasons[i].reason, "");
        sample(metrics, "gossip_rejections_total", (double)gossip->reasons[i].count, refused);
    }
}

static void add_parameter(struct metrics *metrics, size_t kept,
                          const struct parameter_result *parameter)
{
    static const char SD[] = "Its standard deviation.",
                      LOW[] = "The lower end of its 95% interval.",
                      HIGH[] = "The upper end of its 95% interval.";
    const struct marginals *pooled = &parameter->pooled, *alone = &parameter->alone;
    work_pause(NULL);
    for (size_t k = 0; k < parameter->count; k++) {
        label(metrics, kept, "element", parameter->labels[k], "");
        sample(metrics, "estimate", pooled->estimate[k], "The pooled estimate.");
        sample(metrics, "estimate_sd", pooled->sd[k], SD);
        sample(metrics, "estimate_low", pooled->low[k], LOW);
        sample(metrics, "estimate_high", pooled->high[k], HIGH);
        sample(metrics, "alone", alone->estimate[k], "The estimate from this node's own readings.");
        sample(metrics, "alone_sd", alone->sd[k], SD);
        sample(metrics, "alone_low", alone->low[k], LOW);
        sample(metrics, "alone_high", alone->high[k], HIGH);
        sample(metrics, "spread", parameter->spread[k],
               "The standard deviation between the members of the group.");
    }
    metrics->labels.length = kept;
    sample(metrics, "sharing_sources", (double)parameter->sharing,
           "Other sources that are probably in the same group.");
    for (enum verdict verdict = 0; verdict < VERDICTS; verdict++) {
        label(metrics, kept, "verdict", verdict_name(verdict), "");
        sample(metrics, "verdict", verdict == parameter->verdict,
               "1 for the standing verdict on whether the parameter is shared.");
    }
}

static bool has_room(struct metrics *metrics)
{
    bool room = !metrics->left_out && metrics_held(metrics) <= LIMIT_METRICS_BYTES &&
                buffer_try_reserve(&metrics->texts, metrics->texts.length / 8);
    for (struct metric *metric = metrics->all; room && metric->name; metric++)
        room = buffer_try_reserve(&metric->samples, metric->samples.length / 8);
    return room;
}

void metrics_add_instance(struct metrics *metrics, const struct instance_result *result)
{
    if (!has_room(metrics)) {
        metrics->left_out++;
        return;
    }
    const char *slash = strchr(result->name, '/');
    size_t kept = label(metrics, 0, "model", result->name, "/");
    if (slash) /* Prometheus keeps the label `instance` for itself. */
        kept = label(metrics, kept, "member", slash + 1, "");
    sample(metrics, "observations_total", result->observations + result->set_aside,
           "This node's own readings, with any set aside.");
    sample(metrics, "effective_observations", result->effective_observations,
           "Their worth if independent.");
    sample(metrics, "set_aside", result->set_aside, "Wild readings that are left out at present.");
    if (result->latest) {
        sample(metrics, "latest", result->latest->value, "A signal's average in its last period.");
        sample(metrics, "expected", result->latest->expected, "What it should have been.");
        sample(metrics, "expected_low", result->latest->low, "The lower end of that.");
        sample(metrics, "expected_high", result->latest->high, "The upper end of that.");
    }
    for (size_t p = 0; p < result->count; p++)
        add_parameter(metrics, label(metrics, kept, "parameter", result->parameters[p].name, ""),
                      &result->parameters[p]);
}

void metrics_add_alerts(struct metrics *metrics, const struct alert_list *list)
{
    static const char ALERT[] = "1 while an alert stands, anywhere in the fleet.";
    buffer_clear(&metrics->labels);
    sample(metrics, "units_watched", (double)list->units.watched,
           "Units of the fleet that are being judged.");
    sample(metrics, "units_learning", (double)list->units.learning,
           "Units of the fleet that cannot be judged yet.");
    sample(metrics, "alert", NAN, ALERT);
    for (size_t i = 0; i < list->count; i++) {
        const struct subject *subject = &list->items[i]->subject;
        size_t kept = label(metrics, 0, "node", subject->node, "");
        if (subject->model)
            kept = label(metrics, kept, "model", subject->model, "");
        if (subject->instance)
            kept = label(metrics, kept, "member", subject->instance, "");
        label(metrics, kept, "kind", alert_kind_names[list->items[i]->kind], "");
        sample(metrics, "alert", 1, ALERT);
        work_pause(NULL);
    }
}

static void write_sample(struct metrics *metrics, const struct metric *metric, struct buffer *out)
{
    struct metric_sample next;
    memcpy(&next, metric->samples.data + metrics->offset, sizeof next);
    metrics->offset += sizeof next;
    const char *labels = metrics->texts.data + next.labels;
    buffer_text(out, "diffestd_");
    buffer_text(out, metric->name);
    buffer_text(out, labels);
    buffer_text(out, *labels ? "} " : " ");
    json_write_number(out, next.value, NUMBER_EXACT);
    buffer_text(out, "\n");
}

bool metrics_write(struct metrics *metrics, struct buffer *out, size_t bytes)
{
    buffer_clear(&metrics->labels);
    if (!metrics->closed)
        sample(metrics, "members_left_out", (double)metrics->left_out,
               "Instances for which this reply had no room.");
    metrics->closed = true;
    for (struct metric *metric; (metric = &metrics->all[metrics->metric])->name;
         metrics->metric++, metrics->offset = 0) {
        if (!metrics->offset)
            buffer_format(out, "# HELP diffestd_%s %s\n# TYPE diffestd_%s %s\n", metric->name,
                          metric->help, metric->name,
                          strstr(metric->name, "_total") ? "counter" : "gauge");
        while (metrics->offset < metric->samples.length) {
            write_sample(metrics, metric, out);
            if (out->length >= bytes)
                return true;
        }
    }
    return false;
}

size_t metrics_held(const struct metrics *metrics)
{
    size_t bytes = metrics->texts.length;
    for (const struct metric *metric = metrics->all; metric->name; metric++)
        bytes += metric->samples.length;
    return bytes;
}

void metrics_free(struct metrics *metrics)
{
    for (struct metric *metric = metrics->all; metric->name; metric++)
        buffer_free(&metric->samples);
    buffer_free(&metrics->labels);
    buffer_free(&metrics->texts);
}
