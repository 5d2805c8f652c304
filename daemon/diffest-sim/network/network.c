#include "network.h"

#include "base/memory.h"
#include "config/config.h"
#include "gossip/keys.h"
#include "node/memo.h"
#include "post.h"

#include <math.h>
#include <stdlib.h>

enum { INTRODUCTION_ROUNDS = 6, MEMO_SLOTS_PER_NODE = 16 };
static const double FARTHEST_ROUND = 1e18;
static const double FIRST_EPOCH = 1767225600; /* the start of 2026 */

struct host {
    struct network *network;
    size_t index;
    struct node *node;
    double phase;    /* seconds into each round at which it steps */
    double offset;   /* its clock less the network's */
    double deadline; /* on the network's clock; INFINITY while stopped */
    uint64_t sides, bytes;
};

struct network {
    struct network_setup setup;
    struct host *hosts, **by_phase;
    size_t count;
    bool one_way;
    struct post post;
    struct memo *memo;
    struct random link_random, boot_random;
    int64_t round;
    double now;
    double epoch; /* the Unix time at which `now` is 0 */
    uint64_t packets;
};

static int compare_phases(const void *left, const void *right)
{
    const struct host *a = *(struct host *const *)left, *b = *(struct host *const *)right;
    if (a->phase != b->phase)
        return a->phase < b->phase ? -1 : 1;
    return COMPARE(a->index, b->index);
}

struct network *network_new(const struct network_setup *setup)
{
    struct network *network = memory_new(1, sizeof *network);
    network->setup = *setup;
    network->count = setup->topology->count;
    network->one_way = topology_directed(setup->topology);
    network->memo = memo_new(MEMO_SLOTS_PER_NODE * network->count);
    network->boot_random.state = setup->seed;
    network->link_random.state = random_bits(&network->boot_random);
    network->epoch = FIRST_EPOCH;
    network->round = -INTRODUCTION_ROUNDS - 1;
    network->now = (double)network->round * setup->interval;
    network->hosts = memory_new(network->count, sizeof *network->hosts);
    network->by_phase = memory_new(network->count, sizeof(struct host *));
    for (size_t i = 0; i < network->count; i++) {
        struct host *host = network->by_phase[i] = &network->hosts[i];
        *host = (struct host){.network = network, .index = i, .deadline = INFINITY};
        if (setup->faults.unsynchronised)
            host->phase = random_uniform(&network->link_random) * setup->interval;
    }
    qsort(network->by_phase, network->count, sizeof(struct host *), compare_phases);
    return network;
}

void network_free(struct network *network)
{
    if (!network)
        return;
    for (size_t i = 0; i < network->count; i++)
        network_stop(network, i);
    post_free(&network->post);
    memo_free(network->memo);
    free(network->by_phase);
    free(network->hosts);
    free(network);
}

static bool happens(struct network *network, double chance)
{
    return chance > 0 && random_uniform(&network->link_random) < chance;
}

static void carry(struct network *network, struct packet *packet, size_t to)
{
    const struct faults *faults = &network->setup.faults;
    for (int copies = 1 + happens(network, faults->duplication); copies > 0; copies--) {
        if (happens(network, faults->loss))
            continue;
        double arrival = network->now + faults->delay;
        if (faults->reordering > 0)
            arrival += faults->reordering * random_uniform(&network->link_random);
        post_send(&network->post, packet, to, arrival);
    }
}

static void on_send(void *context, const void *bytes, size_t length)
{
    struct host *host = context;
    struct network *network = host->network;
    const struct listeners *listeners = &network->setup.topology->listeners[host->index];
    host->bytes += (uint64_t)length * listeners->count;
    network->packets += listeners->count;
    struct packet *packet = packet_new(bytes, length);
    for (size_t i = 0; i < listeners->count; i++)
        if (network->hosts[listeners->nodes[i]].sides == host->sides)
            carry(network, packet, listeners->nodes[i]);
    packet_release(packet);
}

