/* The sections that hold network addresses: `http`, `gossip` and an input's `mqtt`. */
#include "base/limits.h"
#include "base/memory.h"
#include "config/sections.h"
#include "config/value.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PORT = 65535, MQTT_PORT = 1883, MQTT_TLS_PORT = 8883, DEFAULT_HORIZON = 64 };

struct endpoint {
    char host[LIMIT_NAME + 1];
    unsigned port; /* 0: not given */
};

/* Splits HOST, HOST:PORT, [IPV6] or [IPV6]:PORT. */
static bool endpoint_parse(const char *text, struct endpoint *endpoint)
{
    bool bracketed = *text == '[';
    const char *host = text + bracketed;
    size_t length = strcspn(host, bracketed ? "] /" : ": /@,");
    if (length > LIMIT_NAME || (bracketed && host[length] != ']'))
        return false;
    *endpoint = (struct endpoint){0};
    memcpy(endpoint->host, host, length);
    const char *rest = host + length + bracketed;
    if (!*rest)
        return true;
    if (*rest++ != ':' || strspn(rest, "0123456789") != strlen(rest))
        return false;
    unsigned long port = strtoul(rest, NULL, 10);
    endpoint->port = (unsigned)port;
    return port >= 1 && port <= MOST_PORT;
}

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* An item of a list of names, which may be written as a single name. */
static const struct tree *item_at(const struct tree *tree, size_t index)
{
    return tree->kind == TREE_LIST ? tree->items[index] : tree;
}

/* Generated files, and lists whose items are all commented out, leave a list empty. */
static const struct tree *unless_empty(const struct tree *tree)
{
    return tree && tree->kind != TREE_SCALAR && !tree->count ? NULL : tree;
}

static bool read_http_names(const struct tree *tree, struct names *names, struct error *error)
{
    if (!value_names(tree, LIMIT_LISTED, names, error))
        return false;
    for (size_t i = 0; i < names->count; i++)
        if (strpbrk(names->items[i], ":/*, "))
            return tree_fail(item_at(tree, i), error,
                             "expected a whole host name with no port, such as status.example.org");
    return true;
}

bool config_http_read(const struct tree *root, struct config *config, struct error *error)
{
    const struct tree *tree = tree_get(root, "http");
    if (!read_http_names(unless_empty(tree_get(root, "http_names")), &config->http_names, error))
        return false;
    if (!tree)
        return true;
    struct endpoint endpoint;
    struct in6_addr binary;
    bool ok = endpoint_parse(tree->text, &endpoint) && endpoint.port;
    const char *host = ok && strcmp(endpoint.host, "localhost") != 0 ? endpoint.host : "127.0.0.1";
    if (!ok || inet_pton(strchr(host, ':') ? AF_INET6 : AF_INET, host, &binary) != 1)
        return tree_fail(tree, error,
                         "expected an IP address and a port, such as 127.0.0.1:7371 for this "
                         "machine alone or 0.0.0.0:7371 for everyone who can reach it");
    config->http_host = arena_text(tree->arena, host);
    config->http_port = endpoint.port;
    return true;
}

/* Checks an NNG address, and joins a relative ipc path to the file's folder. */
static bool check_address(const struct tree *tree, bool listening, char **address, bool *tcp,
                          struct error *error)
{
    const char *path = after(tree->text, "ipc://");
    if (path && *path) {
        *address = arena_keep(tree->arena, memory_format("ipc://%s", value_resolve(tree, path)));
        return true;
    }
    static const char *const schemes[] = {"tcp://", "tcp4://", "tcp6://"};
    const char *rest = NULL;
    for (size_t i = 0; i < COUNT_OF(schemes) && !rest; i++)
        rest = after(tree->text, schemes[i]);
    struct endpoint endpoint;
    if (!rest || !endpoint_parse(rest, &endpoint) || !endpoint.port ||
        !(listening || *endpoint.host))
        return tree_fail(tree, error,
                         "expected an address such as tcp://%s:7370 or ipc://PATH, not \"%.80s\"",
                         listening ? "0.0.0.0" : "roof-2", tree->text);
    *tcp = true;
    return true;
}

bool config_gossip_read(const struct tree *tree, struct gossip_config *gossip, struct error *error)
{
    static const char *const keys[] = {"listen",  "peers",     "key_file", "trust",
                                       "horizon", "heartbeat", NULL};
    const struct tree *listen = tree_get(tree, "listen");
    const struct tree *peers = unless_empty(tree_get(tree, "peers"));
    bool tcp = false;
    gossip->enabled = tree && tree->count;
    gossip->horizon = DEFAULT_HORIZON;
    if (!value_map(tree, keys, error) || !value_text(listen, &gossip->listen, error) ||
        (listen && !check_address(listen, true, &gossip->listen, &tcp, error)) ||
        !value_names(peers, LIMIT_LISTED, &gossip->peers, error))
        return false;
    for (size_t i = 0; peers && i < gossip->peers.count; i++)
        if (!check_address(item_at(peers, i), false, &gossip->peers.items[i], &tcp, error))
            return false;
    if (tcp && !tree_get(tree, "key_file"))
        return tree_fail_key(tree, error,
                             "gossip: \"key_file\" is required with a tcp address; make a key with "
                             "`diffestctl keygen` and copy it to every node");
    return value_path(tree_get(tree, "key_file"), &gossip->key_file, error) &&
           value_names(tree_get(tree, "trust"), LIMIT_LISTED, &gossip->trust, error) &&
           value_count(tree_get(tree, "horizon"), 1, LIMIT_HORIZON, &gossip->horizon, error) &&
           value_duration(tree_get(tree, "heartbeat"), 0.01, 3600, &gossip->heartbeat, error);
}

