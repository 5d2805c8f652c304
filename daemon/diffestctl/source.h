/* A file, or standard input, read as its bytes arrive. */
#ifndef DIFFESTCTL_SOURCE_H
#define DIFFESTCTL_SOURCE_H

#include <stdbool.h>
#include <stddef.h>

/* Takes a piece of the input, and returns false after a message to stop. */
typedef bool source_taker(void *context, const char *bytes, size_t length);

/* Returns a descriptor, or -1 after a message. "-" is standard input. */
int source_open(const char *path);
/* Reads to the end and closes the descriptor. Returns false after a message. */
bool source_read(int descriptor, const char *path, source_taker *take, void *context);

#endif
