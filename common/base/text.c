#include "base/text.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

int text_index(const char *text, const char *const *list)
{
    for (int i = 0; list[i]; i++)
        if (strcmp(list[i], text) == 0)
            return i;
    return -1;
}

static bool is_printable(uint32_t code)
{
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool layout = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return !control && !layout && !surrogate && code <= 0x10ffff;
}

/* The bytes in the first character, or 0 if it is not printable. mbrtowc() would need a locale. */
static size_t printable_length(const char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (*bytes < 0x80)
        return is_printable(*bytes);
    if (*bytes < 0xc0 || *bytes >= 0xf8)
        return 0;
    size_t length = 2U + (*bytes >= 0xe0) + (*bytes >= 0xf0);
    uint32_t code = *bytes & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    return code >= least[length] && is_printable(code) ? length : 0;
}

bool text_is_printable(const char *text)
{
    for (size_t length; (length = printable_length(text));)
        text += length;
    return !*text;
}

void text_make_printable(char *text)
{
    while (*text) {
        size_t length = printable_length(text);
        if (length)
            text += length;
        else
            *text++ = '?';
    }
}

void text_vformat(char *text, size_t size, const char *format, va_list arguments)
{
    vsnprintf(text, size, format, arguments);
    text_make_printable(text);
}
