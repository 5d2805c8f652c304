#include "gossip/seal.h"

#include <endian.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

static uint64_t read_word(const unsigned char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

static void write_word(unsigned char *bytes, uint64_t value)
{
    uint64_t word = htole64(value);
    memcpy(bytes, &word, sizeof word);
}

void seal_start(struct nonce *nonce, uint64_t seed, const char *node)
{
    if (sodium_init() < 0)
        abort();
    nonce->sequence = 0;
    if (!seed) {
        randombytes_buf(nonce->session, SEAL_SESSION);
        return;
    }
    unsigned char key[crypto_generichash_KEYBYTES_MIN] = {0};
    write_word(key, seed);
    crypto_generichash(nonce->session, SEAL_SESSION, (const unsigned char *)node, strlen(node), key,
                       sizeof key);
}

uint64_t seal_tag(const struct nonce *nonce)
{
    return read_word(nonce->session) & ((UINT64_C(1) << 48) - 1);
}

void seal_close(const struct keys *keys, const struct nonce *nonce, const struct buffer *plain,
                struct buffer *sealed)
{
    buffer_clear(sealed);
    unsigned char *out = (unsigned char *)buffer_reserve(sealed, plain->length + SEAL_OVERHEAD);
    memcpy(out, nonce->session, SEAL_SESSION);
    write_word(out + SEAL_SESSION, nonce->sequence);
    crypto_aead_xchacha20poly1305_ietf_encrypt(out + SEAL_NONCE, NULL,
                                               (const unsigned char *)plain->data, plain->length,
                                               NULL, 0, NULL, out, keys->key[0]);
    sealed->length = plain->length + SEAL_OVERHEAD;
}

bool seal_open(const struct keys *keys, const void *sealed, size_t length, struct nonce *nonce,
               struct buffer *plain)
{
    if (length < SEAL_OVERHEAD)
        return false;
    const unsigned char *in = sealed;
    buffer_clear(plain);
    unsigned char *out = (unsigned char *)buffer_reserve(plain, length - SEAL_OVERHEAD);
    size_t key = 0;
    while (crypto_aead_xchacha20poly1305_ietf_decrypt(out, NULL, NULL, in + SEAL_NONCE,
                                                      length - SEAL_NONCE, NULL, 0, in,
                                                      keys->key[key]) != 0)
        if (++key >= keys->count)
            return false;
    plain->length = length - SEAL_OVERHEAD;
    out[plain->length] = '\0';
    memcpy(nonce->session, in, SEAL_SESSION);
    nonce->sequence = read_word(in + SEAL_SESSION);
    return true;
}
