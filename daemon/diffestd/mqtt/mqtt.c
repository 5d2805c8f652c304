#include "mqtt/mqtt.h"

#include "base/digest.h"
#include "base/json.h"
#include "base/memory.h"
#include "mqtt/library.h"
#include "mqtt/publisher.h"
#include "mqtt/topic.h"
#include "row/stream.h"
#include "system/clock.h"
#include "system/disk.h"
#include "system/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PASSWORD = 65535 }; /* bytes; the protocol's limit */
enum { MACHINE_ID_BYTES = 32 };

/* Seconds between attempts to connect. */
static const double FIRST_RETRY = 0.1, LAST_RETRY = 10;
/* Seconds of a first attempt after which status reports it. The attempt goes on. */
static const double PATIENCE = 3;
/* Milliseconds over which the pace of a backlog is measured. */
enum { BACKLOG_LAP = 250, BACKLOG_SLOW_LAPS = 8 };

struct broker {
    const struct config *config;
    const struct input_config *input;
    struct buffer password;
    struct buffer settings; /* everything that a reload compares */
    char *client_id;        /* NULL if the broker is to keep nothing */
    struct mqtt_sessions *sessions;
    struct mqtt_session *session;

    struct node *node;           /* NULL until started */
    struct stream *stream;       /* lasts across connections */
    struct mqtt_link *link;      /* NULL between attempts */
    uv_timer_t timer;            /* of the next attempt, or of a lap */
    struct publisher *publisher; /* NULL without `publish` */
    bool connected;
    double opened_at, retry;
    struct error problem; /* why the last link ended, until another is up */
    uint64_t retained;
    struct laps {
        uint64_t total, latest, most; /* messages: since the attempt began, and in one lap */
        unsigned slow;                /* laps in a row */
    } laps;
};

struct mqtt {
    const struct config *config;
    struct broker **brokers;
    size_t count;
};

void mqtt_event(struct mqtt *mqtt, const struct node_event *event)
{
    for (size_t i = 0; mqtt && i < mqtt->count; i++)
        if (mqtt->brokers[i]->publisher)
            publisher_event(mqtt->brokers[i]->publisher, event);
}

void mqtt_row(struct mqtt *mqtt, const struct output_row *row)
{
    for (size_t i = 0; mqtt && i < mqtt->count; i++)
        if (mqtt->brokers[i]->publisher)
            publisher_row(mqtt->brokers[i]->publisher, row);
}

/* One broker's connections. */

/* A subscription to `#` also brings what this node and its peers publish, by whichever input. */
static bool is_publication(const struct config *config, const char *topic)
{
    for (size_t i = 0; i < config->input_count; i++)
        if (publisher_owns(&config->inputs[i].mqtt, topic))
            return true;
    return false;
}

static void on_message(void *context, const char *topic, const char *payload, size_t length,
                       bool retained)
{
    struct broker *broker = context;
    if (is_publication(broker->config, topic))
        return;
    /* A stored message comes again with every subscription, and an empty one only deletes it. */
    if (retained) {
        broker->retained++;
    } else if (length > 0) {
        node_advance(broker->node, clock_now());
        stream_message(broker->stream, topic, payload, length);
        broker->laps.latest++;
    }
}

/* A broker sends what it has kept as fast as it can, and marks no end. So that is where the pace
 * falls by half, for longer than a busy machine stalls. */
static void on_lap(uv_timer_t *timer)
{
    struct broker *broker = timer->data;
    struct laps *laps = &broker->laps;
    laps->total += laps->latest;
    laps->most = laps->latest > laps->most ? laps->latest : laps->most;
    laps->slow = 2 * laps->latest <= laps->most ? laps->slow + 1 : 0;
    if (laps->slow == BACKLOG_SLOW_LAPS) {
        laps->slow = 0;
        uv_timer_stop(timer);
        broker->sessions->on_backlog(broker->sessions->context, laps->total);
    }
    laps->latest = 0;
}

static void on_up(void *context)
{
    struct broker *broker = context;
    broker->connected = true;
    broker->problem.text[0] = '\0';
    log_info("mqtt %s: connected", broker->input->path);
    uv_timer_start(&broker->timer, on_lap, BACKLOG_LAP, BACKLOG_LAP);
    if (broker->publisher)
        publisher_set_link(broker->publisher, broker->link);
}

static void on_attempt_due(uv_timer_t *timer);

