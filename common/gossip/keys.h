/* The network keys. A key file holds one key per line, in base64; blank lines and lines that open
 * with # are skipped. The first key seals and any key opens, so keys rotate with no downtime. */
#ifndef GOSSIP_KEYS_H
#define GOSSIP_KEYS_H

#include "base/error.h"

#include <stddef.h>

enum { KEY_BYTES = 32, KEY_TEXT = 45, KEYS_MOST = 8, KEYS_FILE_BYTES = 16384 };

/* A zeroed ring seals with a key that everyone knows: for ipc addresses and simulations only. */
struct keys {
    size_t count;
    unsigned char key[KEYS_MOST][KEY_BYTES];
};

/* Reads a key file's text. No key at all is an error. A message names the line, never its text. */
bool keys_parse(struct keys *keys, const char *text, size_t length, struct error *error);
/* Writes a new random key as a line of a key file, without the newline. */
void keys_generate(char text[KEY_TEXT]);

#endif
