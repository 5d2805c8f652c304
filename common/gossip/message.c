#include "gossip/message.h"

#include "base/archive.h"
#include "base/json.h"
#include "base/memory.h"

#include <math.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

void list_add(struct list *list, uint64_t value)
{
    list->values = memory_grow(list->values, list->count, &list->capacity, sizeof *list->values);
    list->values[list->count++] = value;
}

void list_add_pair(struct list *list, uint64_t key, uint64_t value)
{
    list_add(list, key);
    list_add(list, value);
}

static int compare_keys(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return COMPARE(a, b);
}

const uint64_t *list_lookup(const struct list *pairs, uint64_t key)
{
    if (!pairs->count)
        return NULL;
    const uint64_t *pair =
        bsearch(&key, pairs->values, pairs->count / 2, 2 * sizeof key, compare_keys);
    return pair ? pair + 1 : NULL;
}

void list_put(struct list *pairs, uint64_t key, uint64_t value)
{
    size_t at = 0;
    while (at < pairs->count && pairs->values[at] < key)
        at += 2;
    if (at == pairs->count || pairs->values[at] != key) {
        list_add_pair(pairs, 0, 0);
        memmove(pairs->values + at + 2, pairs->values + at, (pairs->count - at - 2) * sizeof key);
    }
    pairs->values[at] = key;
    pairs->values[at + 1] = value;
}

bool list_has(const struct list *list, uint64_t value)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->values[i] == value)
            return true;
    return false;
}

struct entry *message_add_entry(struct message *message)
{
    message->entries = memory_grow(message->entries, message->entry_count, &message->entry_capacity,
                                   sizeof *message->entries);
    struct entry *entry = &message->entries[message->entry_count++];
    *entry = (struct entry){0};
    return entry;
}

void message_clear(struct message *message)
{
    cJSON_Delete(message->header);
    message->header = NULL;
    message->node = NULL;
    message->protocol = message->shorthand = message->news = message->degree = 0;
    message->heartbeat = false;
    message->calendar = (struct calendar_vote){0};
    message->hears.count = message->ask.count = message->answered.count = 0;
    message->repair.count = message->held.count = message->edges.count = 0;
    message->twin_count = message->entry_count = 0;
}

void message_free(struct message *message)
{
    cJSON_Delete(message->header);
    free(message->hears.values);
    free(message->ask.values);
    free(message->repair.values);
    free(message->held.values);
    free(message->edges.values);
    free(message->answered.values);
    free(message->entries);
    *message = (struct message){0};
}

/* printf would cost more than the seal. */
static void write_integer(struct buffer *out, const char *before, uint64_t value)
{
    char digits[20];
    size_t at = sizeof digits;
    do
        digits[--at] = (char)('0' + value % 10);
    while (value /= 10);
    buffer_text(out, before);
    buffer_append(out, digits + at, sizeof digits - at);
}

static void write_text(struct buffer *out, const char *before, const char *text)
{
    buffer_text(out, before);
    json_write_text(out, text);
}

static void write_list(struct buffer *out, const char *key, const struct list *list)
{
    write_text(out, ",", key);
    buffer_text(out, ":[");
    for (size_t i = 0; i < list->count; i++)
        write_integer(out, i ? "," : "", list->values[i]);
    buffer_text(out, "]");
}

static void write_packed(struct buffer *out, const char *key, const struct list *list)
{
    struct buffer bytes = {0};
    struct archive archive = {.out = &bytes};
    buffer_reserve(&bytes, 8 * list->count);
    for (size_t i = 0; i < list->count; i++)
        archive_integer(&archive, &list->values[i]);
    write_text(out, ",", key);
    buffer_text(out, ":\"");
    size_t room = sodium_base64_encoded_len(bytes.length, sodium_base64_VARIANT_ORIGINAL);
    sodium_bin2base64(buffer_reserve(out, room), room, (const unsigned char *)bytes.data,
                      bytes.length, sodium_base64_VARIANT_ORIGINAL);
    out->length += room - 1;
    buffer_text(out, "\"");
    buffer_free(&bytes);
}

static void write_entry(struct buffer *out, const struct entry *entry)
{
    write_text(out, "[", entry->node);
    write_text(out, ",", entry->model);
    write_text(out, ",", entry->instance);
    write_integer(out, ",", entry->stamp >> MESSAGE_BOOT_BITS);
    write_integer(out, ",", entry->stamp & ((1U << MESSAGE_BOOT_BITS) - 1));
    write_integer(out, ",", entry->hops);
    write_integer(out, ",", (uint64_t)ceil(1000 * entry->age));
    write_integer(out, ",", (uint64_t)ceil(entry->life));
    if (entry->whole) {
        write_integer(out, ",", entry->whole);
        write_integer(out, ",", entry->part);
    }
    buffer_text(out, "]");
}

static uint64_t milliseconds(double time)
{
    return (uint64_t)fmin(fmax(round(1000 * time), 0), 0x1p53);
}

static void write_header(const struct message *message, struct buffer *out)
{
    write_integer(out, "{\"v\":", message->protocol);
    write_integer(out, ",\"shorthand\":", message->shorthand);
    write_text(out, ",\"node\":", message->node);
    write_integer(out, ",\"news\":", message->news);
    if (message->degree)
        write_integer(out, ",\"degree\":", message->degree);
    if (message->heartbeat)
        write_list(out, "hears", &message->hears);
    if (message->ask.count)
        write_list(out, "ask", &message->ask);
    for (size_t i = 0; i < message->twin_count; i++)
        write_text(out, i ? "," : ",\"twins\":[", message->twins[i]);
    if (message->twin_count)
        buffer_text(out, "]");
    if (message->calendar.support) {
        write_integer(out, ",\"calendar\":[", milliseconds(message->calendar.own));
        write_integer(out, ",", milliseconds(message->calendar.median));
        write_integer(out, ",", message->calendar.support);
        buffer_text(out, "]");
    }
    if (message->repair.count) {
        write_list(out, "repair", &message->repair);
        write_packed(out, "held", &message->held);
        write_packed(out, "edges", &message->edges);
    }
    if (message->answered.count)
        write_list(out, "answered", &message->answered);
    for (size_t i = 0; i < message->entry_count; i++) {
        buffer_text(out, i ? "," : ",\"records\":[");
        write_entry(out, &message->entries[i]);
    }
    buffer_text(out, message->entry_count ? "]}" : "}");
}

void message_write(const struct message *message, struct buffer *out)
{
    write_header(message, out);
    for (size_t i = 0; i < message->entry_count; i++) {
        const struct entry *entry = &message->entries[i];
        buffer_text(out, entry->body ? "\n" : "\nnull");
        buffer_append(out, entry->body, entry->length);
    }
}
