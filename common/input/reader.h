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
/* Reads on under other settings. It keeps an unfinished line, and its header unless `columns` has
 * changed. Not for a reader that has a path or topic. */
void reader_configure(struct reader *reader, const struct line_settings *settings);
/* Offers a new reader the header of the input that it continues. */
void reader_inherit(struct reader *reader, const struct reader *old);

/* Gives each line the fields that the input's pattern captures from this path. Returns false if
 * there are such fields, and the path does not match. */
bool reader_set_path(struct reader *reader, const char *path);
/* The Unix time at which the next bytes came, which `repeats` goes by without a `time`. */
void reader_set_arrival(struct reader *reader, double time);
/* Seconds by which the input's `timezone` is ahead of UTC at that Unix time. */
int reader_utc_offset(const struct reader *reader, double time);

/* Advances the input past the next observation, which lasts until the next call and points into
 * the input. Returns NULL with the input used up; `last` says that no more will follow. A line can
 * give several, so its bytes must stay in place, and the reader unsaved, until NULL comes. */
const struct observation *reader_next(struct reader *reader, struct span *input, bool last);
/* The same for what is left of one whole message, as stream_message() describes it. */
const struct observation *reader_message(struct reader *reader, struct span topic,
                                         struct span *payload);

/* Whether the start of a line waits for its newline. */
bool reader_waiting(const struct reader *reader);
/* Drops such a line unread, as a followed file would leave it; reader_describe() then says so. */
void reader_leave_waiting(struct reader *reader);

/* Bytes of memory that depend on what has been read: unfinished lines, headers and scratch. */
size_t reader_held(const struct reader *reader);
void reader_archive(struct reader *reader, struct archive *archive);
/* Appends lines for people on the format, separator and header in use. */
void reader_describe(const struct reader *reader, struct buffer *out);

#endif
