/* Saved state as portable bytes. One function describes a structure for both directions: each call
 * writes its value when saving and fills it when loading. Numbers are 8 bytes, little-endian.
 * Once a load fails, later calls yield zeros, so callers check `failed` once, at the end. */
#ifndef BASE_ARCHIVE_H
#define BASE_ARCHIVE_H

#include "base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

/* With these two, bytes are never held whole. */

struct archive_sink {
    void (*put)(void *context, const void *bytes, size_t length);
    void *context;
};

struct archive_source {
    bool (*get)(void *context, size_t offset, void *bytes, size_t length);
    void *context;
};

/* A copy of one that loads reads on from the same place. */
struct archive {
    struct buffer *out;              /* set to save */
    const struct archive_sink *sink; /* optional: `out` is emptied into it now and then */
    bool measuring;                  /* bytes are only counted */

    const char *in;                      /* or set this to load, */
    const struct archive_source *source; /* or this, */
    size_t left;                         /* with the number of bytes */

    size_t at;       /* bytes so far */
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

typedef void archive_writer(const void *context, struct archive *archive);
/* Saves what `write` saves, in the form of a buffer. It is called twice, first for the length. */
void archive_save_part(struct archive *archive, archive_writer *write, const void *context);
/* Passes over a buffer, and returns an archive that loads from its bytes. */
struct archive archive_load_part(struct archive *archive);
/* Appends all that is left to load. */
void archive_take_rest(struct archive *archive, struct buffer *out);
/* Empties `out` into the sink, if there is one. */
void archive_flush(struct archive *archive);

#endif
