#include "cluster.h"

#include "../replies.h"
#include "base/memory.h"
#include "gossip/keys.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static cJSON *last_reply;

void unit_add(Suite *suite)
{
    suite_add_tcase(suite, alert_cases());
    suite_add_tcase(suite, borrowed_cases());
    suite_add_tcase(suite, large_cases());
    suite_add_tcase(suite, newcomer_cases());
    suite_add_tcase(suite, fleet_cases());
    suite_add_tcase(suite, control_cases());
    suite_add_tcase(suite, readings_cases());
    suite_add_tcase(suite, pause_cases());
    suite_add_tcase(suite, slice_cases());
    suite_add_tcase(suite, query_cases());
    suite_add_tcase(suite, sharing_cases());
    suite_add_tcase(suite, reload_cases());
    suite_add_tcase(suite, snapshot_cases());
    suite_add_tcase(suite, timing_cases());
}

static void on_send(void *context, const void *packet, size_t length)
{
    struct cluster_host *host = context;
    struct cluster *cluster = host->cluster;
    size_t head[2] = {(size_t)(host - cluster->hosts), length};
    buffer_append(&cluster->in_flight, head, sizeof head);
    buffer_append(&cluster->in_flight, packet, length);
    for (size_t i = 0; i < length; i++)
        cluster->digest = cluster->digest * 31 + ((const unsigned char *)packet)[i];
}

static void on_notice(void *context, enum notice level, const char *text)
{
    (void)level;
    buffer_format(&((struct cluster_host *)context)->log, "%s\n", text);
}

static void on_event(void *context, const struct node_event *event)
{
    struct buffer text = {0};
    report_event(&text, event);
    cJSON_AddItemToArray(((struct cluster_host *)context)->events, read_back(&text));
}

static struct config *parse(const char *yaml)
{
    struct error error = {""};
    struct config *config = config_parse(yaml, strlen(yaml), "test.yaml", &error);
    ck_assert_msg(config, "%s", error.text);
    return config;
}

static const struct keys *keys_for(const struct config *config)
{
    static const struct keys public;
    return config->gossip.enabled ? &public : NULL;
}

static void host_stop(struct cluster_host *host)
{
    if (!host->node)
        return;
    stream_free(host->stream);
    node_free(host->node);
    config_free(host->config);
    cJSON_Delete(host->events);
    buffer_free(&host->log);
}

void host_restart(struct cluster_host *host, const char *name, const char *yaml)
{
    host_stop(host);
    host->config = parse(yaml);
    host->events = cJSON_CreateArray();
    buffer_text(&host->log, "\n");
    struct node_setup setup = {.config = host->config,
                               .name = name,
                               .keys = keys_for(host->config),
                               .summarise = host->cluster->summarise,
                               .seed = random_bits(&host->cluster->random) | 1,
                               .outputs = {on_send, on_notice, on_event, .context = host}};
    host->node = node_new(&setup, host->cluster->now);
    host->stream = stream_new(node_router(host->node), NULL, NULL);
}

void host_reload(struct cluster_host *host, const char *yaml)
{
    struct config *config = parse(yaml);
    node_prepare_reload(host->node, config);
    node_reload(host->node, config, keys_for(config), host->cluster->now);
    config_free(host->config);
    host->config = config;
}

struct cluster *cluster_new(uint64_t seed)
{
    struct cluster *cluster = memory_new(1, sizeof *cluster);
    cluster->random.state = seed;
    cluster->now = 1000;
    return cluster;
}

void cluster_free(struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->count; i++)
        host_stop(&cluster->hosts[i]);
    buffer_free(&cluster->in_flight);
    free(cluster);
    cJSON_Delete(last_reply);
    last_reply = NULL;
}

struct cluster_host *cluster_add(struct cluster *cluster, const char *name, const char *yaml)
{
    ck_assert_uint_lt(cluster->count, CLUSTER_MOST);
    struct cluster_host *host = &cluster->hosts[cluster->count++];
    host->cluster = cluster;
    host_restart(host, name, yaml);
    return host;
}

void cluster_link(struct cluster_host *one, struct cluster_host *other, bool linked)
{
    struct cluster *cluster = one->cluster;
    one->hears[other - cluster->hosts] = other->hears[one - cluster->hosts] = linked;
    if (linked) {
        node_greet(one->node, cluster->now);
        node_greet(other->node, cluster->now);
    }
}

