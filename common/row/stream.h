/* Bytes to rows. A stream is one connection, file or subscription. A line is accepted if any model
 * takes it. */
#ifndef ROW_STREAM_H
#define ROW_STREAM_H

#include "row/router.h"

struct stream;

/* Copies the settings; NULL means the defaults. `input`, if not NULL, outlives the stream, and its
 * counts grow with the stream's. */
struct stream *stream_new(struct router *router, const struct line_settings *settings,
                          struct line_counts *input);
/* Reads on under other settings, which it copies. Not for a stream that has a path or topic. */
void stream_configure(struct stream *stream, const struct line_settings *settings);
/* Its lines are a followed file's. */
void stream_mark_filed(struct stream *stream);
/* Drops an unfinished line. */
void stream_free(struct stream *stream);
struct line_counts stream_counts(const struct stream *stream);
/* Bytes of memory that depend on what it has been fed. */
size_t stream_held(const struct stream *stream);
/* From now on it feeds only the model of this name, or with NULL all of them. Returns whether
 * there is such a model at present. */
bool stream_restrict(struct stream *stream, const char *model);
/* The same for lines that the node has had before, and so leaves out of its totals. */
void stream_repeat_for(struct stream *stream, const char *model);
/* From now on it feeds all but this model, which gets its lines by another stream. So any line that
 * can be read is accepted. */
void stream_spare(struct stream *stream, const char *model);

/* Merging by time. A reader of several backlogs marks each stream that has unread bytes before it
 * feeds any, feeds each its portion in turn, and takes the mark off at the stream's end. No period
 * closes that a marked stream has not passed, so a mark must not be left on. */
void stream_set_backlog(struct stream *stream, bool more);
/* Marks a stream that is never fed, to stand for backlogs whose next line has this Unix time. */
void stream_stand_at(struct stream *stream, double time);
/* The Unix time that it has reached: -INFINITY before its first line, and INFINITY where there is
 * nothing to merge, as its lines have no time or no model has a period. */
double stream_reached(const struct stream *stream);
/* How many bytes to feed it next, up to `most`; 0 if it should wait for one that is behind. The
 * marked stream that is furthest behind never waits for another that is marked. A stream with no
 * mark waits only while open periods are near their limit and one behind it is being fed. */
size_t stream_portion(const struct stream *stream, size_t most);

/* Gives each line the fields that the input's pattern captures from this path, before any is fed.
 * Returns false if there are such fields, and the path does not match. */
bool stream_set_path(struct stream *stream, const char *path);
/* Drops a last line that has no newline, as a followed file leaves it; stream_describe() says so.
 */
void stream_leave_waiting(struct stream *stream);

/* Takes all the bytes, which may end anywhere. On return the models have every finished line. */
void stream_feed(struct stream *stream, const char *bytes, size_t length);
/* The same, but only to learn the header: finished lines are neither counted nor used.
 * Returns their earliest time, or INFINITY. */
double stream_skim(struct stream *stream, const char *bytes, size_t length);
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
