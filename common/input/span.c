#include "input/span.h"

#include "base/text.h"

static unsigned char lower(struct span span, size_t index)
{
    unsigned char byte = (unsigned char)span.at[index];
    bool latin = index && (unsigned char)span.at[index - 1] == 0xc3;
    return (byte >= 'A' && byte <= 'Z') || (latin && byte < 0x9f) ? byte | 0x20 : byte;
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