static void deliver(struct cluster *cluster)
{
    size_t head[2];
    for (size_t at = 0; at < cluster->in_flight.length; at += sizeof head + head[1]) {
        memcpy(head, cluster->in_flight.data + at, sizeof head);
        for (size_t i = 0; i < cluster->count; i++)
            if (cluster->hosts[i].hears[head[0]] &&
                random_uniform(&cluster->random) > cluster->loss)
                node_receive(cluster->hosts[i].node, cluster->in_flight.data + at + sizeof head,
                             head[1], cluster->now);
    }
    buffer_clear(&cluster->in_flight);
}

void cluster_run(struct cluster *cluster, double seconds)
{
    const double latency = 0.01;
    double end = cluster->now + seconds;
    for (;;) {
        double next = INFINITY;
        for (size_t i = 0; i < cluster->count; i++)
            next = fmin(next, node_deadline(cluster->hosts[i].node));
        if (next >= end || cluster->now >= end)
            break;
        cluster->now = fmax(next, cluster->now);
        for (struct cluster_host *host = cluster->hosts; host < cluster->hosts + cluster->count;
             host++) {
            if (node_deadline(host->node) <= cluster->now) {
                node_tick(host->node, cluster->now);
                host->ticks++;
            }
        }
        cluster->now += latency;
        deliver(cluster);
    }
    cluster->now = fmax(end, cluster->now);
}

void cluster_settle(struct cluster *cluster)
{
    for (int second = 0, quiet = 0; quiet < 3; second++) {
        ck_assert_msg(second < 600, "the nodes never settle");
        cluster_run(cluster, 1);
        quiet++;
        for (size_t i = 0; i < cluster->count; i++)
            if (!node_settled(cluster->hosts[i].node))
                quiet = 0;
    }
}

void host_feed(struct cluster_host *host, const char *lines)
{
    node_advance(host->node, host->cluster->now);
    stream_feed(host->stream, lines, strlen(lines));
}

void host_feed_normal(struct cluster_host *host, const char *more, const char *field, double mean,
                      size_t count)
{
    double *noise = memory_new(count, sizeof *noise), centre = 0;
    for (size_t i = 0; i < count; i++) {
        noise[i] = random_normal(&host->cluster->random);
        centre += noise[i] / (double)count;
    }
    struct buffer lines = {0};
    for (size_t i = 0; i < count; i++)
        buffer_format(&lines, "{%s\"%s\":%.9f}\n", more, field, mean + noise[i] - centre);
    host_feed(host, count ? lines.data : "");
    buffer_free(&lines);
    free(noise);
}

const cJSON *host_ask(struct cluster_host *host, const char *request)
{
    char *line = memory_text(request);
    for (char *quote = line; (quote = strchr(quote, '\''));)
        *quote = '"';
    enum control_action action;
    cJSON_Delete(last_reply);
    last_reply = node_reply(host->node, line, strlen(line), true, host->cluster->now, &action);
    ck_assert_msg(last_reply, "%s", line);
    free(line);
    return last_reply;
}

size_t host_count_events(const struct cluster_host *host, const char *kind)
{
    size_t count = 0;
    JSON_EACH (event, host->events)
        count += strcmp(text_at(event, "event"), kind) == 0;
    return count;
}

double number_at(const cJSON *json, const char *path)
{
    const cJSON *item = item_at(json, path);
    ck_assert_msg(cJSON_IsNumber(item), "no %s in %.1500s", path, cJSON_PrintUnformatted(json));
    return item->valuedouble;
}

const char *text_at(const cJSON *json, const char *path)
{
    const cJSON *item = item_at(json, path);
    ck_assert_msg(cJSON_IsString(item), "no %s in %.1500s", path, cJSON_PrintUnformatted(json));
    return item->valuestring;
}

double host_get(struct cluster_host *host, const char *path)
{
    return number_at(json_get(host_ask(host, "{'command':'get'}"), "models"), path);
}

bool host_has(struct cluster_host *host, const char *path)
{
    return item_at(json_get(host_ask(host, "{'command':'get'}"), "models"), path);
}
