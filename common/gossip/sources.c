/* Versions are never saved. A node that hears a newer record under its own name publishes past
 * it; if that keeps happening, two nodes have one name. */
#include "gossip/state.h"

#include "base/memory.h"
#include "base/work.h"
#include "gossip/pacing.h"

#include <stdlib.h>

/* Far enough to clear every version that an earlier session may have left about. */
enum { LEAP = 1024 };
/* Restarts in quick succession can force this many leaps with no namesake about. */
enum { INNOCENT_LEAPS = 3 };

struct gossip_source {
    struct record *record;
    void *owner;
    bool withdrawn, updated;
    struct pacing pacing;
    uint64_t version; /* the next is greater */
    double forced;    /* publish by then, whatever the pacing */
    double leapt;
    unsigned leaps;
    char *problem;
};

static double due(const struct gossip *gossip, const struct gossip_source *source)
{
    const struct record *record = source->record;
    if (source->withdrawn)
        return isfinite(source->forced) ? source->forced : record->born + 2 * gossip->timing.life;
    if (record_one_hop(record))
        return source->pacing.pending ? -INFINITY : source->forced;
    /* The record's own life rules, since a reload may have changed the timing. */
    bool lasting = records_kind(gossip, record->model)->life > 0;
    double refresh = fmin(lasting ? INFINITY : gossip->timing.refresh, record->life / 6);
    double refreshed = record->body.length ? record->born + refresh : INFINITY;
    return fmin(fmin(source->forced, refreshed), pacing_due(&source->pacing, &gossip->timing));
}

static void schedule(struct gossip *gossip, const struct gossip_source *source)
{
    gossip->sources_due = fmin(gossip->sources_due, due(gossip, source));
}

/* A source starts withdrawn. */
static struct gossip_source *find_or_add(struct gossip *gossip, uint64_t id,
                                         const struct entry *key)
{
    struct gossip_source *source = index_find(&gossip->sources, id);
    if (source)
        return source;
    struct record *colliding = index_find(&gossip->store.records, id);
    if (colliding)
        store_remove(&gossip->store, colliding);
    source = memory_new(1, sizeof *source);
    source->record = store_add(&gossip->store, id, key);
    source->record->born = gossip->now;
    source->withdrawn = true;
    source->forced = INFINITY;
    source->leapt = -INFINITY;
    index_add(&gossip->sources, id, source);
    gossip->withdrawn++;
    return source;
}

static void remove_source(struct gossip *gossip, struct gossip_source *source)
{
    gossip->withdrawn--;
    index_remove(&gossip->sources, source->record->id);
    store_remove(&gossip->store, source->record);
    free(source);
}

struct gossip_source *gossip_source_new(struct gossip *gossip, const char *model,
                                        const char *instance, enum gossip_reach reach, void *owner)
{
    struct entry key = {.node = gossip->node, .model = model, .instance = instance};
    struct gossip_source *source =
        find_or_add(gossip, record_id(key.node, model, instance, reach == GOSSIP_ONE_HOP), &key);
    gossip->withdrawn -= source->withdrawn;
    source->owner = owner;
    source->withdrawn = source->updated = false;
    pacing_start(&source->pacing);
    return source;
}

void gossip_source_update(struct gossip *gossip, struct gossip_source *source,
                          enum gossip_change change, uint64_t rows, double now)
{
    /* Evidence restored from a snapshot has not changed, but this session has yet to send it. */
    if (!source->updated || change == GOSSIP_DUE)
        source->forced = now;
    source->updated = true;
    pacing_update(&source->pacing, change, rows, now);
    schedule(gossip, source);
}

void gossip_source_withdraw(struct gossip *gossip, struct gossip_source *source, double now)
{
    free(source->problem);
    source->problem = NULL;
    source->withdrawn = true;
    source->pacing.pending = GOSSIP_UNCHANGED;
    gossip->withdrawn++;
    if (source->record->body.length)
        source->forced = now;
    if (!source->version)
        remove_source(gossip, source);
    else
        schedule(gossip, source);
}

void gossip_flush(struct gossip *gossip, double now)
{
    for (size_t i = 0; i < gossip->sources.count; i++) {
        struct gossip_source *source = gossip->sources.slots[i].value;
        if (source->pacing.pending)
            source->forced = now;
        schedule(gossip, source);
    }
}

void sources_contest(struct gossip *gossip, uint64_t id, const struct entry *entry)
{
    struct gossip_source *source = index_find(&gossip->sources, id);
    if (source ? entry->stamp <= source->record->stamp
               : !entry->body || gossip->withdrawn >= GOSSIP_RECORDS)
        return;
    uint64_t version = entry->stamp >> MESSAGE_BOOT_BITS;
    source = find_or_add(gossip, id, entry);
    /* Another copy of what we are about to overtake, or a withdrawal that we agree with. */
    if (version < source->version || (!entry->body && !source->record->body.length))
        return;
    if (++source->leaps > INNOCENT_LEAPS && entry->age < gossip->now - gossip->started)
        gossip_clash(gossip);
    source->version = version + LEAP;
    /* Once both have had time to notice, namesakes take turns slowly, which keeps them aware of it
     * at little cost. */
    bool known = gossip->now < gossip->clash_until && source->leaps > 2 * INNOCENT_LEAPS;
    double wait = known ? gossip->timing.patience : 0;
    source->leapt = fmax(gossip->now, fmin(source->leapt, gossip->now) + wait);
    /* Just after a start, the evidence may be on its way; withdrawing it would only cause traffic.
     */
    double earliest = source->withdrawn ? gossip->started + 2 * gossip->timing.interval : -INFINITY;
    source->forced = fmin(source->forced, fmax(source->leapt, earliest));
    schedule(gossip, source);
}

