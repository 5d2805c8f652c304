#include "input/capture.h"

#include "base/buffer.h"

#include <fnmatch.h>
#include <stdio.h>

/* The length of {name} if it stands here, else 0. Other braces are ordinary characters. */
static size_t braced(const char *at)
{
    if (*at != '{')
        return 0;
    size_t length = 1;
    while (is_letter(at[length]) || at[length] == '_' || (unsigned char)at[length] >= 0x80 ||
           (length > 1 && (is_digit(at[length]) || at[length] == '.')))
        length++;
    return length > 1 && at[length] == '}' ? length + 1 : 0;
}

/* The length of the piece that matches one character: in a path also \x or [a-z]. */
static size_t single(const char *at, enum capture_kind kind)
{
    if (kind == CAPTURE_TOPIC || !at[1] || (*at != '\\' && *at != '['))
        return 1;
    const char *end = *at == '\\' ? at + 1 : strchr(at + 2, ']');
    return end ? (size_t)(end + 1 - at) : 1;
}

static bool check_name(const char *pattern, const char *at, enum capture_kind kind, size_t count,
                       struct error *error)
{
    size_t length = braced(at);
    if (count >= CAPTURES)
        return error_set(error, "the limit is %d names in braces", CAPTURES);
    if (memmem(pattern, (size_t)(at - pattern), at, length))
        return error_set(error, "%.*s comes twice", (int)length, at);
    if (kind == CAPTURE_TOPIC && ((at > pattern && at[-1] != '/') || !strchr("/", at[length])))
        return error_set(error, "in a topic, %.*s stands for one whole level", (int)length, at);
    if (braced(at + length))
        return error_set(error, "nothing shows where %.*s ends and the next name begins",
                         (int)length, at);
    return true;
}

char *capture_wildcards(const char *pattern, enum capture_kind kind, struct error *error)
{
    struct buffer plain = {0};
    size_t count = 0;
    buffer_text(&plain, "");
    for (const char *at = pattern; *at;) {
        size_t length = braced(at);
        if (!length) {
            length = single(at, kind);
            buffer_append(&plain, at, length);
        } else if (check_name(pattern, at, kind, count++, error)) {
            buffer_text(&plain, kind == CAPTURE_TOPIC ? "+" : "*");
        } else {
            buffer_free(&plain);
            return NULL;
        }
        at += length;
    }
    return plain.data;
}

static bool matches_byte(const char *at, size_t length, enum capture_kind kind, char byte)
{
    if (length == 1)
        return *at == byte || (kind == CAPTURE_PATH && *at == '?' && byte != '/');
    char piece[256];
    snprintf(piece, sizeof piece, "%.*s", (int)length, at);
    return fnmatch(piece, (char[]){byte, '\0'}, FNM_PATHNAME) == 0;
}

/* A shared subscription, $share/GROUP/FILTER, brings the topics that FILTER matches. */
static const char *unshared(const char *pattern)
{
    const char *group = strncmp(pattern, "$share/", 7) == 0 ? strchr(pattern + 7, '/') : NULL;
    return group ? group + 1 : pattern;
}

/* At a mismatch the latest wildcard takes one more byte. Earlier ones never need to. */
bool capture_match(const char *pattern, enum capture_kind kind, struct span source,
                   struct captures *captures)
{
    bool topic = kind == CAPTURE_TOPIC;
    const char *at = source.at, *end = span_end(source), *resume = NULL;
    struct span unnamed, *latest = NULL;
    captures->count = 0;
    for (pattern = topic ? unshared(pattern) : pattern; *pattern || at < end;) {
        size_t name = captures->count < CAPTURES ? braced(pattern) : 0;
        size_t length = *pattern ? single(pattern, kind) : 0;
        if (topic && (*pattern == '#' || (at == end && strcmp(pattern, "/#") == 0)))
            return true;
        if (name || *pattern == (topic ? '+' : '*')) {
            if (name)
                captures->names[captures->count] = (struct span){pattern + 1, name - 2};
            latest = name ? &captures->values[captures->count++] : &unnamed;
            *latest = (struct span){at, 0};
            resume = pattern += name ? name : 1;
        } else if (length && at < end && matches_byte(pattern, length, kind, *at)) {
            pattern += length;
            at++;
        } else if (latest && span_end(*latest) < end && *span_end(*latest) != '/') {
            latest->length++;
            at = span_end(*latest);
            pattern = resume;
        } else {
            return false;
        }
    }
    return true;
}
