/* Bytes to rows. A stream is one connection, file or subscription; the node's one router
 * binds all its streams to the models. A line is accepted if any model takes it. */
#ifndef ROW_STREAM_H
#define ROW_STREAM_H

#include "input/settings.h"
#include "row/row.h"

struct diet;
struct router;
struct stream;

/* Free the streams first. */
struct router *router_new(void);
void router_free(struct router *router);
/* Forgets the models, as at a reload; open streams keep their place and header. `fields`, and the
 * sinks that are added next, must last until the next call. */
void router_restart(struct router *router, const struct field_settings *fields, size_t field_count);
void router_add(struct router *router, struct row_sink sink);
/* The Unix time at which the lines fed next arrive. */
void router_set_arrival(struct router *router, double time);
double router_arrival(const struct router *router);
/* Grows whenever the models change. */
uint64_t router_generation(const struct router *router);
/* The totals over all streams. It has work to step and to save when `lines.accepted` has grown. */
struct tally *router_tally(struct router *router);

/* Why the model at this index last refused a line, which another may have taken; NULL if never. */
const struct refusal *router_refusal(const struct router *router, size_t index);

/* How that model fares with the lines that are meant for it (row/diet.h). */
const struct diet *router_diet(const struct router *router, size_t model);

/* Copies the settings; NULL means the defaults. `input`, if not NULL, outlives the stream, and its
 * counts grow with the stream's. */
struct stream *stream_new(struct router *router, const struct line_settings *settings,
                          struct line_counts *input);
/* Drops an unfinished line. */
void stream_free(struct stream *stream);
struct line_counts stream_counts(const struct stream *stream);
/* Bytes of memory that depend on what it has been fed. */
size_t stream_held(const struct stream *stream);

/* Gives each line the fields that the input's pattern captures from this path, before any is fed.
 * Returns false if there are such fields, and the path does not match. */
bool stream_set_path(struct stream *stream, const char *path);
/* Drops a last line that has no newline, as a followed file leaves it; stream_describe() says so.
 */
void stream_leave_waiting(struct stream *stream);

/* Takes all the bytes, which may end anywhere. On return the models have every finished line. */
void stream_feed(struct stream *stream, const char *bytes, size_t length);
/* The same, but only to learn the header: finished lines are neither counted nor used. */
void stream_skim(struct stream *stream, const char *bytes, size_t length);
/* Lets a new stream, such as a rotated file's successor, read rows under the old one's header
 * unless it shows its own. */
void stream_inherit(struct stream *fresh, const struct stream *old);
/* The input has ended for good: reads a last line that has no newline. */
void stream_finish(struct stream *stream);
/* Takes one whole message: a JSON object, which may span lines, or a bare value. The topic is the
 * field `topic`. A bare value is the field `value`, and also the one named as the topic's last
 * level. Under `columns` or `format`, the message holds lines of that form instead. */
void stream_message(struct stream *stream, const char *topic, const char *payload, size_t length);

/* One observation at a time, for replay. Advances *bytes and *length past the next observation
 * and holds it, with its Unix time in *time (NAN without a `time` field). Returns false when the
 * bytes run out first; `last` says that no more will follow. Until stream_take() gives the held
 * observation to the models, the bytes must stay in place and the stream is not to be used. */
bool stream_next(struct stream *stream, const char **bytes, size_t *length, bool last,
                 double *time);
void stream_take(struct stream *stream);

/* Saves the header and any unfinished line, or loads them into a new stream. Saved beside the
 * count of bytes fed, it lets a file resume at that offset with each line counted once. */
void stream_archive(struct stream *stream, struct archive *archive);
/* Appends lines for people on the format, separator and header in use. */
void stream_describe(struct stream *stream, struct buffer *out);

#endif
