#include "http/metrics.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/number.h"

#include <string.h>

/* A metric, and where its values lie in a reply: under `key`, within `group` if that is given. */
struct metric {
    const char *name, *group, *key, *help;
};

static const struct metric of_node[] = {
    {"healthy", NULL, "healthy", "1 unless status reports a problem."},
    {"uptime_seconds", NULL, "uptime", "Time since the daemon started."},
    {"lines_accepted_total", "lines", "accepted", "Lines that a model took."},
    {"lines_rejected_total", "lines", "rejected", "Lines that no model took."},
    {"peers", "gossip", "peers", "Neighbours that are alive."},
    {"known_nodes", "gossip", "nodes", "Other nodes that this one knows of."},
    {"gossip_sent_bytes_total", "gossip", "bytes_sent", "Bytes of sealed messages sent."},
    {"gossip_received_bytes_total", "gossip", "bytes_received", "Bytes of messages received."},
    {"gossip_rejected_total", "gossip", "rejected", "Messages that were refused."},
};

static const struct metric of_reason[] = {
    {"line_rejections_total", "lines", "reasons", "Lines that no model took, by reason."},
    {"gossip_rejections_total", "gossip", "rejected_by_reason",
     "Messages that were refused, by reason."},
};

static const struct metric of_model[] = {
    {"observations_total", NULL, "observations", "This node's own readings."},
    {"effective_observations", NULL, "effective_observations", "Their worth if independent."},
    {"set_aside_total", NULL, "set_aside", "Wild readings that were not used."},
};

static const struct metric of_element[] = {
    {"estimate", NULL, "estimate", "The pooled estimate."},
    {"estimate_sd", NULL, "sd", "Its standard deviation."},
    {"estimate_low", NULL, "low", "The lower end of its 95% interval."},
    {"estimate_high", NULL, "high", "The upper end of its 95% interval."},
    {"alone", "alone", "estimate", "The estimate from this node's own readings."},
    {"alone_sd", "alone", "sd", "Its standard deviation."},
    {"alone_low", "alone", "low", "The lower end of its 95% interval."},
    {"alone_high", "alone", "high", "The upper end of its 95% interval."},
    {"spread", NULL, "spread", "The standard deviation between the members of the group."},
};

static const struct metric info = {.name = "info", .help = "The node's name and the release."};
static const struct metric sharing = {.name = "sharing_sources",
                                      .help = "Other sources that are probably in the same group."};
static const struct metric verdict = {
    .name = "verdict", .help = "1 for the standing verdict on whether the parameter is shared."};

static const cJSON *metric_find(const struct metric *metric, const cJSON *object)
{
    return json_get(metric->group ? json_get(object, metric->group) : object, metric->key);
}

static void write_heading(struct buffer *out, const struct metric *metric)
{
    buffer_format(out, "# HELP diffestd_%s %s\n# TYPE diffestd_%s %s\n", metric->name, metric->help,
                  metric->name, strstr(metric->name, "_total") ? "counter" : "gauge");
}

static void write_escaped(struct buffer *out, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\\' || text[i] == '"' || text[i] == '\n')
            buffer_append(out, "\\", 1);
        buffer_append(out, text[i] == '\n' ? "n" : &text[i], 1);
    }
}

static void add_label(struct buffer *labels, const char *name, const char *text, size_t length)
{
    if (labels->length)
        buffer_text(labels, ",");
    buffer_text(labels, name);
    buffer_text(labels, "=\"");
    write_escaped(labels, text, length);
    buffer_text(labels, "\"");
}

static void add_text_label(struct buffer *labels, const char *name, const char *text)
{
    add_label(labels, name, text, strlen(text));
}

/* Starts afresh from MODEL or MODEL/VALUE. Prometheus keeps the label `instance` for itself. */
static void set_labels(struct buffer *labels, const cJSON *model, const cJSON *parameter)
{
    size_t length = strcspn(model->string, "/");
    buffer_clear(labels);
    add_label(labels, "model", model->string, length);
    if (model->string[length])
        add_text_label(labels, "member", model->string + length + 1);
    if (parameter)
        add_text_label(labels, "parameter", parameter->string);
}

