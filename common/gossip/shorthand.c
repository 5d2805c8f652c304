#include "gossip/shorthand.h"

#include "base/memory.h"

#include <string.h>

/* Bytes from ' ' to '~' stand for themselves. The pairs wrap round from 255 to 0. */
enum {
    FIGURES = 12,
    FIRST_PAIR = 128,
    FIRST_PHRASE = (FIRST_PAIR + FIGURES * FIGURES) % 256,
    SHORT_PHRASES = ' ' - FIRST_PHRASE,
    ESCAPE = 127,
};

static const char figures[FIGURES + 1] = "0123456789,.";

#define PHRASE(text)                                                                               \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }

/* Part of the protocol: any change needs a new MESSAGE_SHORTHAND. The first that fits is used. */
static const struct phrase {
    const char *text;
    size_t length;
} phrases[] = {
    PHRASE("{\"v\":1,\"shorthand\":1,\"node\":\""),
    PHRASE("\",\"news\":"),
    PHRASE("\"hears\":["),
    PHRASE("\"records\":[[\""),
    PHRASE("\",\"\","),
    PHRASE("\",\"values\":["),
    PHRASE("\n{\"rule\":\"pool\",\"observations\":"),
    PHRASE("\"factors\":[{\"family\":\""),
    PHRASE("]},{\"family\":\""),
    PHRASE("normal\",\"name\":\""),
    PHRASE("inverse-wishart\",\"name\":\""),
    PHRASE("gamma\",\"name\":\""),
    PHRASE("\"values\":["),
    PHRASE("\",\"labels\":[\""),
    PHRASE(".mean"),
    PHRASE(".covariance"),
    /* From here on they take two bytes. */
    PHRASE("\n{\"rule\":\"diffusion\",\"observations\":"),
    PHRASE("dirichlet\",\"name\":\""),
    PHRASE("beta\",\"name\":\""),
    PHRASE("normal\",\"blocks\":[{\"name\":\""),
    PHRASE("\"name\":\""),
    PHRASE("\"given\":\""),
    PHRASE("\"components\":"),
    PHRASE("\"type\":\"regression\",\"of\":\""),
    PHRASE("\"type\":\""),
    PHRASE("\"anchor\":["),
    PHRASE("\"ripple\":["),
    PHRASE(".weights"),
    PHRASE(".intercept"),
    PHRASE(".slopes"),
    PHRASE(".noise"),
    PHRASE(".rate"),
    PHRASE("\"],\"values\":[0,1,1,0,0]}],\""),
    PHRASE("\"signal/"),
    PHRASE("field\":\""),
    PHRASE("\",\"period\":"),
    PHRASE("\"last\":"),
    PHRASE("\"units\":{\""),
    PHRASE("\"degree\":"),
    PHRASE("\"calendar\":["),
    PHRASE("]}]}"),
    PHRASE("null"),
};

_Static_assert(COUNT_OF(phrases) - SHORT_PHRASES <= ESCAPE - ' ', "too many phrases");

static bool printable(unsigned char byte)
{
    return byte >= ' ' && byte < ESCAPE;
}

/* FIGURES if it is none. */
static unsigned figure_of(char c)
{
    return c >= '0' && c <= '9' ? (unsigned)(c - '0') : c == ',' ? 10 : c == '.' ? 11 : FIGURES;
}

/* The count of phrases if none fits. A NUL follows the text. */
static size_t phrase_at(const char *text, size_t length)
{
    size_t i = 0;
    while (i < COUNT_OF(phrases) &&
           (phrases[i].text[1] != text[1] || phrases[i].text[0] != text[0] ||
            phrases[i].length > length || memcmp(phrases[i].text, text, phrases[i].length) != 0))
        i++;
    return i;
}

void shorthand_write(const struct buffer *text, struct buffer *out)
{
    buffer_clear(out);
    unsigned char *start = (unsigned char *)buffer_reserve(out, 2 * text->length), *code = start;
    for (const char *at = text->data, *end = at + text->length; at < end;) {
        unsigned first = figure_of(at[0]), second = figure_of(at[1]);
        if (first < FIGURES && second < FIGURES) {
            *code++ = (unsigned char)(FIRST_PAIR + first * FIGURES + second);
            at += 2;
            continue;
        }
        size_t phrase = phrase_at(at, (size_t)(end - at));
        if (phrase == COUNT_OF(phrases)) {
            if (!printable((unsigned char)*at))
                *code++ = ESCAPE;
            *code++ = (unsigned char)*at++;
            continue;
        }
        if (phrase >= SHORT_PHRASES)
            *code++ = ESCAPE;
        *code++ = (unsigned char)(FIRST_PHRASE + phrase);
        at += phrases[phrase].length;
    }
    out->length = (size_t)(code - start);
    *code = '\0';
}

static bool spell_out(const struct buffer *code, size_t most, struct buffer *text)
{
    buffer_clear(text);
    const unsigned char *at = (const unsigned char *)code->data, *end = at + code->length;
    /* There is always room for the rest, unless it has a phrase. */
    char *out = buffer_reserve(text, 2 * code->length);
    while (at < end) {
        bool escaped = *at == ESCAPE;
        if (escaped && ++at == end)
            return false;
        unsigned char byte = *at++, pair = (unsigned char)(byte - FIRST_PAIR);
        if (printable(byte) != escaped) {
            *out++ = (char)byte;
        } else if (!escaped && pair < FIGURES * FIGURES) {
            *out++ = figures[pair / FIGURES];
            *out++ = figures[pair % FIGURES];
        } else {
            size_t phrase = (size_t)byte - FIRST_PHRASE;
            text->length = (size_t)(out - text->data);
            if (phrase >= COUNT_OF(phrases) || text->length > most)
                return false;
            out = buffer_reserve(text, phrases[phrase].length + 2 * (size_t)(end - at));
            out = mempcpy(out, phrases[phrase].text, phrases[phrase].length);
        }
    }
    text->length = (size_t)(out - text->data);
    *out = '\0';
    return text->length <= most;
}

const struct buffer *shorthand_read(const struct buffer *message, size_t most, struct buffer *text)
{
    if (!message->length || message->data[0] != FIRST_PHRASE)
        return message;
    return spell_out(message, most, text) ? text : NULL;
}
