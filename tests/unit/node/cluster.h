/* A few nodes in virtual time, with a ready way to feed and question them. */
#ifndef TESTS_NODE_CLUSTER_H
#define TESTS_NODE_CLUSTER_H

#include "../unit.h"
#include "base/json.h"
#include "base/random.h"
#include "config/config.h"
#include "node/control.h"
#include "row/stream.h"

enum { CLUSTER_MOST = 8 };

struct cluster_host {
    struct cluster *cluster;
    struct config *config;
    struct node *node;
    struct stream *stream;
    cJSON *events;
    struct buffer log;
    size_t ticks;
    bool hears[CLUSTER_MOST];
};

struct cluster {
    struct cluster_host hosts[CLUSTER_MOST];
    size_t count;
    double now, loss;
    bool summarise; /* as for the nodes that start next */
    struct random random;
    struct buffer in_flight; /* each packet after its sender's number and its length */
    uint64_t digest;         /* of every byte sent */
};

struct cluster *cluster_new(uint64_t seed);
void cluster_free(struct cluster *cluster);
/* A node gossips if its configuration has a `gossip` section. */
struct cluster_host *cluster_add(struct cluster *cluster, const char *name, const char *yaml);
void cluster_link(struct cluster_host *one, struct cluster_host *other, bool linked);
/* Calls each node only at its deadlines and with its packets, as a daemon would. */
void cluster_run(struct cluster *cluster, double seconds);
/* Runs until every node has been settled for a few seconds. */
void cluster_settle(struct cluster *cluster);

/* Replaces the node with an empty one. */
void host_restart(struct cluster_host *host, const char *name, const char *yaml);
void host_reload(struct cluster_host *host, const char *yaml);
void host_feed(struct cluster_host *host, const char *lines);
/* Feeds JSON lines whose `field` is normal with sd 1. `more` is "" or further keys, each with a
 * comma after it. The noise is centred, so that equal nodes never differ by chance. */
void host_feed_normal(struct cluster_host *host, const char *more, const char *field, double mean,
                      size_t count);
/* Requests may use ' for ". The reply is parsed from its text, as a client would, and lasts until
 * the next is asked for. */
const cJSON *host_ask(struct cluster_host *host, const char *request);
size_t host_count_events(const struct cluster_host *host, const char *kind);

/* Paths have spaces between their keys, which may hold slashes. */
#define item_at(json, path) unit_follow(json, path, " ")
/* These fail the test if the value is absent. */
double number_at(const cJSON *json, const char *path);
const char *text_at(const cJSON *json, const char *path);
/* A number in the reply to `get`, from "models" on. */
double host_get(struct cluster_host *host, const char *path);
bool host_has(struct cluster_host *host, const char *path);

#define assert_mentions(text, part)                                                                \
    ck_assert_msg(strstr((text), (part)), "\"%s\" lacks \"%s\"", (text), (part))

/* Of the stand-ins for base/work.h. */
extern struct working {
    bool slicing; /* work yields wherever it can */
    size_t work;  /* pauses so far, which go with the work done */
    size_t free;  /* those that held nothing */
} working;

TCase *alert_cases(void);
TCase *borrowed_cases(void);
TCase *large_cases(void);
TCase *newcomer_cases(void);
TCase *fleet_cases(void);
TCase *control_cases(void);
TCase *readings_cases(void);
TCase *pause_cases(void);
TCase *query_cases(void);
TCase *reload_cases(void);
TCase *sharing_cases(void);
TCase *slice_cases(void);
TCase *snapshot_cases(void);
TCase *timing_cases(void);

#endif
