#include "network.h"

#include "../replies.h"
#include "base/memory.h"
#include "gossip/store.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct test_body {
    int value;
    char names[TEXT][2];
};

struct test_packet {
    size_t to, length;
    char bytes[];
};

static void *decode(void *context, const char *text, size_t length, struct error *error)
{
    const struct station *station = context;
    cJSON *json = cJSON_ParseWithLength(text, length);
    const char *names = cJSON_GetStringValue(cJSON_GetObjectItem(json, "names"));
    int value = names ? cJSON_GetObjectItem(json, "value")->valueint : 0;
    bool readable = names && (!value || value != station->unreadable);
    struct test_body *body = readable ? memory_new(1, sizeof *body) : NULL;
    if (body)
        body->value = value;
    else
        error_set(error, "not a reading");
    for (size_t i = 0; body && names[i]; i++)
        body->names[i][0] = names[i];
    cJSON_Delete(json);
    return body;
}

static const char *name(const void *decoded, size_t index)
{
    const struct test_body *body = decoded;
    return *body->names[index] ? body->names[index] : NULL;
}

static bool compose(void *context, void *owner, struct buffer *body)
{
    (void)context;
    struct test_source *reading = owner;
    if (reading->value < 0)
        return false;
    reading->published++;
    buffer_format(body, "{\"names\":\"%s\",\"pad\":\"%*s\",\"value\":%d}", reading->names,
                  (int)reading->padding, "", reading->value);
    return true;
}

static void hear(void *context, const struct gossip_record *record, double now)
{
    struct station *station = context;
    if (strcmp(record->node, station->name) == 0)
        ck_abort_msg("%s heard itself", station->name);
    uint64_t id = record_id(record->node, record->model, record->instance, false);
    struct heard *heard = index_find(&station->heard, id);
    if (!heard) {
        heard = memory_new(1, sizeof *heard);
        index_add(&station->heard, id, heard);
    }
    *heard = (struct heard){((struct test_body *)record->decoded)->value, record->degree,
                            heard->times + 1, record->age, now};
}

static void hear_negated(void *context, const struct gossip_record *record, double now)
{
    ((struct test_body *)record->decoded)->value *= -1;
    hear(context, record, now);
}

static void forget(void *context, const char *node, const char *model, const char *instance)
{
    struct station *station = context;
    uint64_t id = record_id(node, model, instance, false);
    free(index_find(&station->heard, id));
    index_remove(&station->heard, id);
}

static void launch(struct test_network *network, size_t to, const void *message, size_t length)
{
    struct test_packet *packet = memory_new(1, sizeof *packet + length);
    packet->to = to;
    packet->length = length;
    memcpy(packet->bytes, message, length);
    /* Keys fall with the microsecond of arrival, so that the next to land is the last slot. */
    double arrival = network->now + 0.002 + network->jitter * random_uniform(&network->random);
    uint64_t key = ~(uint64_t)(1e6 * arrival);
    while (index_find(&network->flying, key))
        key--;
    index_add(&network->flying, key, packet);
}

static void send(void *context, const void *message, size_t length)
{
    struct station *station = context;
    struct test_network *network = station->network;
    if (length > GOSSIP_MESSAGE_BYTES)
        ck_abort_msg("a message of %zu bytes", length);
    if (station->taped) {
        buffer_append(&station->tape, &length, sizeof length);
        buffer_append(&station->tape, message, length);
    }
    for (size_t to = 0; to < network->count; to++) {
        if (!network->hears[station - network->stations][to])
            continue;
        station->link_bytes += length;
        if (random_uniform(&network->random) < network->loss)
            continue;
        launch(network, to, message, length);
        if (random_uniform(&network->random) < network->duplication)
            launch(network, to, message, length);
    }
}

static void notice(void *context, enum gossip_event event, const char *node, const char *text)
{
    (void)node, (void)text;
    ((struct station *)context)->events[event]++;
}

