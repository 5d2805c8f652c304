#include "follow/mark.h"

#include "base/digest.h"

#include <string.h>
#include <unistd.h>

static size_t at_most(uint64_t offset, size_t most)
{
    return offset < most ? (size_t)offset : most;
}

static size_t last_length(const struct mark *mark)
{
    return at_most(mark->offset, MARK_LAST);
}

static bool read_exactly(int file, char *bytes, size_t length, uint64_t offset)
{
    return pread(file, bytes, length, (off_t)offset) == (ssize_t)length;
}

bool mark_take(struct mark *mark, int file, uint64_t offset)
{
    char head[MARK_HEAD];
    struct mark taken = {.offset = offset};
    size_t head_length = at_most(offset, MARK_HEAD), length = last_length(&taken);
    if (!read_exactly(file, head, head_length, 0) ||
        !read_exactly(file, taken.last, length, offset - length))
        return false;
    taken.head = digest_of(head, head_length);
    *mark = taken;
    return true;
}

bool mark_fits(const struct mark *mark, int file)
{
    struct mark found;
    return !mark->offset || (mark_take(&found, file, mark->offset) && found.head == mark->head &&
                             memcmp(found.last, mark->last, last_length(mark)) == 0);
}

bool mark_may_extend(const struct mark *mark, int file, uint64_t size)
{
    struct mark found;
    return size < mark->offset &&
           (size < MARK_HEAD || (mark_take(&found, file, MARK_HEAD) && found.head == mark->head));
}

enum mark_reading mark_read(struct mark *mark, int file, char *room, size_t most,
                            const char **bytes, size_t *length)
{
    bool in_head = mark->offset < MARK_HEAD;
    size_t overlap = in_head ? (size_t)mark->offset : MARK_LAST;
    ssize_t got = pread(file, room, overlap + most, (off_t)(mark->offset - overlap));
    if (got < 0)
        return MARK_FAILED;
    if ((size_t)got < overlap ||
        memcmp(room + overlap - last_length(mark), mark->last, last_length(mark)) != 0 ||
        (in_head && overlap && digest_of(room, overlap) != mark->head))
        return MARK_LOST;

    *bytes = room + overlap;
    *length = (size_t)got - overlap;
    mark->offset += *length;
    if (in_head)
        mark->head = digest_of(room, at_most(mark->offset, MARK_HEAD));
    memcpy(mark->last, room + got - last_length(mark), last_length(mark));
    return MARK_READ;
}

struct span mark_last_bytes(const struct mark *mark)
{
    return (struct span){mark->last, last_length(mark)};
}

bool mark_is_within_line(const struct mark *mark)
{
    return mark->offset && mark->last[last_length(mark) - 1] != '\n';
}

bool mark_is_distinctive(const struct mark *mark)
{
    /* The first line is a header, or cut short. */
    const char *end = mark->last + last_length(mark);
    const char *first = memchr(mark->last, '\n', last_length(mark));
    const char *second = first ? memchr(first + 1, '\n', (size_t)(end - first - 1)) : NULL;
    if (!second || second + 1 == end)
        return mark->offset > MARK_LAST;
    return memcmp(first, second, (size_t)(end - second)) != 0;
}

void mark_archive(struct mark *mark, struct archive *archive)
{
    archive_integer(archive, &mark->offset);
    archive_integer(archive, &mark->head);
    archive_bytes(archive, mark->last, last_length(mark));
}
