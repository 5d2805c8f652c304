#include "mqtt/publisher.h"

#include "base/limits.h"
#include "mqtt/discovery.h"
#include "mqtt/topic.h"
#include "node/answer.h"
#include "output/losses.h"
#include "report/json.h"
#include "report/rows.h"
#include "system/handle.h"

enum {
    MESSAGES_PER_TURN = 512,
    DRAIN_MILLISECONDS = 2,
    STALLED_MILLISECONDS = 200,
    LIST_MILLISECONDS = 500, /* so that a storm of alerts sends their list a few times */
};

struct publisher {
    const struct node *node;
    char *root; /* of its topics */
    char *availability, *alerts;
    uint64_t interval;
    struct mqtt_link *link;
    struct discovery *discovery; /* or NULL */
    uv_timer_t *estimates_timer, *alerts_timer, *queue_timer;
    struct buffer queue; /* for each reading its topic and payload, each with a NUL */
    size_t first;
    struct answer *round; /* the estimates that are yet to be sent, or NULL */
    uint64_t published, dropped;
    struct losses losses;
};

/* The caller frees it. `name` may be NULL. */
static char *topic_of(const char *root, const char *kind, const char *name)
{
    struct buffer topic = {0};
    buffer_text(&topic, root);
    topic_append(&topic, kind);
    if (name)
        topic_append(&topic, name);
    return topic.data;
}

static bool send_now(struct publisher *publisher, const char *topic, const char *payload,
                     bool retained)
{
    bool sent = publisher->link && mqtt_link_publish(publisher->link, topic, payload, retained);
    publisher->published += sent;
    return sent;
}

static void publish(struct publisher *publisher, const char *kind, const char *name,
                    const char *payload)
{
    char *topic = topic_of(publisher->root, kind, name);
    publisher->dropped += !send_now(publisher, topic, payload, false);
    free(topic);
}

static void publish_estimates(void *publisher, const struct instance_result *result)
{
    struct buffer json = {0};
    report_estimates(&json, NULL, result);
    publish(publisher, "estimates", result->name, json.data);
    buffer_free(&json);
}

static void end_round(struct publisher *publisher)
{
    answer_free(publisher->round);
    publisher->round = NULL;
}

static void on_estimates_due(uv_timer_t *timer)
{
    struct publisher *publisher = timer->data;
    if (!publisher->round)
        publisher->round = answer_visit(publisher->node, publish_estimates, publisher);
    if (answer_continue(publisher->round, clock_now(), &(struct buffer){0}) == ANSWER_DONE)
        end_round(publisher);
    else
        uv_timer_start(timer, on_estimates_due, DRAIN_MILLISECONDS, publisher->interval);
}

/* Counts and sizes change with no event, so the list is also sent at each interval. */
static void on_alerts_due(uv_timer_t *timer)
{
    struct publisher *publisher = timer->data;
    struct buffer json = {0};
    node_write_alerts(publisher->node, false, &json);
    if (!send_now(publisher, publisher->alerts, json.data, true))
        uv_timer_start(timer, on_alerts_due, LIST_MILLISECONDS, publisher->interval);
    buffer_free(&json);
}

void publisher_event(struct publisher *publisher, const struct node_event *event)
{
    struct buffer json = {0};
    report_event(&json, event);
    publish(publisher, "events", NULL, json.data);
    buffer_free(&json);
    if (event->alert && publisher->link &&
        uv_timer_get_due_in(publisher->alerts_timer) > LIST_MILLISECONDS)
        uv_timer_start(publisher->alerts_timer, on_alerts_due, LIST_MILLISECONDS,
                       publisher->interval);
}

/* Readings. */

static bool announce(void *context, const char *topic, const char *payload)
{
    return send_now(context, topic, payload, true);
}

static void on_queue_due(uv_timer_t *timer)
{
    struct publisher *publisher = timer->data;
    struct buffer *queue = &publisher->queue;
    bool moving =
        !publisher->discovery || discovery_send(publisher->discovery, announce, publisher);
    for (int i = 0; moving && i < MESSAGES_PER_TURN && publisher->first < queue->length; i++) {
        const char *topic = queue->data + publisher->first, *payload = topic + strlen(topic) + 1;
        moving = send_now(publisher, topic, payload, false);
        if (moving)
            publisher->first = (size_t)(payload + strlen(payload) + 1 - queue->data);
    }
    if (publisher->first > queue->length / 2) {
        queue->length -= publisher->first;
        memmove(queue->data, queue->data + publisher->first, queue->length);
        publisher->first = 0;
    }
    if (!queue->length)
        buffer_free(queue);
    if (queue->length || !moving)
        uv_timer_start(timer, on_queue_due, moving ? DRAIN_MILLISECONDS : STALLED_MILLISECONDS, 0);
}