/* Also leaves the body's names in `gossip->names`. */
static bool sendable(struct gossip *gossip, const struct record *record, struct error *error)
{
    const struct buffer *body = &gossip->plain;
    if (!message_name_valid(record->model) || !message_name_valid(record->instance))
        return error_set(error, "its name is too long or not printable");
    if (body->length > GOSSIP_BODY_BYTES)
        return error_set(error, "its record is longer than %d bytes", GOSSIP_BODY_BYTES);
    /* Peers would refuse everything that travels with a bad body. */
    const struct gossip_kind *kind = records_kind(gossip, record->model);
    void *decoded = kind->decode(gossip->handlers.context, body->data, body->length, error);
    if (!decoded)
        return false;
    records_name(gossip, kind, record_one_hop(record) ? NULL : decoded);
    kind->release(decoded);
    return true;
}

/* Leaves the body in `gossip->plain`. */
static bool compose(struct gossip *gossip, struct gossip_source *source)
{
    buffer_clear(&gossip->plain);
    gossip->names.count = 0;
    const struct gossip_kind *kind = records_kind(gossip, source->record->model);
    char *known = source->problem;
    source->problem = NULL;
    struct error error;
    bool composed = !source->withdrawn &&
                    kind->compose(gossip->handlers.context, source->owner, &gossip->plain) &&
                    gossip->plain.length;
    if (composed && !sendable(gossip, source->record, &error)) {
        composed = false;
        source->problem =
            memory_format("model %s cannot be shared: %s", source->record->model, error.text);
        if (!known)
            gossip_notice(gossip, GOSSIP_REFUSED, gossip->node, "%s", source->problem);
    }
    free(known);
    return composed;
}

uint64_t gossip_session(const struct gossip *gossip)
{
    return gossip->tag >> (48 - MESSAGE_BOOT_BITS);
}

static void publish(struct gossip *gossip, struct gossip_source *source)
{
    struct record *record = source->record;
    bool composed = compose(gossip, source);
    bool contested = source->version > record->stamp >> MESSAGE_BOOT_BITS;
    source->forced = INFINITY;
    if (composed)
        pacing_published(&source->pacing, &gossip->timing, gossip->now);
    source->pacing.pending = GOSSIP_UNCHANGED;
    if (!composed && !record->body.length && !contested)
        return;
    source->version =
        source->version < MESSAGE_VERSION_MOST ? source->version + 1 : MESSAGE_VERSION_MOST;
    double usual = fmax(gossip->timing.life, records_kind(gossip, record->model)->life);
    /* A withdrawal outlives what it withdraws. */
    double life = composed ? usual : fmax(2 * gossip->timing.life, record->life);
    struct entry entry = {
        .stamp = source->version << MESSAGE_BOOT_BITS | gossip_session(gossip),
        .life = record_one_hop(record) ? 0 : life,
        .body = composed ? gossip->plain.data : NULL,
        .length = composed ? gossip->plain.length : 0,
    };
    store_fill(&gossip->store, record, &entry, &gossip->names, 0, gossip->now);
    send_record(gossip, record, true);
    gossip->send_due = gossip->now;
}

bool sources_step(struct gossip *gossip)
{
    if (gossip->now < gossip->sources_due)
        return true;
    /* Sources may have moved since a pass stopped, so a whole one follows it. */
    size_t left = gossip->sources_left, count = gossip->sources.count;
    gossip->sources_due = left ? gossip->now : INFINITY;
    gossip->sources_left = 0;
    for (size_t i = left && left < count ? left : count; i-- > 0;) {
        struct gossip_source *source = gossip->sources.slots[i].value;
        bool is_due = gossip->now >= due(gossip, source);
        if (is_due) {
            if (source->withdrawn && isinf(source->forced)) {
                remove_source(gossip, source);
                continue;
            }
            publish(gossip, source);
        }
        schedule(gossip, source);
        if (is_due && i && work_yields()) {
            gossip->sources_left = i;
            gossip->sources_due = gossip->now;
            return false;
        }
    }
    return true;
}

bool sources_settled(const struct gossip *gossip)
{
    for (size_t i = 0; i < gossip->sources.count; i++) {
        const struct gossip_source *source = gossip->sources.slots[i].value;
        if (source->pacing.pending || isfinite(source->forced))
            return false;
    }
    return true;
}

const char *sources_problem(const struct gossip *gossip)
{
    for (size_t i = 0; i < gossip->sources.count; i++) {
        const struct gossip_source *source = gossip->sources.slots[i].value;
        if (source->problem)
            return source->problem;
    }
    return NULL;
}

void sources_free(struct gossip *gossip)
{
    for (size_t i = 0; i < gossip->sources.count; i++) {
        struct gossip_source *source = gossip->sources.slots[i].value;
        free(source->problem);
        free(source);
    }
    index_free(&gossip->sources);
}
