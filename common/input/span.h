/* Borrowed bytes, with no NUL after them. */
#ifndef INPUT_SPAN_H
#define INPUT_SPAN_H

#include "base/buffer.h"
#include "base/word.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct span {
    const char *at;
    size_t length;
};

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

static inline struct span span_between(const char *start, const char *end)
{
    return (struct span){start, (size_t)(end - start)};
}

static inline struct span span_held(const struct buffer *buffer)
{
    return (struct span){buffer->data, buffer->length};
}

static inline const char *span_end(struct span span)
{
    return span.at + span.length;
}

static inline void span_skip(struct span *span, size_t count)
{
    span->at += count;
    span->length -= count;
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.length == b.length && (!a.length || (*a.at == *b.at && !memcmp(a.at, b.at, a.length)));
}

static inline bool span_holds(struct span span, char byte)
{
    return span.length && memchr(span.at, byte, span.length);
}

static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool is_letter(char byte)
{
    return (unsigned char)((byte | 0x20) - 'a') < 26;
}

static inline struct span span_trim(struct span span)
{
    while (span.length && is_blank(span.at[0]))
        span_skip(&span, 1);
    while (span.length && is_blank(span.at[span.length - 1]))
        span.length--;
    return span;
}

/* A bit in each of eight bytes that is below `bound` once XORed with `flip`. Only the lowest is
 * exact, as it may borrow from the byte above. */
static inline uint64_t bytes_below(const char *at, char flip, char bound, size_t skipped)
{
    const uint64_t ones = UINT64_MAX / 255;
    uint64_t word = (eight_bytes(at) ^ ones * (unsigned char)flip) >> 8 * skipped;
    return (word - ones * (unsigned char)bound) & ~word & ones << 7;
}

/* The first such byte from `at`, or else the end of the span that holds it. For cells and lines of
 * a usual size, this beats a call to the C library. */
static inline const char *scan_below(struct span span, const char *at, char flip, char bound)
{
    const char *end = span_end(span);
    for (uint64_t hits; end - at >= 8; at += 8)
        if ((hits = bytes_below(at, flip, bound, 0)))
            return at + __builtin_ctzll(hits) / 8;
    /* The zeros that are shifted in stand for a hit at the end. */
    if (at < end && span.length >= 8)
        return at + __builtin_ctzll(bytes_below(end - 8, flip, bound, 8 - (size_t)(end - at))) / 8;
    while (at < end && (unsigned char)(*at ^ flip) >= (unsigned char)bound)
        at++;
    return at;
}

static inline const char *scan_for(struct span span, const char *at, char byte)
{
    return scan_below(span, at, byte, 1);
}

/* Each takes the next from the start of the text, and is empty at its end. */
struct span span_take_word(struct span *text);
struct span span_take_line(struct span *text);
bool span_is_utf8(struct span span);
/* Equal but for the case of ASCII and Latin-1 letters. */
bool span_alike(struct span a, struct span b);
/* Whether it is alike to one of the words, which end with NULL. */
bool span_among(struct span span, const char *const *words);
/* Writes as much as fits in `size` bytes with a NUL, and returns the length. Tabs become spaces,
 * and whatever else is not printable becomes "?". */
size_t span_show(char *out, size_t size, struct span span);

#endif
