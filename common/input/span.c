#include "input/span.h"

#include "base/text.h"

static unsigned char lower(struct span span, size_t index)
{
    unsigned char byte = (unsigned char)span.at[index];
    bool latin = index && (unsigned char)span.at[index - 1] == 0xc3;
    return (byte >= 'A' && byte <= 'Z') || (latin && byte < 0x9f) ? byte | 0x20 : byte;
}

struct span span_take_word(struct span *text)
{
    *text = span_trim(*text);
    struct span word = {text->at, 0};
    while (word.length < text->length && !is_blank(word.at[word.length]))
        word.length++;
    span_skip(text, word.length);
    return word;
}

struct span span_take_line(struct span *text)
{
    struct span line = span_between(text->at, scan_for(*text, text->at, '\n'));
    span_skip(text, line.length + (line.length < text->length));
    return line;
}

bool span_is_utf8(struct span span)
{
    size_t due = 0;
    for (size_t i = 0; i < span.length; i++) {
        unsigned char byte = (unsigned char)span.at[i];
        if (((byte & 0xc0) == 0x80) != (due > 0) || byte > 0xf4)
            return false;
        due = due ? due - 1 : (size_t)(byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
    }
    return !due;
}

bool span_alike(struct span a, struct span b)
{
    if (a.length != b.length)
        return false;
    for (size_t i = 0; i < a.length; i++)
        if (lower(a, i) != lower(b, i))
            return false;
    return true;
}

bool span_among(struct span span, const char *const *words)
{
    for (; *words; words++)
        if (span.length && (*span.at | 0x20) == (**words | 0x20) &&
            span_alike(span, span_of(*words)))
            return true;
    return false;
}

size_t span_show(char *out, size_t size, struct span span)
{
    size_t length = span.length < size ? span.length : size - 1;
    bool plain = true;
    for (size_t i = 0; i < length; i++) {
        char byte = span.at[i];
        out[i] = byte == '\t' ? ' ' : byte ? byte : '?';
        plain &= (unsigned char)(out[i] - ' ') < 95;
    }
    out[length] = '\0';
    if (!plain)
        text_make_printable(out);
    return length;
}
