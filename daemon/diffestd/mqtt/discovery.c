#include "mqtt/discovery.h"

#include "base/arena.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/memory.h"
#include "input/lookup.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MOST_ENTITIES = 4096 };

struct entity {
    const char *topic, *payload;
};

struct discovery {
    const char *node, *availability;
    struct entity *entities;
    size_t count, sent;
    struct lookup readings; /* their topics */
    struct arena arena;
};

/* Home Assistant allows only letters, digits, `_` and `-` in an id, and names may hold anything. */
static const char *id_of(struct discovery *discovery, const char *topic)
{
    return arena_keep(&discovery->arena,
                      memory_format("diffestd_%016" PRIx64, digest_of(topic, strlen(topic))));
}

/* `keys` are pairs, up to a NULL. No template among them holds any of the user's text. */
static void add_entity(struct discovery *discovery, const char *component, const char *name,
                       const char *state, const char *const *keys)
{
    const char *id = id_of(discovery, state), *device = id_of(discovery, discovery->availability);
    struct buffer json = {0};
    json_open(&json, NULL, '{');
    json_put_text(&json, "name", name);
    json_put_text(&json, "unique_id", id);
    json_put_text(&json, "state_topic", state);
    json_put_text(&json, "json_attributes_topic", state);
    for (; *keys; keys += 2)
        json_put_text(&json, keys[0], keys[1]);
    json_put_text(&json, "availability_topic", discovery->availability);
    json_put_text(&json, "payload_available", DISCOVERY_ONLINE);
    json_put_text(&json, "payload_not_available", DISCOVERY_OFFLINE);
    json_open(&json, "device", '{');
    json_put_texts(&json, "identifiers", &device, 1);
    json_put_text(&json, "name", discovery->node);
    json_put_text(&json, "model", "diffestd");
    json_put_text(&json, "sw_version", PACKAGE_VERSION);
    buffer_text(&json, "}}");
    struct arena *arena = &discovery->arena;
    discovery->entities =
        arena_grow(arena, discovery->entities, discovery->count, sizeof(struct entity));
    discovery->entities[discovery->count++] = (struct entity){
        arena_keep(arena, memory_format("homeassistant/%s/%s/config", component, id)),
        arena_keep(arena, json.data)};
}

struct discovery *discovery_new(const char *node, const char *availability, const char *alerts)
{
    /* Only the first messages, since its recorder keeps no attributes beyond 16 KB. */
    static const char *const keys[] = {
        "device_class",
        "problem",
        "value_template",
        "{{ 'ON' if value_json.alerts else 'OFF' }}",
        "json_attributes_template",
        ("{{ {'count': value_json.alerts | count, 'messages': "
         "value_json.alerts[:20] | map(attribute='message') | list} | tojson }}"),
        NULL};
    struct discovery *discovery = memory_new(1, sizeof *discovery);
    discovery->node = node;
    discovery->availability = availability;
    add_entity(discovery, "binary_sensor", "Alerts", alerts, keys);
    return discovery;
}

void discovery_free(struct discovery *discovery)
{
    if (!discovery)
        return;
    lookup_free(&discovery->readings);
    arena_free(&discovery->arena);
    free(discovery);
}

void discovery_add_reading(struct discovery *discovery, const char *name, const char *field,
                           const char *topic)
{
    static const char *const keys[] = {"state_class", "measurement", "value_template",
                                       "{{ value_json.expected }}", NULL};
    if (discovery->count == MOST_ENTITIES ||
        lookup_find(&discovery->readings, span_of(topic)) != LOOKUP_NONE)
        return;
    lookup_add(&discovery->readings, span_of(arena_text(&discovery->arena, topic)));
    char *label = memory_format("%s expected %s", name, field);
    add_entity(discovery, "sensor", label, topic, keys);
    free(label);
}

bool discovery_send(struct discovery *discovery,
                    bool (*send)(void *context, const char *topic, const char *payload),
                    void *context)
{
    for (; discovery->sent < discovery->count; discovery->sent++) {
        const struct entity *entity = &discovery->entities[discovery->sent];
        if (!send(context, entity->topic, entity->payload))
            return false;
    }
    return true;
}

void discovery_restart(struct discovery *discovery)
{
    discovery->sent = 0;
}

bool discovery_owns(const char *topic)
{
    return fnmatch("homeassistant/*/diffestd_*/config", topic, FNM_PATHNAME) == 0;
}