static void on_down(void *context, const char *reason)
{
    struct broker *broker = context;
    if (strcmp(broker->problem.text, reason) != 0)
        log_warning("mqtt %s: not connected, and will keep trying: %s", broker->input->path,
                    reason);
    error_set(&broker->problem, "%s", reason);
    /* A broker that accepts us and at once throws us out is not hurried either. */
    bool lasted = broker->connected && clock_now() - broker->opened_at > LAST_RETRY;
    broker->retry = lasted ? FIRST_RETRY : fmin(fmax(2 * broker->retry, FIRST_RETRY), LAST_RETRY);
    broker->connected = false;
    if (broker->publisher)
        publisher_set_link(broker->publisher, NULL);
    mqtt_link_close(broker->link);
    broker->link = NULL;
    uv_timer_start(&broker->timer, on_attempt_due, clock_milliseconds(broker->retry), 0);
}

static void on_attempt_due(uv_timer_t *timer)
{
    struct broker *broker = timer->data;
    struct mqtt_link_setup setup = {&broker->input->mqtt,
                                    broker->password.data,
                                    broker->client_id,
                                    broker->session,
                                    broker->publisher ? publisher_will(broker->publisher)
                                                      : (struct mqtt_will){0},
                                    {on_up, on_message, on_down, broker}};
    broker->opened_at = clock_now();
    broker->laps = (struct laps){0};
    broker->link = mqtt_link_open(timer->loop, &setup);
}

static void broker_start(struct broker *broker, uv_loop_t *loop, struct node *node,
                         struct mqtt_sessions *sessions)
{
    const struct mqtt_config *config = &broker->input->mqtt;
    char *name = memory_format("%s %u %s", config->host, config->port,
                               broker->client_id ? broker->client_id : "");
    broker->sessions = sessions;
    broker->session = mqtt_sessions_get(sessions, name);
    free(name);
    broker->node = node;
    broker->stream = stream_new(node_router(node), &broker->input->reader, NULL);
    broker->publisher = config->publish ? publisher_new(loop, node, config) : NULL;
    uv_timer_init(loop, &broker->timer);
    broker->timer.data = broker;
    uv_timer_start(&broker->timer, on_attempt_due, 0, 0);
}

static void on_closed(uv_handle_t *handle)
{
    free(handle->data);
}

static void broker_free(struct broker *broker)
{
    buffer_free(&broker->password);
    buffer_free(&broker->settings);
    free(broker->client_id);
    if (!broker->node) {
        free(broker);
        return;
    }
    publisher_free(broker->publisher);
    if (broker->link)
        mqtt_link_close(broker->link);
    stream_free(broker->stream);
    uv_close((uv_handle_t *)&broker->timer, on_closed);
}

/* Settings. */

static bool read_password(struct broker *broker, struct error *error)
{
    const char *path = broker->input->mqtt.password_file;
    struct buffer *password = &broker->password;
    if (!path)
        return true;
    if (!disk_read_secret(path, MOST_PASSWORD, password, error))
        return false;
    while (password->length > 0 && strchr("\r\n", password->data[password->length - 1]))
        password->data[--password->length] = '\0';
    if (password->length == 0 || password->length > MOST_PASSWORD ||
        strcspn(password->data, "\r\n") != password->length)
        return error_set(error, "%s: expected one line with the password", path);
    return true;
}

static bool check_certificates(const struct mqtt_config *config, struct error *error)
{
    const char *paths[] = {config->ca_file, config->cert_file, config->key_file};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (paths[i] && access(paths[i], R_OK) != 0)
            return error_set(error, "%s: %s", paths[i], strerror(errno));
    return true;
}

/* A name that lasts across restarts, and that no other daemon has, even under the same node name.
 * Every broker must take 23 letters and digits. NULL if a broker would keep nothing under it. */
static char *choose_client_id(const struct mqtt *mqtt, size_t index, const char *node)
{
    const struct mqtt_config *config = &mqtt->brokers[index]->input->mqtt;
    if (config->client_id)
        return memory_text(config->client_id);
    if (!config->qos || !config->topics.count)
        return NULL;
    size_t earlier = 0; /* inputs from the same broker */
    for (size_t i = 0; i < index; i++) {
        const struct mqtt_config *other = &mqtt->brokers[i]->input->mqtt;
        earlier += other->port == config->port && strcmp(other->host, config->host) == 0;
    }
    struct buffer identity = {0};
    struct error none; /* a container may have no such file */
    disk_read("/etc/machine-id", MACHINE_ID_BYTES, &identity, &none);
    char *state = disk_absolute(mqtt->config->state);
    buffer_format(&identity, "%s\n%s\n%s\n%u %zu", node, state, config->host, config->port,
                  earlier);
    uint64_t digest = digest_of(identity.data, identity.length);
    free(state);
    buffer_free(&identity);
    return memory_format("diffestd%015" PRIx64, digest >> 4);
}

