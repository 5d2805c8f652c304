#include "gossip/state.h"

#include "base/json.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Where a node has several sessions and records, the last of these that applies is shown. */
enum standing { RELAYED, STALE, ONE_WAY, INCOMPATIBLE, ALIVE };

static const char *const standings[] = {"relayed", "stale", "one-way", "incompatible", "alive"};

static const char *const reasons[REJECTIONS] = {
    [REJECTED_SIZE] = "too_long",     [REJECTED_KEY] = "wrong_key",
    [REJECTED_FORM] = "malformed",    [REJECTED_PROTOCOL] = "other_protocol",
    [REJECTED_RECORD] = "bad_record", [REJECTED_PEERS] = "too_many_peers",
};

struct row {
    const char *node;
    enum standing standing;
    unsigned hops;
    double heard;
    size_t records;
    uint64_t bytes;
};

static enum standing standing_of(const struct gossip *gossip, const struct peer *peer, double now)
{
    if (peer->alive)
        return now < peer->proved + gossip->timing.patience ? ALIVE : STALE;
    if (!peer_audible(gossip, peer, now))
        return STALE;
    if (peer->protocol != MESSAGE_PROTOCOL)
        return INCOMPATIBLE;
    /* A peer that has just died was heard later than its last proof, but not since we lost it. */
    return peer->heard >= peer->proved + gossip->timing.patience ? ONE_WAY : STALE;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct row *)left)->node, ((const struct row *)right)->node);
}

static int by_distance(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return a->hops != b->hops ? COMPARE(a->hops, b->hops) : by_name(a, b);
}

static size_t merge_rows(struct row *rows, size_t count)
{
    qsort(rows, count, sizeof *rows, by_name);
    size_t merged = 0;
    for (size_t i = 0; i < count; i++) {
        if (!merged || by_name(&rows[merged - 1], &rows[i]) != 0) {
            rows[merged++] = rows[i];
            continue;
        }
        struct row *row = &rows[merged - 1];
        row->standing = rows[i].standing > row->standing ? rows[i].standing : row->standing;
        row->hops = rows[i].hops < row->hops ? rows[i].hops : row->hops;
        row->heard = fmax(row->heard, rows[i].heard);
        row->records += rows[i].records;
        row->bytes += rows[i].bytes;
    }
    return merged;
}

/* One row for each name. The caller frees them. */
static struct row *gather(const struct gossip *gossip, double now, size_t *count)
{
    struct row *rows = memory_new(gossip->peers.count + gossip->store.count + 1, sizeof *rows);
    size_t filled = 0;
    for (size_t i = 0; i < gossip->peers.count; i++) {
        const struct peer *peer = gossip->peers.slots[i].value;
        enum standing standing = standing_of(gossip, peer, now);
        if (standing != STALE || peer->ever_alive)
            rows[filled++] = (struct row){peer->name, standing, 1, peer->heard, 0, peer->bytes};
    }
    for (size_t i = 0; i < gossip->store.records.count; i++) {
        const struct record *record = gossip->store.records.slots[i].value;
        if (record->hops && record->body.length)
            rows[filled++] = (struct row){record->node, RELAYED, record->hops, record->born, 1, 0};
    }
    *count = merge_rows(rows, filled);
    return rows;
}

cJSON *gossip_peers(const struct gossip *gossip, double now)
{
    size_t count;
    struct row *rows = gather(gossip, now, &count);
    qsort(rows, count, sizeof *rows, by_distance);
    cJSON *array = cJSON_CreateArray();
    for (const struct row *row = rows; row < rows + count; row++) {
        cJSON *item = cJSON_CreateObject();
        cJSON_AddItemToArray(array, item);
        cJSON_AddStringToObject(item, "node", row->node);
        cJSON_AddStringToObject(item, "state", standings[row->standing]);
        json_add_number(item, "hops", row->hops);
        json_add_number(item, "last_heard", round(1000 * (now - row->heard)) / 1000);
        json_add_number(item, "records", (double)row->records);
        json_add_number(item, "bytes", (double)row->bytes);
        cJSON_AddBoolToObject(item, "trusted", gossip_trusts(gossip, row->node));
    }
    free(rows);
    return array;
}

static void add_problem(cJSON *problems, char *sentence)
{
    cJSON_AddItemToArray(problems, cJSON_CreateString(sentence));
    free(sentence);
}

static void add_problems(const struct gossip *gossip, double now, cJSON *status)
{
    cJSON_AddBoolToObject(status, "name_clash", now < gossip->clash_until);
    cJSON *problems = cJSON_AddArrayToObject(status, "problems");
    if (now < gossip->clash_until)
        add_problem(problems, memory_format(CLASH_SENTENCE, gossip->node));
    for (size_t i = 0; i < gossip->peers.count; i++) {
        const struct peer *peer = gossip->peers.slots[i].value;
        if (standing_of(gossip, peer, now) == INCOMPATIBLE)
            add_problem(problems, memory_format(PROTOCOL_SENTENCE, peer->name,
                                                (unsigned)peer->protocol, MESSAGE_PROTOCOL));
    }
    const char *unshared = sources_problem(gossip);
    if (unshared)
        add_problem(problems, memory_text(unshared));
}

static void add_rejections(const struct gossip *gossip, cJSON *status)
{
    uint64_t total = 0;
    cJSON *by_reason = cJSON_CreateObject();
    for (size_t i = 0; i < REJECTIONS; i++) {
        total += gossip->counts.rejected[i];
        if (gossip->counts.rejected[i])
            json_add_number(by_reason, reasons[i], (double)gossip->counts.rejected[i]);
    }
    json_add_number(status, "rejected", (double)total);
    cJSON_AddItemToObject(status, "rejected_by_reason", by_reason);
    cJSON_AddItemToObject(status, "last_rejection",
                          total ? cJSON_CreateString(gossip->last_rejection.text)
                                : cJSON_CreateNull());
}

cJSON *gossip_status(const struct gossip *gossip, double now)
{
    size_t count, nodes = 0, records = 0;
    struct row *rows = gather(gossip, now, &count);
    for (size_t i = 0; i < count; i++) {
        nodes += rows[i].records > 0;
        records += rows[i].records;
    }
    free(rows);
    cJSON *status = cJSON_CreateObject();
    json_add_number(status, "peers", gossip->degree);
    json_add_number(status, "nodes", (double)nodes);
    json_add_number(status, "records", (double)records);
    json_add_number(status, "record_bytes", (double)gossip->store.bytes);
    json_add_number(status, "messages_sent", (double)gossip->counts.messages_sent);
    json_add_number(status, "bytes_sent", (double)gossip->counts.bytes_sent);
    json_add_number(status, "messages_received", (double)gossip->counts.messages_received);
    json_add_number(status, "bytes_received", (double)gossip->counts.bytes_received);
    json_add_number(status, "duplicates", (double)gossip->counts.duplicates);
    json_add_number(status, "unproven", (double)gossip->counts.unproven);
    add_rejections(gossip, status);
    add_problems(gossip, now, status);
    return status;
}
