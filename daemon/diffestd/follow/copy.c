#include "follow/copy.h"

#include "base/digest.h"
#include "system/disk.h"

#include <stdlib.h>
#include <unistd.h>

/* A copy is compared with its original over at most this many of its last bytes. */
enum { COMPARED_BYTES = 4 << 20 };

/* Fewer equal rows may well come from two sensors. */
enum { TWIN_ROWS = 3 };

static bool begins_with(const struct tail *original, const struct tail *copy)
{
    int file = tail_reopen(original), copied = tail_reopen(copy);
    uint64_t end = copy->facts.size, at = end > COMPARED_BYTES ? end - COMPARED_BYTES : 0;
    struct mark mark;
    bool same = file >= 0 && mark_take(&mark, copied, end) && mark_fits(&mark, file);
    for (at = at > copy->known ? at : copy->known; same && at < end;) {
        char left[16384], right[sizeof left];
        size_t length = end - at < sizeof left ? (size_t)(end - at) : sizeof left;
        same = pread(file, left, length, (off_t)at) == (ssize_t)length &&
               pread(copied, right, length, (off_t)at) == (ssize_t)length &&
               memcmp(left, right, length) == 0;
        at += length;
    }
    if (file >= 0)
        close(file);
    if (copied >= 0)
        close(copied);
    return same;
}

/* Whether the other's rows get counted, and would make this a copy were they the same. Two
 * generations of a log that repeats may well be equal, and neither a copy. */
static bool may_be_original(const struct tail *other, const struct tail *tail)
{
    if (!tail_is_kin(tail, other) || other->role == ROLE_HISTORY ||
        other->facts.size < tail->facts.size)
        return false;
    /* One that was deleted may be about to go on in this file. */
    if (tail_is_absent(other) &&
        (other->file < 0 || other->role != ROLE_READ || other->mark.offset <= tail->facts.size))
        return false;
    if (tail_is_at_origin(other))
        return other->role == ROLE_READ || !tail->rotated || !logbook_repeats(tail->log);
    return other->rotated ? !tail->rotated : other->role == ROLE_READ;
}

const struct tail *copy_find_original(const struct tails *tails, const struct tail *tail)
{
    for (size_t i = tails->count; i--;) {
        if (may_be_original(tails->items[i], tail) && begins_with(tails->items[i], tail))
            return tails->items[i];
    }
    return NULL;
}

static bool may_go_on(const struct tail *other, const struct tail *tail, bool repeats)
{
    if (other == tail || other->role == ROLE_NEW || !other->mark.offset ||
        other->mark.offset > tail->facts.size ||
        (other->role == ROLE_HISTORY && (!tail->derived || other->optional)))
        return false;
    /* A disk may come back at another place. */
    if (other->log != tail->log)
        return other->presence == PRESENCE_MISSING && !tail->log->rows &&
               strcmp(disk_name_of(other->path), disk_name_of(tail->path)) == 0 &&
               mark_is_distinctive(&other->mark);
    if (tail->derived && tail_is_lost_kin(tail, other))
        return true;
    if (!mark_is_distinctive(&other->mark) || (tail->doubtful && !tail_is_absent(other)))
        return false;
    return !repeats || (tail->derived && strcmp(other->path, tail->path) == 0);
}

struct tail *copy_find_forerunner(const struct tails *tails, size_t index)
{
    const struct tail *tail = tails->items[index];
    struct tail *best = NULL;
    bool repeats = logbook_repeats(tail->log);
    /* What is older than a file is no copy of it. */
    for (size_t i = index; i--;) {
        struct tail *other = tails->items[i];
        if ((!best || other->mark.offset > best->mark.offset) && may_go_on(other, tail, repeats) &&
            mark_fits(&other->mark, tail->file))
            best = other;
    }
    return best;
}

/* 0 while the file is too short to tell. */
static uint64_t opening_of(struct tail *tail)
{
    if (tail->opening)
        return tail->opening;
    char head[(TWIN_ROWS + 1) * ROW_BYTES];
    int file = tail_reopen(tail);
    ssize_t got = pread(file, head, sizeof head, 0);
    if (file >= 0)
        close(file);
    struct span bytes = {head, got > 0 ? (size_t)got : 0}, row;
    struct cutter cutter = {0};
    size_t dated = 0;
    while (dated < TWIN_ROWS && cutter_next(&cutter, &bytes, &row))
        dated += label_is_dated(fingerprint_label(row));
    buffer_free(&cutter.partial);
    if (dated == TWIN_ROWS)
        tail->opening = digest_of(head, (size_t)(bytes.at - head)) | 1;
    else if (got >= MARK_HEAD)
        tail->opening = digest_of(head, MARK_HEAD) << 1;
    return tail->opening;
}

static bool has_same_fields(const struct tail *tail, const struct tail *other)
{
    char *left = tail_source(tail), *right = tail_source(other);
    bool same = pattern_same_fields(tail->pattern, left, right);
    free(left);
    free(right);
    return same;
}

const struct tail *copy_find_twin(const struct tails *tails, size_t index, bool *repeated)
{
    struct tail *tail = tails->items[index];
    const struct tail *twin = NULL;
    *repeated = false;
    for (size_t i = 0; i < tails->count && !*repeated && opening_of(tail); i++) {
        struct tail *other = tails->items[i];
        /* Of two new files that are equal, the first is the original. */
        bool counts = other->role == ROLE_READ || (other->role == ROLE_NEW && !other->derived &&
                                                   other->facts.size > tail->facts.size);
        if (!counts || other->log == tail->log || other->pattern != tail->pattern ||
            tail_is_absent(other) || opening_of(other) != tail->opening ||
            !has_same_fields(tail, other))
            continue;
        bool within = other->facts.size >= tail->facts.size;
        if (within ? begins_with(other, tail) : begins_with(tail, other)) {
            twin = other;
            *repeated = within && tail->opening % 2;
        }
    }
    return twin;
}
