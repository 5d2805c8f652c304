#include "mqtt/topic.h"

#include "base/memory.h"
#include "mqtt/library.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_SLASHES = 200, /* Mosquitto drops a client that uses more */
    OWN_SLASHES = 4,    /* in /NODE/KIND/MODEL/VALUE */
    MOST_CHARACTER = 4, /* bytes of UTF-8 */
};

static size_t count_slashes(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '/';
    return count;
}

bool topic_check_prefix(const char *prefix, struct error *error)
{
    if (mosquitto.validate_utf8(prefix, (int)strlen(prefix)) != MOSQ_ERR_SUCCESS)
        return error_set(error, "`publish` has a character that no topic may have");
    return count_slashes(prefix) <= MOST_SLASHES - OWN_SLASHES ||
           error_set(error, "`publish` has more than %d slashes", MOST_SLASHES - OWN_SLASHES);
}

/* The bytes in the first character, or 0 if a topic may not have it. */
static size_t allowed_length(const char *text)
{
    for (size_t length = 1; length <= strnlen(text, MOST_CHARACTER); length++)
        if (mosquitto.validate_utf8(text, (int)length) == MOSQ_ERR_SUCCESS)
            return strchr("+#%", *text) ? 0 : length;
    return 0;
}

void topic_append(struct buffer *topic, const char *name)
{
    buffer_text(topic, "/");
    /* A name that is too deep keeps only the slash between its model and its value. */
    bool deep = count_slashes(topic->data) + count_slashes(name) > MOST_SLASHES;
    const char *first_slash = strchr(name, '/');
    while (*name) {
        size_t length = deep && *name == '/' && name != first_slash ? 0 : allowed_length(name);
        if (length)
            buffer_append(topic, name, length);
        else
            buffer_format(topic, "%%%02X", (unsigned char)*name);
        name += length ? length : 1;
    }
}

/* Writes the narrowest filter that covers both, and returns whether any topic matches both. */
static bool join_filters(const char *left, const char *right, struct buffer *out)
{
    /* A wildcard does not stand for a first level that opens with a dollar. */
    if ((*left == '$') != (*right == '$'))
        return false;
    while (*left != '#' && *right != '#') {
        size_t left_length = strcspn(left, "/"), right_length = strcspn(right, "/");
        bool same = left_length == right_length && memcmp(left, right, left_length) == 0;
        if (!same && *left != '+' && *right != '+')
            return false;
        buffer_append(out, same ? left : "+", same ? left_length : 1);
        left += left_length;
        right += right_length;
        if (!*left || !*right) {
            const char *rest = *left ? left : right;
            buffer_text(out, rest);
            return !*rest || strcmp(rest, "/#") == 0; /* a/# matches a */
        }
        buffer_text(out, "/");
        left++, right++;
    }
    buffer_text(out, "#");
    return true;
}

struct names topic_disjoint_filters(const struct names *filters)
{
    struct names kept = {memory_new(filters->count, sizeof *kept.items), 0};
    struct buffer joined = {0};
    for (size_t i = 0; i < filters->count; i++) {
        char *filter = memory_text(filters->items[i]);
        for (size_t k = 0; k < kept.count;) {
            buffer_clear(&joined);
            if (!join_filters(filter, kept.items[k++], &joined))
                continue;
            free(filter);
            filter = memory_text(joined.data);
            free(kept.items[k - 1]);
            kept.items[k - 1] = kept.items[--kept.count];
            k = 0; /* the wider filter may overlap one that was passed */
        }
        kept.items[kept.count++] = filter;
    }
    buffer_free(&joined);
    return kept;
}

/* The messages of a shared subscription come without its prefix. */
static const char *unshared(const char *filter)
{
    static const char SHARE[] = "$share/", QUEUE[] = "$queue/";
    if (strncmp(filter, QUEUE, strlen(QUEUE)) == 0)
        return filter + strlen(QUEUE);
    bool shared = strncmp(filter, SHARE, strlen(SHARE)) == 0;
    const char *slash = shared ? strchr(filter + strlen(SHARE), '/') : NULL;
    return slash ? slash + 1 : filter;
}

bool topic_matches(const struct names *filters, const char *topic)
{
    bool matches = false;
    for (size_t i = 0; i < filters->count && !matches; i++)
        mosquitto.topic_matches_sub(unshared(filters->items[i]), topic, &matches);
    return matches;
}
