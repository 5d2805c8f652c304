/* Tells contents apart, the same on every machine. No defence against forgery. */
#ifndef DIFFESTD_DIGEST_H
#define DIFFESTD_DIGEST_H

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