/* A wildcard fills a whole level, and `#` only the last. */
static bool is_topic_filter(const char *topic)
{
    for (const char *at = topic; (at = strpbrk(at, "+#")); at++)
        if ((at > topic && at[-1] != '/') || (at[1] && (at[1] != '/' || *at == '#')))
            return false;
    return true;
}

static bool read_topics(const struct tree *tree, struct mqtt_config *mqtt, struct error *error)
{
    const struct tree *topics = unless_empty(tree_get(tree, "topics"));
    const struct tree *publish = tree_get(tree, "publish");
    if (!topics && !publish)
        return tree_fail_key(tree, error, "mqtt: give \"topics\" to read, \"publish\", or both");
    if (!value_names(topics, LIMIT_LISTED, &mqtt->topics, error) ||
        !value_name(publish, &mqtt->publish, error))
        return false;
    for (size_t i = 0; topics && i < mqtt->topics.count; i++)
        if (!is_topic_filter(mqtt->topics.items[i]))
            return tree_fail(item_at(topics, i), error,
                             "in a topic, + stands for one whole level and # for all that follow");
    if (publish && strpbrk(mqtt->publish, "+#"))
        return tree_fail(publish, error, "a topic to publish under has no wildcards");
    return true;
}

static bool read_credentials(const struct tree *tree, struct mqtt_config *mqtt, struct error *error)
{
    bool certificates = tree_get(tree, "ca_file") || tree_get(tree, "cert_file");
    mqtt->tls = certificates;
    if (!value_flag(tree_get(tree, "tls"), &mqtt->tls, error))
        return false;
    if (certificates && !mqtt->tls)
        return tree_fail(tree_get(tree, "tls"), error, "must be true if a certificate is given");
    return value_name(tree_get(tree, "client_id"), &mqtt->client_id, error) &&
           value_name(tree_get(tree, "username"), &mqtt->username, error) &&
           value_path(tree_get(tree, "password_file"), &mqtt->password_file, error) &&
           value_path(tree_get(tree, "ca_file"), &mqtt->ca_file, error) &&
           value_path(tree_get(tree, "cert_file"), &mqtt->cert_file, error) &&
           value_path(tree_get(tree, "key_file"), &mqtt->key_file, error) &&
           value_needs(tree, "password_file", "username", error) &&
           value_needs(tree, "cert_file", "key_file", error) &&
           value_needs(tree, "key_file", "cert_file", error);
}

static bool read_broker(const struct tree *tree, struct mqtt_config *mqtt, struct error *error)
{
    const struct tree *broker = tree_get(tree, "broker"), *port = tree_get(tree, "port");
    struct endpoint endpoint;
    if (!value_text(broker, &mqtt->host, error))
        return false;
    /* The text is not quoted back, since a URL may hold a password. */
    if (!endpoint_parse(broker->text, &endpoint) || !*endpoint.host)
        return tree_fail(broker, error, "expected HOST or HOST:PORT, such as localhost:1883");
    if (endpoint.port && port)
        return tree_fail(port, error, "\"broker\" already has a port");
    size_t number = mqtt->tls ? MQTT_TLS_PORT : MQTT_PORT;
    if (!value_count(port, 1, MOST_PORT, &number, error))
        return false;
    mqtt->port = endpoint.port ? endpoint.port : (unsigned)number;
    mqtt->host = arena_text(tree->arena, endpoint.host);
    return true;
}

bool config_mqtt_read(const struct tree *tree, struct mqtt_config *mqtt, struct error *error)
{
    static const char *const keys[] = {"broker",    "port",           "topics",  "qos",
                                       "username",  "password_file",  "tls",     "ca_file",
                                       "cert_file", "key_file",       "publish", "publish_interval",
                                       "client_id", "home_assistant", NULL};
    size_t qos = 1;
    mqtt->publish_interval = 60;
    bool ok = value_map(tree, keys, error) && value_require(tree, "broker", error) &&
              read_credentials(tree, mqtt, error) && read_broker(tree, mqtt, error) &&
              read_topics(tree, mqtt, error) &&
              value_flag(tree_get(tree, "home_assistant"), &mqtt->home_assistant, error) &&
              (!mqtt->home_assistant || value_needs(tree, "home_assistant", "publish", error)) &&
              value_count(tree_get(tree, "qos"), 0, 2, &qos, error) &&
              value_duration(tree_get(tree, "publish_interval"), 0.01, 86400,
                             &mqtt->publish_interval, error) &&
              value_needs(tree, "publish_interval", "publish", error);
    mqtt->qos = (int)qos;
    return ok;
}