static void on_event(void *context, const struct node_event *event)
{
    const struct host *host = context;
    const struct network_setup *setup = &host->network->setup;
    setup->event(setup->context, host->index, event);
}

static void on_row(void *context, const struct output_row *row)
{
    const struct network_setup *setup = &((const struct host *)context)->network->setup;
    setup->row(setup->context, row);
}

static bool listens(void *context, const struct model_spec *model)
{
    const struct network_setup *setup = &((const struct host *)context)->network->setup;
    return setup->listens && setup->listens(setup->context, model);
}

static double host_clock(const struct host *host)
{
    return host->network->now + host->offset;
}

static void host_update_deadline(struct host *host)
{
    host->deadline = node_deadline(host->node) - host->offset;
}

void network_start(struct network *network, size_t index, const struct buffer *snapshot)
{
    static const struct keys keys = {0};
    struct host *host = &network->hosts[index];
    struct node_setup setup = {.config = network->setup.configs[index],
                               .name = network->setup.names->items[index],
                               .keys = network->setup.silent ? NULL : &keys,
                               .one_way = network->one_way,
                               .replayed = network->setup.replayed,
                               .summarise = network->setup.summarise,
                               .memo = network->memo,
                               .seed = random_bits(&network->boot_random) | 1,
                               .outputs = {on_send, NULL, on_event, on_row, listens, host}};
    /* Rounds fall in the middle of the node's intervals, where rounding cannot skip a step. */
    double interval = network->setup.interval;
    host->offset = (0.5 - (double)network->round) * interval - host->phase;
    setup.calendar = network->epoch - host->offset;
    host->node = node_new(&setup, 0);
    struct error error;
    if (snapshot)
        node_restore(host->node, snapshot->data, snapshot->length, NULL, 0, &error);
    node_greet(host->node, 0);
    host_update_deadline(host);
}

void network_stop(struct network *network, size_t index)
{
    struct host *host = &network->hosts[index];
    node_free(host->node);
    host->node = NULL;
    host->deadline = INFINITY;
}

struct node *network_node(const struct network *network, size_t index)
{
    return network->hosts[index].node;
}

double network_clock(const struct network *network, size_t index)
{
    return host_clock(&network->hosts[index]);
}

void network_jump_clock(struct network *network, size_t index, double seconds)
{
    network->hosts[index].offset += seconds;
    network->hosts[index].deadline -= seconds;
}

void network_set_epoch(struct network *network, double epoch)
{
    network->epoch = epoch;
    for (size_t i = 0; i < network->count; i++) {
        struct host *host = &network->hosts[i];
        if (!host->node)
            continue;
        node_set_calendar(host->node, epoch + network->now, host_clock(host));
        host_update_deadline(host);
    }
}

void network_cut(struct network *network, size_t index, unsigned cut)
{
    network->hosts[index].sides ^= UINT64_C(1) << cut;
}

static void deliver_next(struct network *network)
{
    struct delivery delivery = post_take(&network->post);
    struct host *host = &network->hosts[delivery.to];
    if (delivery.arrival > network->now)
        network->now = delivery.arrival;
    if (host->node) {
        node_receive(host->node, delivery.packet->bytes, delivery.packet->length, host_clock(host));
        host_update_deadline(host);
    }
    packet_release(delivery.packet);
}

static void step_host(struct network *network, struct host *host, bool feed)
{
    const struct network_setup *setup = &network->setup;
    if (feed && setup->feed(setup->context, host->index, host->node, host_clock(host)))
        host_update_deadline(host);
    if (host->deadline <= network->now) {
        node_tick(host->node, host_clock(host));
        host_update_deadline(host);
    }
}

