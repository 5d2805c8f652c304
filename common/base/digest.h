/* SipHash-2-4 under a key of zeros, the same on every machine. Record ids and saved file offsets
 * depend on it. It tells contents apart, and is no defence against forgery. */
#ifndef BASE_DIGEST_H
#define BASE_DIGEST_H

#include <endian.h>
#include <sodium.h>

static inline uint64_t digest_of(const void *bytes, size_t length)
{
    const unsigned char key[crypto_shorthash_KEYBYTES] = {0};
    uint64_t digest;
    crypto_shorthash((unsigned char *)&digest, bytes, length, key);
    return le64toh(digest);
}

#endif
