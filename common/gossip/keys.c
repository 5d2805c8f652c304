#include "gossip/keys.h"

#include <ctype.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

static bool add_line(struct keys *keys, const char *line, const char *end, struct error *error)
{
    while (line < end && isspace((unsigned char)*line))
        line++;
    if (line == end || *line == '#')
        return true;
    if (keys->count == KEYS_MOST)
        return error_set(error, "more than %d keys", KEYS_MOST);
    size_t length = 0;
    if (sodium_base642bin(keys->key[keys->count], KEY_BYTES, line, (size_t)(end - line), " \t\r",
                          &length, NULL, sodium_base64_VARIANT_ORIGINAL) != 0 ||
        length != KEY_BYTES)
        return error_set(error, "not a key (44 characters, as `diffestctl keygen` prints)");
    if (sodium_is_zero(keys->key[keys->count], KEY_BYTES))
        return error_set(error, "a key of all zeros is no secret; use `diffestctl keygen`");
    keys->count++;
    return true;
}

bool keys_parse(struct keys *keys, const char *text, size_t length, struct error *error)
{
    *keys = (struct keys){0};
    if (length > KEYS_FILE_BYTES)
        return error_set(error, "longer than %d bytes", KEYS_FILE_BYTES);
    size_t at = length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    for (unsigned number = 1; at < length; number++) {
        const char *newline = memchr(text + at, '\n', length - at);
        size_t end = newline ? (size_t)(newline - text) : length;
        if (!add_line(keys, text + at, text + end, error))
            return error_prefix(error, "line %u", number);
        at = end + 1;
    }
    return keys->count || error_set(error, "holds no key; `diffestctl keygen` prints one");
}

void keys_generate(char text[KEY_TEXT])
{
    unsigned char key[KEY_BYTES];
    if (sodium_init() < 0)
        abort();
    crypto_aead_xchacha20poly1305_ietf_keygen(key);
    sodium_bin2base64(text, KEY_TEXT, key, sizeof key, sodium_base64_VARIANT_ORIGINAL);
    sodium_memzero(key, sizeof key);
}
