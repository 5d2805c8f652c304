/* XChaCha20-Poly1305 around a message. The nonce is the sender's session, drawn at each start,
 * and a count of its messages, so it never repeats and tells a replay from a new message. */
#ifndef GOSSIP_SEAL_H
#define GOSSIP_SEAL_H

#include "base/buffer.h"
#include "gossip/keys.h"

#include <stdint.h>

enum { SEAL_SESSION = 16, SEAL_NONCE = 24, SEAL_OVERHEAD = SEAL_NONCE + 16 };

struct nonce {
    unsigned char session[SEAL_SESSION];
    uint64_t sequence;
};

/* Starts a session: from the system's random bytes if `seed` is 0, else from it and the name. */
void seal_start(struct nonce *nonce, uint64_t seed, const char *node);
/* The session's first 48 bits, by which messages refer to it. */
uint64_t seal_tag(const struct nonce *nonce);

/* Both replace the contents of their last argument. */
void seal_close(const struct keys *keys, const struct nonce *nonce, const struct buffer *plain,
                struct buffer *sealed);
bool seal_open(const struct keys *keys, const void *sealed, size_t length, struct nonce *nonce,
               struct buffer *plain);

#endif