static void write_sample(struct buffer *out, const struct metric *metric,
                         const struct buffer *labels, double value)
{
    buffer_text(out, "diffestd_");
    buffer_text(out, metric->name);
    if (labels->length) {
        buffer_text(out, "{");
        buffer_append(out, labels->data, labels->length);
        buffer_text(out, "}");
    }
    buffer_text(out, " ");
    json_write_number(out, value, NUMBER_EXACT);
    buffer_text(out, "\n");
}

/* A value that is absent or null has no sample. */
static void write_item(struct buffer *out, const struct metric *metric, const struct buffer *labels,
                       const cJSON *item)
{
    if (cJSON_IsBool(item))
        write_sample(out, metric, labels, cJSON_IsTrue(item));
    else if (cJSON_IsRaw(item) || cJSON_IsNumber(item))
        write_sample(out, metric, labels, item->valuedouble);
}

static void write_node(struct buffer *out, struct buffer *labels, const cJSON *status)
{
    write_heading(out, &info);
    add_text_label(labels, "node", json_get(status, "node")->valuestring);
    add_text_label(labels, "version", json_get(status, "version")->valuestring);
    write_sample(out, &info, labels, 1);

    buffer_clear(labels);
    for (size_t i = 0; i < COUNT_OF(of_node); i++) {
        write_heading(out, &of_node[i]);
        write_item(out, &of_node[i], labels, metric_find(&of_node[i], status));
    }
    for (size_t i = 0; i < COUNT_OF(of_reason); i++) {
        write_heading(out, &of_reason[i]);
        JSON_EACH (reason, metric_find(&of_reason[i], status)) {
            buffer_clear(labels);
            add_text_label(labels, "reason", reason->string);
            write_item(out, &of_reason[i], labels, reason);
        }
    }
}

static void write_elements(struct buffer *out, struct buffer *labels, const struct metric *metric,
                           const cJSON *parameter)
{
    const cJSON *name = json_first(json_get(parameter, "labels"));
    size_t common = labels->length;
    JSON_EACH (value, metric_find(metric, parameter)) {
        if (!name)
            break;
        labels->length = common;
        add_text_label(labels, "element", name->valuestring);
        write_item(out, metric, labels, value);
        name = name->next;
    }
}

static void write_sharing(struct buffer *out, struct buffer *labels, const struct metric *metric,
                          const cJSON *parameter)
{
    write_item(out, metric, labels, json_get(parameter, "sharing"));
}

static void write_verdict(struct buffer *out, struct buffer *labels, const struct metric *metric,
                          const cJSON *parameter)
{
    static const char *const verdicts[] = {"shared", "differs", "undecided"};
    const char *standing = cJSON_GetStringValue(json_get(parameter, "verdict"));
    size_t common = labels->length;
    for (size_t i = 0; standing && i < COUNT_OF(verdicts); i++) {
        labels->length = common;
        add_text_label(labels, "verdict", verdicts[i]);
        write_sample(out, metric, labels, strcmp(standing, verdicts[i]) == 0);
    }
}

typedef void parameter_writer(struct buffer *out, struct buffer *labels,
                              const struct metric *metric, const cJSON *parameter);

/* A model's parameters lie under `key`, or with NULL in the model itself. */
static void write_parameters(struct buffer *out, struct buffer *labels, const struct metric *metric,
                             const cJSON *reply, const char *key, parameter_writer *write)
{
    write_heading(out, metric);
    JSON_EACH (model, json_get(reply, "models")) {
        JSON_EACH (parameter, key ? json_get(model, key) : model) {
            set_labels(labels, model, parameter);
            write(out, labels, metric, parameter);
        }
    }
}

void metrics_write(struct buffer *out, const cJSON *status, const cJSON *get, const cJSON *why)
{
    struct buffer labels = {0};
    write_node(out, &labels, status);
    for (size_t i = 0; i < COUNT_OF(of_model); i++) {
        write_heading(out, &of_model[i]);
        JSON_EACH (model, json_get(get, "models")) {
            set_labels(&labels, model, NULL);
            write_item(out, &of_model[i], &labels, metric_find(&of_model[i], model));
        }
    }
    for (size_t i = 0; i < COUNT_OF(of_element); i++)
        write_parameters(out, &labels, &of_element[i], get, "parameters", write_elements);
    write_parameters(out, &labels, &sharing, get, "parameters", write_sharing);
    write_parameters(out, &labels, &verdict, why, NULL, write_verdict);
    buffer_free(&labels);
}
