/* A shorter spelling of a message, in under half the bytes; docs/protocol.md has the code. Most
 * messages are a few hundred bytes of digits and fixed keys. A general compressor finds little
 * to repeat in so few, and would cost each message more time than all the rest of its handling. */
#ifndef GOSSIP_SHORTHAND_H
#define GOSSIP_SHORTHAND_H

#include "base/buffer.h"

/* Replaces what `out` holds. A byte that is not printable ASCII takes two. */
void shorthand_write(const struct buffer *text, struct buffer *out);
/* Returns the message itself if it is not in shorthand, and otherwise `text`, with the message
 * spelt out. NULL if it is malformed or spells more than `most` bytes. */
const struct buffer *shorthand_read(const struct buffer *message, size_t most, struct buffer *text);

#endif
