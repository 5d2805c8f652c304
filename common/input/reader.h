/* One input's bytes to observations, in any of the formats. It knows nothing of models. */
#ifndef INPUT_READER_H
#define INPUT_READER_H

#include "input/observation.h"

struct reader;

/* Copies the settings; NULL means the defaults. Lines that cannot be read are rejected in the
 * ledger, and the caller counts there what becomes of the others. The ledger outlives the reader,
 * and the schema lasts until reader_bind() gives another. */
struct reader *reader_new(const struct line_settings *settings, const struct schema *schema,
                          struct ledger *ledger);
void reader_free(struct reader *reader);
void reader_bind(struct reader *reader, const struct schema *schema);
/* Offers a new reader the header of the input that it continues. */
void reader_inherit(struct reader *reader, const struct reader *old);

/* Advances the input past the next observation, which lasts until the next call and points into
 * the input. Returns NULL with the input used up; `last` says that no more will follow. */
const struct observation *reader_next(struct reader *reader, struct span *input, bool last);
/* The same for what is left of one whole message, as stream_message() describes it. */
const struct observation *reader_message(struct reader *reader, struct span topic,
                                         struct span *payload);

/* Bytes of memory that depend on what has been read: unfinished lines, headers and scratch. */
size_t reader_held(const struct reader *reader);
void reader_archive(struct reader *reader, struct archive *archive);
/* Appends lines for people on the format, separator and header in use. */
void reader_describe(const struct reader *reader, struct buffer *out);

#endif