static void note_texts(struct buffer *out, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_write_text(out, texts[i] ? texts[i] : "");
    buffer_text(out, ";");
}

static void note_settings(struct broker *broker)
{
    const struct mqtt_config *config = &broker->input->mqtt;
    const char *texts[] = {config->host,    broker->client_id,    config->username,
                           config->ca_file, config->cert_file,    config->key_file,
                           config->publish, broker->password.data};
    struct buffer *out = &broker->settings;
    note_texts(out, texts, COUNT_OF(texts));
    note_texts(out, (const char *const *)config->topics.items, config->topics.count);
    line_settings_fingerprint(&broker->input->reader, out);
    buffer_format(out, "%u %d %d %d %a", config->port, config->qos, config->tls,
                  config->home_assistant, config->publish_interval);
}

/* All the brokers. */

struct mqtt *mqtt_new(const struct config *config, struct error *error)
{
    struct mqtt *mqtt = memory_new(1, sizeof *mqtt);
    mqtt->config = config;
    mqtt->brokers = memory_new(config->input_count, sizeof(struct broker *));
    for (size_t i = 0; i < config->input_count; i++) {
        const struct input_config *input = &config->inputs[i];
        if (input->kind != INPUT_MQTT)
            continue;
        struct broker *broker = mqtt->brokers[mqtt->count++] = memory_new(1, sizeof *broker);
        broker->config = config;
        broker->input = input;
        if (!mqtt_library_load(error) || !read_password(broker, error) ||
            !check_certificates(&input->mqtt, error) ||
            (input->mqtt.publish && !topic_check_prefix(input->mqtt.publish, error))) {
            error_prefix(error, "mqtt %s", input->path);
            mqtt_free(mqtt);
            return NULL;
        }
    }
    return mqtt;
}

/* Puts a running broker with the same settings in the place of a new one, if there is one. */
static void take_over(struct broker **fresh, struct mqtt *previous)
{
    for (size_t i = 0; previous && i < previous->count; i++) {
        struct broker *running = previous->brokers[i];
        if (running->node && strcmp(running->settings.data, (*fresh)->settings.data) == 0) {
            running->config = (*fresh)->config;
            running->input = (*fresh)->input;
            previous->brokers[i] = *fresh;
            *fresh = running;
            return;
        }
    }
}

void mqtt_start(struct mqtt *mqtt, uv_loop_t *loop, struct node *node,
                struct mqtt_sessions *sessions, struct mqtt *previous)
{
    for (size_t i = 0; i < mqtt->count; i++) {
        mqtt->brokers[i]->client_id = choose_client_id(mqtt, i, node_name(node));
        note_settings(mqtt->brokers[i]);
        take_over(&mqtt->brokers[i], previous);
        if (!mqtt->brokers[i]->node)
            broker_start(mqtt->brokers[i], loop, node, sessions);
    }
    mqtt_free(previous);
}

void mqtt_free(struct mqtt *mqtt)
{
    if (!mqtt)
        return;
    for (size_t i = 0; i < mqtt->count; i++)
        broker_free(mqtt->brokers[i]);
    free(mqtt->brokers);
    free(mqtt);
}

void mqtt_report(const struct mqtt *mqtt, struct node_status *status)
{
    for (size_t i = 0; i < mqtt->count; i++) {
        const struct broker *broker = mqtt->brokers[i];
        struct error problem = broker->problem;
        if (!problem.text[0] && broker->link && !broker->connected &&
            clock_now() - broker->opened_at > PATIENCE)
            error_set(&problem, MQTT_NO_ANSWER);
        struct input_status input = {SOURCE_MQTT,
                                     broker->input->path,
                                     problem.text,
                                     stream_counts(broker->stream),
                                     .connected = broker->connected,
                                     .retained = broker->retained};
        if (broker->publisher)
            publisher_report(broker->publisher, &input, &problem);
        if (problem.text[0])
            error_prefix(&problem, "mqtt %s", broker->input->path);
        status_add_input(status, input);
    }
}
