/* Saved state as portable bytes. One function describes a structure for both directions: each call
 * writes its value when saving and fills it when loading. Numbers are 8 bytes, little-endian.
 * Once a load fails, later calls yield zeros, so callers check `failed` once, at the end. */
#ifndef BASE_ARCHIVE_H
#define BASE_ARCHIVE_H

#include "base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

struct archive {
    struct buffer *out; /* set to save */
    const char *in;     /* or these two to load */
    size_t left;
    uint64_t format; /* of the snapshot that the bytes come from; 0 for today's */
    bool failed;
    const void *subject; /* for work_pause(), if a model is in the middle of a change */
};

static inline bool archive_loading(const struct archive *archive)
{
    return !archive->out;
}

/* Whether the bytes hold what that format brought in. If not, the caller migrates. */
static inline bool archive_since(const struct archive *archive, uint64_t format)
{
    return !archive->format || archive->format >= format;
}

void archive_bytes(struct archive *archive, void *bytes, size_t length);
void archive_integer(struct archive *archive, uint64_t *value);
/* Loading a value above `most` fails. */
void archive_size(struct archive *archive, size_t *value, size_t most);
void archive_flag(struct archive *archive, bool *value);
/* Loading a NaN fails. */
void archive_numbers(struct archive *archive, double *values, size_t count);
/* The same for values that may be NAN. */
void archive_readings(struct archive *archive, double *values, size_t count);
/* A structure that holds nothing but doubles, none of them NAN. */
void archive_record(struct archive *archive, void *record, size_t size);
/* Loading frees the old text and allocates the new, which is never NULL. NULL saves as "". */
void archive_text(struct archive *archive, char **text);
/* Loading replaces the buffer's contents. */
void archive_buffer(struct archive *archive, struct buffer *buffer);
/* Saves what is written between these two as a buffer, with no copy. */
size_t archive_begin_buffer(struct archive *archive);
void archive_end_buffer(struct archive *archive, size_t start);
/* Saves a buffer as archive_buffer() does, and empties it, so that a long one is not held twice. */
void archive_move(struct archive *archive, struct buffer *buffer);

#endif