struct test_network *network_new(size_t count, uint64_t seed)
{
    struct test_network *network = memory_new(1, sizeof *network);
    network->count = count;
    network->random.state = seed;
    for (size_t i = 0; i < count; i++) {
        struct station *station = &network->stations[i];
        station->network = network;
        (void)snprintf(station->name, TEXT, "n%zu", i);
        station->settings =
            (struct gossip_settings){.node = station->name, .interval = 1, .horizon = 64};
        station->reading.names[0] = 'a';
    }
    return network;
}

void network_free(struct test_network *network)
{
    for (size_t i = 0; i < network->count; i++) {
        station_stop(&network->stations[i]);
        buffer_free(&network->stations[i].tape);
    }
    for (size_t i = 0; i < network->flying.count; i++)
        free(network->flying.slots[i].value);
    index_free(&network->flying);
    free(network);
}

static void greet_neighbours(struct test_network *network, size_t from)
{
    for (size_t to = 0; to < network->count; to++)
        if (network->hears[from][to] && network->stations[to].gossip)
            gossip_greet(network->stations[to].gossip, network->now);
}

void network_link(struct test_network *network, size_t a, size_t b, bool up)
{
    network->hears[a][b] = network->hears[b][a] = up && a != b;
}

void network_line(struct test_network *network)
{
    for (size_t i = 1; i < network->count; i++)
        network_link(network, i - 1, i, true);
}

void network_random(struct test_network *network, size_t extra)
{
    for (size_t i = 1; i < network->count; i++)
        network_link(network, i, random_below(&network->random, i), true);
    for (size_t i = 0; i < extra; i++) {
        size_t a = random_below(&network->random, network->count);
        network_link(network, a, random_below(&network->random, network->count), true);
    }
}

void network_start(struct test_network *network)
{
    for (size_t i = 0; i < network->count; i++)
        station_start(&network->stations[i]);
}

static void land(struct test_network *network)
{
    struct test_packet *packet = network->flying.slots[--network->flying.count].value;
    if (network->stations[packet->to].gossip)
        gossip_receive(network->stations[packet->to].gossip, packet->bytes, packet->length,
                       network->now);
    free(packet);
}

static double next_landing(const struct test_network *network)
{
    const struct index *flying = &network->flying;
    return flying->count ? 1e-6 * (double)~flying->slots[flying->count - 1].key : INFINITY;
}

void network_run(struct test_network *network, double seconds)
{
    double end = network->now + seconds;
    for (;;) {
        double next = next_landing(network);
        for (size_t i = 0; i < network->count; i++) {
            struct gossip *gossip = network->stations[i].gossip;
            if (!gossip)
                continue;
            if (gossip_deadline(gossip) <= network->now) {
                gossip_step(gossip, network->now);
                if (gossip_deadline(gossip) <= network->now)
                    ck_abort_msg("n%zu spins at %g", i, network->now);
            }
            next = fmin(fmin(next, next_landing(network)), gossip_deadline(gossip));
        }
        if (next > end)
            break;
        network->now = fmax(network->now, next);
        while (next_landing(network) <= network->now)
            land(network);
    }
    network->now = end;
}

void network_distances(const struct test_network *network, size_t origin, unsigned distances[NODES])
{
    for (size_t i = 0; i < network->count; i++)
        distances[i] = i == origin ? 0 : NODES;
    size_t queue[NODES] = {origin}, count = 1;
    for (size_t at = 0; at < count; at++)
        for (size_t to = 0; to < network->count; to++)
            if (network->hears[queue[at]][to] && distances[to] == NODES) {
                distances[to] = distances[queue[at]] + 1;
                queue[count++] = to;
            }
}

void station_stop(struct station *station)
{
    gossip_free(station->gossip);
    station->gossip = NULL;
    station->reading.source = NULL;
    for (size_t i = 0; i < station->heard.count; i++)
        free(station->heard.slots[i].value);
    index_free(&station->heard);
}

void station_start(struct station *station)
{
    struct test_network *network = station->network;
    station_stop(station);
    station->settings.seed = random_bits(&network->random);
    static const struct gossip_kind kind = {NULL,    0,    decode, free, name,
                                            compose, hear, forget, NULL};
    static const struct gossip_kind second = {"second/",    0,      decode, free, name, compose,
                                              hear_negated, forget, NULL};
    static const struct gossip_kind *const one[] = {&kind, NULL}, *const two[] = {&kind, &second,
                                                                                  NULL};
    struct gossip_handlers handlers = {station->second_kind ? two : one, send, notice, NULL,
                                       station};
    station->gossip = gossip_new(&station->settings, &handlers, network->now);
    greet_neighbours(network, (size_t)(station - network->stations));
}