void publisher_row(struct publisher *publisher, const struct output_row *row)
{
    struct buffer *queue = &publisher->queue;
    if (queue->length - publisher->first >= LIMIT_OUTPUT_BYTES) {
        losses_add(&publisher->losses);
        return;
    }
    char *name = memory_format("%s%s%s", row->model, row->instance ? "/" : "",
                               row->instance ? row->instance : "");
    char *topic = topic_of(publisher->root, "readings", name);
    if (publisher->discovery)
        discovery_add_reading(publisher->discovery, name, row->field, topic);
    buffer_append(queue, topic, strlen(topic) + 1);
    report_row(queue, ROWS_JSON, row);
    queue->data[queue->length - 1] = '\0';
    free(topic);
    free(name);
    if (publisher->link && !uv_is_active((uv_handle_t *)publisher->queue_timer))
        uv_timer_start(publisher->queue_timer, on_queue_due, 0, 0);
}

/* Its life. */

struct publisher *publisher_new(uv_loop_t *loop, const struct node *node,
                                const struct mqtt_config *config)
{
    struct publisher *publisher = memory_new(1, sizeof *publisher);
    char *root = topic_of(config->publish, node_name(node), NULL);
    *publisher = (struct publisher){.node = node,
                                    .root = root,
                                    .availability = topic_of(root, "availability", NULL),
                                    .alerts = topic_of(root, "alerts", NULL),
                                    .interval = clock_milliseconds(config->publish_interval),
                                    .estimates_timer = handle_new_timer(loop, publisher),
                                    .alerts_timer = handle_new_timer(loop, publisher),
                                    .queue_timer = handle_new_timer(loop, publisher)};
    if (config->home_assistant)
        publisher->discovery =
            discovery_new(node_name(node), publisher->availability, publisher->alerts);
    return publisher;
}

void publisher_free(struct publisher *publisher)
{
    if (!publisher)
        return;
    if (publisher->link)
        on_queue_due(publisher->queue_timer);
    end_round(publisher);
    handle_close(publisher->estimates_timer);
    handle_close(publisher->alerts_timer);
    handle_close(publisher->queue_timer);
    discovery_free(publisher->discovery);
    buffer_free(&publisher->queue);
    free(publisher->root);
    free(publisher->availability);
    free(publisher->alerts);
    free(publisher);
}

struct mqtt_will publisher_will(const struct publisher *publisher)
{
    return (struct mqtt_will){publisher->availability, DISCOVERY_OFFLINE};
}

void publisher_set_link(struct publisher *publisher, struct mqtt_link *link)
{
    publisher->link = link;
    if (!link) {
        end_round(publisher);
        uv_timer_stop(publisher->estimates_timer);
        uv_timer_stop(publisher->alerts_timer);
        uv_timer_stop(publisher->queue_timer);
        return;
    }
    send_now(publisher, publisher->availability, DISCOVERY_ONLINE, true);
    if (publisher->discovery)
        discovery_restart(publisher->discovery);
    uv_timer_start(publisher->queue_timer, on_queue_due, 0, 0);
    uv_timer_start(publisher->alerts_timer, on_alerts_due, 0, publisher->interval);
    uv_timer_start(publisher->estimates_timer, on_estimates_due, 0, publisher->interval);
}

void publisher_report(const struct publisher *publisher, struct input_status *status,
                      struct error *problem)
{
    status->published = publisher->published;
    status->dropped = publisher->dropped + publisher->losses.count;
    losses_explain(&publisher->losses, problem);
}

bool publisher_owns(const struct mqtt_config *config, const char *topic)
{
    static const char *const kinds[] = {"/events", "/alerts", "/availability", "/estimates/",
                                        "/readings/"};
    if (config->home_assistant && discovery_owns(topic))
        return true;
    size_t length = config->publish ? strlen(config->publish) : 0;
    if (!length || strncmp(topic, config->publish, length) != 0 || topic[length] != '/')
        return false;
    const char *kind = strchr(topic + length + 1, '/');
    for (size_t i = 0; kind && i < COUNT_OF(kinds); i++) {
        size_t size = strlen(kinds[i]);
        if (strncmp(kind, kinds[i], size) == 0 && (kind[size - 1] == '/' || !kind[size]))
            return true;
    }
    return false;
}
