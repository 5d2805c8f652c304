#include "mqtt/session.h"

#include "base/digest.h"
#include "base/memory.h"
#include "system/name_list.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Messages whose acknowledgements one cut may lose. It divides the 65,536 identifiers several
     * times, so a receipt is overwritten before its identifier comes round again. */
    RECEIPTS = 16384,
    SAVED_RECEIPTS = 4096, /* the newest, to spare the card */
    MOST_SAVED = 65536,    /* sessions, or filters of one */
};

struct mqtt_session {
    struct mqtt_sessions *owner;
    char *name;
    bool wanted;
    struct names filters;
    size_t newest;               /* the last identifier, or 0 before the first */
    uint32_t receipts[RECEIPTS]; /* little-endian digests, by identifier */
};

static struct mqtt_session *add_session(struct mqtt_sessions *sessions, const char *name)
{
    struct mqtt_session *session = memory_new(1, sizeof *session);
    session->owner = sessions;
    session->name = memory_text(name);
    sessions->items =
        memory_resize(sessions->items, sessions->count + 1, sizeof(struct mqtt_session *));
    return sessions->items[sessions->count++] = session;
}

struct mqtt_session *mqtt_sessions_get(struct mqtt_sessions *sessions, const char *name)
{
    size_t at = 0;
    while (at < sessions->count && strcmp(sessions->items[at]->name, name) != 0)
        at++;
    if (at == sessions->count)
        add_session(sessions, name);
    sessions->items[at]->wanted = true;
    return sessions->items[at];
}

static void archive_session(struct mqtt_session *session, struct archive *archive)
{
    struct names *filters = &session->filters;
    archive_text(archive, &session->name);
    archive_size(archive, &filters->count, MOST_SAVED);
    if (archive_loading(archive))
        filters->items = memory_new(filters->count, sizeof *filters->items);
    for (size_t i = 0; i < filters->count; i++)
        archive_text(archive, &filters->items[i]);
    archive_size(archive, &session->newest, UINT16_MAX);
    for (size_t age = 0; session->newest && age < SAVED_RECEIPTS; age++)
        archive_bytes(archive, &session->receipts[(session->newest + RECEIPTS - age) % RECEIPTS],
                      sizeof *session->receipts);
}

void mqtt_sessions_archive(struct mqtt_sessions *sessions, struct archive *archive)
{
    size_t count = 0;
    for (size_t i = 0; i < sessions->count; i++)
        count += sessions->items[i]->wanted;
    archive_size(archive, &count, MOST_SAVED);
    for (size_t i = 0; i < sessions->count; i++)
        if (sessions->items[i]->wanted)
            archive_session(sessions->items[i], archive);
    while (archive_loading(archive) && !archive->failed && sessions->count < count)
        archive_session(add_session(sessions, ""), archive);
}

void mqtt_sessions_free(struct mqtt_sessions *sessions)
{
    for (size_t i = 0; i < sessions->count; i++) {
        name_list_free(&sessions->items[i]->filters);
        free(sessions->items[i]->name);
        free(sessions->items[i]);
    }
    free(sessions->items);
}

void mqtt_session_restart(struct mqtt_session *session)
{
    mqtt_session_set_filters(session, &(struct names){0});
    memset(session->receipts, 0, sizeof session->receipts);
    session->newest = 0;
}

const struct names *mqtt_session_filters(const struct mqtt_session *session)
{
    return &session->filters;
}

void mqtt_session_add_filters(struct mqtt_session *session, const struct names *filters)
{
    struct names *known = &session->filters;
    for (size_t i = 0; i < filters->count; i++) {
        if (names_find(known, filters->items[i]) < known->count)
            continue;
        name_list_add(known, memory_text(filters->items[i]));
        session->owner->revision++;
    }
}

void mqtt_session_set_filters(struct mqtt_session *session, const struct names *filters)
{
    name_list_free(&session->filters);
    mqtt_session_add_filters(session, filters);
}

bool mqtt_session_receive(struct mqtt_session *session, unsigned id, const char *topic,
                          const char *payload, size_t length)
{
    /* The factor keeps a topic and a payload from standing in for each other. */
    uint64_t digest = 3 * digest_of(topic, strlen(topic)) + digest_of(payload, length) + id;
    uint32_t receipt = htole32((uint32_t)digest), *last = &session->receipts[id % RECEIPTS];
    bool same = *last == receipt;
    *last = receipt;
    session->newest = id;
    return same;
}
