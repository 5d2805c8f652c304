/* A place in a file, with enough of what precedes it to recognise that place again, in the same
 * file or in a copy. A zeroed mark is the start of any file. */
#ifndef DIFFESTD_FOLLOW_MARK_H
#define DIFFESTD_FOLLOW_MARK_H

#include "base/archive.h"
#include "input/span.h"

enum { MARK_HEAD = 1024, MARK_LAST = 256 };

struct mark {
    uint64_t offset;
    uint64_t head;        /* the digest of up to MARK_HEAD bytes at the start */
    char last[MARK_LAST]; /* up to that many bytes just before the offset */
};

/* Marks an offset in an open file. False if the file is shorter. */
bool mark_take(struct mark *mark, int file, uint64_t offset);
/* Whether the file has the marked bytes at the marked place. */
bool mark_fits(const struct mark *mark, int file);
/* Whether a file that ends before the mark may be an earlier copy of the marked one. */
bool mark_may_extend(const struct mark *mark, int file, uint64_t size);

enum mark_reading { MARK_READ, MARK_LOST, MARK_FAILED };

/* Reads up to `most` bytes and moves the mark past them. They begin at *bytes, within `room`, which
 * holds MARK_HEAD + most. The same read covers the marked bytes, so new contents are never taken
 * for the rest of the old: that gives MARK_LOST. MARK_FAILED sets errno. */
enum mark_reading mark_read(struct mark *mark, int file, char *room, size_t most,
                            const char **bytes, size_t *length);

struct span mark_last_bytes(const struct mark *mark);
bool mark_is_within_line(const struct mark *mark);
/* False if the marked lines are all the same, as they might well be in an unrelated file. */
bool mark_is_distinctive(const struct mark *mark);

void mark_archive(struct mark *mark, struct archive *archive);

#endif
