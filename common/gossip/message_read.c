#include "gossip/message.h"

#include "base/archive.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/text.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define EXACT_MOST (UINT64_C(1) << 53)

bool message_name_valid(const char *name)
{
    return strlen(name) <= LIMIT_NAME && text_is_printable(name);
}

/* These two consume an item, and step to the one after it. */

static bool take_integer(const cJSON **item, uint64_t most, uint64_t *value)
{
    if (!*item || !cJSON_IsNumber(*item))
        return false;
    double number = (*item)->valuedouble;
    if (!(number >= 0 && number <= (double)most))
        return false;
    *value = (uint64_t)number;
    *item = (*item)->next;
    return (double)*value == number;
}

static bool take_name(const cJSON **item, const char **name)
{
    if (!*item || !cJSON_IsString(*item) || !message_name_valid((*item)->valuestring))
        return false;
    *name = (*item)->valuestring;
    *item = (*item)->next;
    return true;
}

static bool keys_rise(const struct list *list, size_t width)
{
    for (size_t i = width; i < list->count; i += width)
        if (list->values[i] <= list->values[i - width])
            return false;
    return list->count % width == 0;
}

/* `width` numbers for each peer. */
static bool read_peers(const cJSON *array, size_t width, struct list *list)
{
    if (!cJSON_IsArray(array))
        return false;
    for (const cJSON *item = array->child; item;) {
        uint64_t value;
        if (list->count == width * GOSSIP_PEERS || !take_integer(&item, EXACT_MOST, &value))
            return false;
        list_add(list, value);
    }
    return keys_rise(list, width);
}

static bool read_packed(const cJSON *item, size_t most, struct list *pairs)
{
    if (!cJSON_IsString(item) || pairs->count)
        return false;
    size_t length = strlen(item->valuestring);
    char *bytes = memory_new(length + 1, 1);
    struct archive archive = {.in = bytes};
    bool decoded =
        sodium_base642bin((unsigned char *)bytes, length, item->valuestring, length, NULL,
                          &archive.left, NULL, sodium_base64_VARIANT_ORIGINAL) == 0;
    while (decoded && archive.left && !archive.failed) {
        uint64_t value;
        archive_integer(&archive, &value);
        list_add(pairs, value);
    }
    free(bytes);
    return decoded && !archive.failed && pairs->count <= 2 * most && keys_rise(pairs, 2);
}

static bool read_twins(const cJSON *array, struct message *message)
{
    if (!cJSON_IsArray(array))
        return false;
    for (const cJSON *item = array->child; item; message->twin_count++)
        if (message->twin_count == MESSAGE_TWINS ||
            !take_name(&item, &message->twins[message->twin_count]))
            return false;
    return true;
}

static bool read_calendar(const cJSON *array, struct calendar_vote *vote)
{
    const cJSON *item = cJSON_IsArray(array) ? array->child : NULL;
    uint64_t own, median;
    if (!take_integer(&item, EXACT_MOST, &own) || !take_integer(&item, EXACT_MOST, &median))
        return false;
    vote->own = (double)own / 1000;
    vote->median = (double)median / 1000;
    return take_integer(&item, GOSSIP_PEERS + 1, &vote->support);
}

static bool read_piece(const cJSON *item, struct entry *entry)
{
    uint64_t whole, part;
    if (!take_integer(&item, GOSSIP_BODY_BYTES, &whole) || whole <= MESSAGE_PIECE ||
        !take_integer(&item, (whole - 1) / MESSAGE_PIECE, &part))
        return false;
    entry->whole = (size_t)whole;
    entry->part = (size_t)part;
    return !item;
}

static bool read_entry(const cJSON *array, const char *sender, struct entry *entry)
{
    const cJSON *item = cJSON_IsArray(array) ? array->child : NULL;
    uint64_t version, boot, hops, age, life;
    if (!take_name(&item, &entry->node) || !take_name(&item, &entry->model) ||
        !take_name(&item, &entry->instance) ||
        !take_integer(&item, MESSAGE_VERSION_MOST, &version) ||
        !take_integer(&item, (1U << MESSAGE_BOOT_BITS) - 1, &boot) ||
        !take_integer(&item, MESSAGE_HOPS - 1, &hops) || !take_integer(&item, EXACT_MOST, &age) ||
        !take_integer(&item, EXACT_MOST, &life) || (item && !read_piece(item, entry)))
        return false;
    entry->stamp = version << MESSAGE_BOOT_BITS | boot;
    entry->hops = (unsigned)hops;
    entry->age = (double)age / 1000;
    entry->life = (double)life;
    bool senders_own = hops == 0 && strcmp(entry->node, sender) == 0;
    return version && *entry->node && *entry->model && (life || senders_own);
}