static void play_round(struct network *network, int64_t round, bool feed)
{
    network->round = round;
    for (size_t i = 0; i < network->count; i++) {
        struct host *host = network->by_phase[i];
        double time = (double)round * network->setup.interval + host->phase;
        if (time > network->now) {
            while (post_next_arrival(&network->post) < time)
                deliver_next(network);
            network->now = time;
        }
        if (host->node)
            step_host(network, host, feed);
    }
    while (post_next_arrival(&network->post) <= network->now)
        deliver_next(network);
}

static int64_t next_busy_round(const struct network *network)
{
    double first = post_next_arrival(&network->post);
    for (size_t i = 0; i < network->count; i++) {
        double due = network->hosts[i].deadline - network->hosts[i].phase;
        if (due < first)
            first = due;
    }
    double round = fmin(floor(first / network->setup.interval), FARTHEST_ROUND);
    return round > (double)network->round ? (int64_t)round : network->round + 1;
}

void network_wait(struct network *network, int64_t round)
{
    while (network->round + 1 < round) {
        int64_t next = next_busy_round(network);
        play_round(network, next < round ? next : round - 1, false);
    }
}

void network_play(struct network *network, int64_t round)
{
    network_wait(network, round);
    play_round(network, round, true);
}

static bool all_settled(const struct network *network)
{
    for (size_t i = 0; i < network->count; i++)
        if (network->hosts[i].node && !node_settled(network->hosts[i].node))
            return false;
    return true;
}

void network_flush(struct network *network)
{
    for (size_t i = 0; i < network->count; i++) {
        struct host *host = &network->hosts[i];
        if (!host->node)
            continue;
        node_flush(host->node, host_clock(host));
        host_update_deadline(host);
    }
}

/* Real nodes relay within a second, however long their interval. A round for each hop would let
 * evidence with a half-life fade while it spreads. */
static void play_second(struct network *network, double latest)
{
    double time = fmin(post_next_arrival(&network->post), latest);
    for (size_t i = 0; i < network->count; i++)
        time = fmin(time, network->hosts[i].deadline);
    time = fmax(time, network->now + 1);
    while (post_next_arrival(&network->post) < time)
        deliver_next(network);
    network->now = time;
    network->round = (int64_t)floor(time / network->setup.interval);
    for (size_t i = 0; i < network->count; i++)
        if (network->hosts[i].node)
            step_host(network, &network->hosts[i], false);
    while (post_next_arrival(&network->post) <= network->now)
        deliver_next(network);
}

/* At least two refresh periods of the slowest node, since pacing may hold a change for one. */
static double longest_settling(const struct network *network)
{
    double longest = 0;
    for (size_t i = 0; i < network->count; i++) {
        const struct config *config = network->setup.configs[i];
        longest = fmax(longest, fmax(86400 * fmin(config->interval, 1), 1000 * config->interval));
        longest = fmax(longest, 240 * config->gossip.heartbeat);
    }
    return longest;
}

bool network_settle(struct network *network)
{
    /* Heartbeats may always be in flight, so calm must outlast the slowest packet. */
    const struct faults *faults = &network->setup.faults;
    double transit = faults->delay + faults->reordering;
    if (faults->unsynchronised)
        transit += network->setup.interval;
    double limit = network->now + longest_settling(network);
    double calm_since = INFINITY;
    while (network->now < limit) {
        calm_since = all_settled(network) ? fmin(calm_since, network->now) : INFINITY;
        if (network->now - calm_since >= transit)
            return true;
        if (network->setup.interval > 1)
            play_second(network, calm_since + transit);
        else
            play_round(network, isinf(calm_since) ? next_busy_round(network) : network->round + 1,
                       false);
    }
    return false;
}

int64_t network_round(const struct network *network)
{
    return network->round;
}

struct traffic network_traffic(const struct network *network)
{
    struct traffic traffic = {.packets = network->packets};
    for (size_t i = 0; i < network->count; i++) {
        traffic.bytes += network->hosts[i].bytes;
        if (network->hosts[i].bytes > traffic.busiest)
            traffic.busiest = network->hosts[i].bytes;
    }
    return traffic;
}
