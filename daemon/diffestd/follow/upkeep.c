#include "follow/upkeep.h"

#include "base/limits.h"
#include "system/disk.h"

#include <string.h>

/* Seconds of quiet after which a writer has left a file: LINGER, or HANDOVER if it has been seen
 * writing to the next one. */
static const double LINGER = 60, HANDOVER = 2;

/* So many deleted files are remembered, in case they come back, as from gunzip. */
enum { DELETED_FILES = 64 };

static void finish_if_left(struct tails *tails, size_t index, double now)
{
    struct tail *tail = tails->items[index];
    /* A missing file that is not open may be on a disk that is not mounted yet. */
    bool deleted = tail_is_absent(tail) && tail->file >= 0;
    bool rotated = tail->retired && !tail_is_absent(tail);
    if (tail->finished || tail->continued || tail->pending || !(deleted || rotated))
        return;
    double quiet = now - tail->active_at;
    if ((deleted && quiet > LINGER) || (quiet > HANDOVER && tails_neighbour(tails, index, +1)))
        tail_finish(tails, tail);
}

static bool in_one_folder(const char *left, const char *right)
{
    size_t length = (size_t)(disk_name_of(left) - left);
    return disk_name_of(right) == right + length && strncmp(left, right, length) == 0;
}

/* An absent file is remembered until a later one shows that its disk is mounted, and until its
 * successor has had the chance to inherit its header. */
static bool is_superseded(const struct tails *tails, size_t index)
{
    const struct tail *tail = tails->items[index];
    if (tails_neighbour(tails, index, +1))
        return true;
    bool mounted = false;
    for (size_t i = index + 1; i < tails->count; i++) {
        const struct tail *later = tails->items[i];
        if (!later || tail_is_absent(later) || later->role != ROLE_READ)
            continue;
        if (later->log == tail->log)
            return false;
        mounted |= in_one_folder(later->path, tail->path);
    }
    return mounted;
}

static bool is_forgettable(const struct tails *tails, size_t index, size_t *deleted)
{
    const struct tail *tail = tails->items[index];
    if (!tail_is_absent(tail) || !tail->accounted)
        return false;
    bool gone = tail->presence == PRESENCE_GONE;
    if (tail->role == ROLE_NEW || !tail->mark.offset || (gone && tail->role != ROLE_READ) ||
        tails->count > LIMIT_FILES)
        return true;
    if (gone && tails_neighbour(tails, index, +1))
        return true;
    return ++*deleted > DELETED_FILES && is_superseded(tails, index);
}

static void forget(struct tails *tails, size_t index)
{
    struct tail *tail = tails->items[index];
    if (tail->role == ROLE_READ && tail->pattern) {
        tail_finish(tails, tail);
        tail_reject_titles(tails, tail);
    }
    tails_remove(tails, index);
}

void upkeep_run(struct tails *tails, double now)
{
    size_t held = 0, deleted = 0;
    for (size_t i = tails->count; i--;) {
        struct tail *tail = tails->items[i];
        if (tail->role != ROLE_HISTORY && tail->pattern) {
            tail->pending |= tail_unread(tail) > 0;
            if (tail->role == ROLE_READ)
                finish_if_left(tails, i, now);
            if (now - tail->unused_since > HANDOVER)
                tail_reject_titles(tails, tail);
            bool live = tail->matched && !tail->retired && !tail_is_absent(tail);
            bool wanted = live || tail->pending || now - tail->active_at <= LINGER;
            if (wanted && held < OPEN_FILES)
                held += tail_hold_open(tails, tail);
            else if (!tail->pending)
                tail_close(tails, tail);
        }
        if (is_forgettable(tails, i, &deleted))
            forget(tails, i);
    }
    tails_compact(tails);
}

void upkeep_spare_descriptor(struct tails *tails, struct tail *tail)
{
    if (tails->open > OPEN_FILES && !(tail->pending && tail_is_absent(tail)))
        tail_close(tails, tail);
}