static bool read_entries(const cJSON *array, struct message *message)
{
    if (!cJSON_IsArray(array))
        return false;
    for (const cJSON *item = array->child; item; item = item->next)
        if (message->entry_count == MESSAGE_ENTRIES ||
            !read_entry(item, message->node, message_add_entry(message)))
            return false;
    return true;
}

/* Unknown members are skipped, so that a later release can add some. */
static bool read_member(const cJSON *item, struct message *message)
{
    const char *key = item->string;
    if (strcmp(key, "news") == 0)
        return take_integer(&item, EXACT_MOST, &message->news);
    if (strcmp(key, "shorthand") == 0)
        return take_integer(&item, UINT16_MAX, &message->shorthand);
    if (strcmp(key, "records") == 0)
        return read_entries(item, message);
    if (strcmp(key, "degree") == 0)
        return take_integer(&item, GOSSIP_PEERS, &message->degree);
    if (strcmp(key, "hears") == 0) {
        message->heartbeat = true;
        return read_peers(item, 2, &message->hears);
    }
    if (strcmp(key, "ask") == 0)
        return read_peers(item, 1, &message->ask);
    if (strcmp(key, "twins") == 0)
        return read_twins(item, message);
    if (strcmp(key, "calendar") == 0)
        return read_calendar(item, &message->calendar);
    if (strcmp(key, "repair") == 0)
        return read_peers(item, 1, &message->repair);
    if (strcmp(key, "held") == 0)
        return read_packed(item, MESSAGE_HELD, &message->held);
    if (strcmp(key, "edges") == 0)
        return read_packed(item, MESSAGE_EDGES, &message->edges);
    if (strcmp(key, "answered") == 0)
        return read_peers(item, 2, &message->answered);
    return true;
}

static const char *line_end(const char *line, const char *end)
{
    const char *newline = memchr(line, '\n', (size_t)(end - line));
    return newline ? newline : end;
}

static bool body_fits(const struct entry *entry)
{
    if (!entry->whole)
        return entry->length > 0 && entry->length <= MESSAGE_PIECE;
    size_t rest = entry->whole - entry->part * MESSAGE_PIECE;
    return entry->length == (rest < MESSAGE_PIECE ? rest : MESSAGE_PIECE);
}

/* `at` is the end of the header's line. */
static bool read_bodies(struct message *message, const char *at, const char *end)
{
    for (size_t i = 0; i < message->entry_count; i++) {
        if (at == end)
            return false;
        struct entry *entry = &message->entries[i];
        entry->body = at + 1;
        at = line_end(entry->body, end);
        entry->length = (size_t)(at - entry->body);
        if (!body_fits(entry))
            return false;
        if (!entry->whole && entry->length == 4 && memcmp(entry->body, "null", 4) == 0) {
            entry->body = NULL;
            entry->length = 0;
        }
    }
    return at == end;
}

bool message_read(struct message *message, const char *text, size_t length, struct error *error)
{
    message_clear(message);
    const char *header_end = line_end(text, text + length), *parsed = NULL;
    message->header = cJSON_ParseWithLengthOpts(text, (size_t)(header_end - text), &parsed, false);
    if (!message->header || !cJSON_IsObject(message->header) || parsed != header_end)
        return error_set(error, "its header is not a JSON object");
    const cJSON *protocol = json_get(message->header, "v");
    const cJSON *node = json_get(message->header, "node");
    if (!take_integer(&protocol, UINT16_MAX, &message->protocol) ||
        !take_name(&node, &message->node) || !*message->node)
        return error_set(error, "it names no protocol or no sender");
    if (message->protocol != MESSAGE_PROTOCOL)
        return true;
    for (const cJSON *item = message->header->child; item; item = item->next)
        if (!read_member(item, message))
            return error_set(error, "its \"%s\" is malformed", item->string);
    return read_bodies(message, header_end, text + length) ||
           error_set(error, "its bodies do not match its header");
}
