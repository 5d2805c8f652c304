/* Gossiping nodes on a faulty network, in virtual time. Their records hold one number each. */
#ifndef TESTS_GOSSIP_NETWORK_H
#define TESTS_GOSSIP_NETWORK_H

#include "../unit.h"
#include "base/random.h"
#include "gossip/index.h"
#include "gossip/message.h"
#include "gossip/seal.h"

enum { NODES = 200, TEXT = 24, NOT_HEARD = -1 };

/* A source. A negative value has nothing to share. */
struct test_source {
    struct gossip_source *source;
    char names[TEXT]; /* one letter for each shared name */
    int value;
    size_t padding;
    uint64_t rows;
    unsigned published;
};

struct heard {
    int value;
    unsigned degree, times;
    double age, when;
};

struct station {
    struct test_network *network;
    char name[TEXT];
    struct gossip_settings settings;
    struct gossip *gossip;      /* NULL while it is down */
    struct test_source reading; /* of model "m" */
    struct index heard;
    int unreadable;   /* if not 0, it refuses bodies with this value */
    bool second_kind; /* it knows the kind "second/", whose values it hears negated */
    unsigned events[GOSSIP_REFUSED + 1];
    uint64_t link_bytes;
    bool taped;
    struct buffer tape; /* what it sent while taped: a size_t length, then the bytes */
};

struct test_network {
    struct station stations[NODES];
    size_t count;
    bool hears[NODES][NODES]; /* [sender][receiver] */
    double now, loss, duplication, jitter;
    struct random random;
    struct index flying; /* packets, by arrival */
};

/* Nodes n0, n1, ..., down and unlinked, with an interval of 1 s and so a heartbeat of 30 s. */
struct test_network *network_new(size_t count, uint64_t seed);
void network_free(struct test_network *network);
void network_link(struct test_network *network, size_t a, size_t b, bool up);
void network_line(struct test_network *network);
/* A random tree, and `extra` more links. */
void network_random(struct test_network *network, size_t extra);
void network_start(struct test_network *network);
void network_run(struct test_network *network, double seconds);
/* Fewest hops from the origin to each node. */
void network_distances(const struct test_network *network, size_t origin,
                       unsigned distances[NODES]);

/* Starts or restarts it, with nothing remembered. */
void station_start(struct station *station);
void station_stop(struct station *station);
void station_configure(struct station *station);
/* Gives its reading a source if it has none, and a new value with one more row behind it. */
void station_set(struct station *station, int value, enum gossip_change change);
void station_withdraw(struct station *station);
/* What it holds of the node's model "m", or NULL. */
const struct heard *station_heard(const struct station *station, const char *node);
int station_value(const struct station *station, const char *node);
/* A number in its status, or the count of one reason for rejection. */
double station_status(const struct station *station, const char *key);
bool station_sees(const struct station *station, const char *node, const char *state);
bool station_has_problem(const struct station *station, const char *words);
/* Seals text as the next message of a made-up session, and gives it to a station. */
void station_inject(struct station *station, struct nonce *nonce, const char *text);
/* Gives it all that another has on tape, and returns how many were called live. */
size_t station_replay(struct station *station, const struct buffer *tape);

TCase *format_cases(void);
TCase *liveness_cases(void);
TCase *relay_cases(void);
TCase *pacing_cases(void);
TCase *shorthand_cases(void);

#endif