void station_configure(struct station *station)
{
    gossip_configure(station->gossip, &station->settings, station->network->now);
}

void station_set(struct station *station, int value, enum gossip_change change)
{
    struct test_source *reading = &station->reading;
    if (!reading->source)
        reading->source = gossip_source_new(station->gossip, "m", "", GOSSIP_RELAYED, reading);
    reading->value = value;
    gossip_source_update(station->gossip, reading->source, change, ++reading->rows,
                         station->network->now);
}

void station_withdraw(struct station *station)
{
    gossip_source_withdraw(station->gossip, station->reading.source, station->network->now);
    station->reading.source = NULL;
}

const struct heard *station_heard(const struct station *station, const char *node)
{
    return index_find(&station->heard, record_id(node, "m", "", false));
}

int station_value(const struct station *station, const char *node)
{
    const struct heard *heard = station_heard(station, node);
    return heard ? heard->value : NOT_HEARD;
}

static const struct tally none;

static cJSON *status_of(const struct station *station)
{
    struct node_status status = {.tally = &none};
    struct buffer text = {0};
    gossip_status(station->gossip, station->network->now, &status);
    report_status(&text, NULL, &status);
    status_free(&status);
    return read_back(&text);
}

double station_status(const struct station *station, const char *key)
{
    cJSON *status = status_of(station);
    const cJSON *gossip = json_get(status, "gossip"), *item = json_get(gossip, key);
    if (!item)
        item = cJSON_GetObjectItem(cJSON_GetObjectItem(gossip, "rejected_by_reason"), key);
    double value = item ? item->valuedouble : 0;
    cJSON_Delete(status);
    return value;
}

bool station_sees(const struct station *station, const char *node, const char *state)
{
    size_t count;
    struct buffer text = {0};
    struct peer_status *rows = gossip_peers(station->gossip, station->network->now, &count);
    report_peers(&text, NULL, "", rows, count, NULL, 0);
    free(rows);
    cJSON *peers = read_back(&text);
    bool seen = false;
    for (const cJSON *row = json_get(peers, "nodes")->child; row; row = row->next)
        seen |= strcmp(cJSON_GetObjectItem(row, "node")->valuestring, node) == 0 &&
                strcmp(cJSON_GetObjectItem(row, "state")->valuestring, state) == 0;
    cJSON_Delete(peers);
    return seen;
}

bool station_has_problem(const struct station *station, const char *words)
{
    cJSON *status = status_of(station);
    bool found = false;
    for (const cJSON *item = cJSON_GetObjectItem(status, "problems")->child; item;
         item = item->next)
        found |= strstr(item->valuestring, words) != NULL;
    cJSON_Delete(status);
    return found;
}

void station_inject(struct station *station, struct nonce *nonce, const char *text)
{
    struct buffer plain = {0}, sealed = {0};
    buffer_text(&plain, text);
    nonce->sequence++;
    seal_close(&station->settings.keys, nonce, &plain, &sealed);
    gossip_receive(station->gossip, sealed.data, sealed.length, station->network->now);
    buffer_free(&plain);
    buffer_free(&sealed);
}

size_t station_replay(struct station *station, const struct buffer *tape)
{
    size_t live = 0;
    for (size_t at = 0, length; at < tape->length; at += sizeof length + length) {
        memcpy(&length, tape->data + at, sizeof length);
        live += gossip_receive(station->gossip, tape->data + at + sizeof length, length,
                               station->network->now) != NULL;
    }
    return live;
}

void unit_add(Suite *suite)
{
    TCase *cases[] = {format_cases(), liveness_cases(),  relay_cases(),
                      pacing_cases(), shorthand_cases(), NULL};
    for (size_t i = 0; cases[i]; i++) {
        tcase_set_timeout(cases[i], 120);
        suite_add_tcase(suite, cases[i]);
    }
}
