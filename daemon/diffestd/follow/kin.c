#include "follow/kin.h"

#include "follow/copy.h"
#include "follow/upkeep.h"
#include "system/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

/* Seconds for which a log is kept waiting for REWRITE_PAUSE. */
static const double REWRITE_WAIT = 10;

/* The file that has stood at the log's path since before this one's rows came. If there is one,
 * this one is no rotated generation. A file that was put first in its log by its name alone may
 * have been empty then, and filled only after the log's own was read. */
static struct tail *find_steady(const struct tails *tails, size_t index)
{
    const struct tail *tail = tails->items[index];
    bool misplaced = tail->doubtful && !tails_neighbour(tails, index, -1);
    for (size_t i = misplaced ? tails->count : index; i--;) {
        struct tail *other = tails->items[i];
        if (tail_is_kin(tail, other) && !tail_is_absent(other) && tail_is_at_origin(other) &&
            (i < index || (other->role == ROLE_READ && other->mark.offset)))
            return other;
    }
    return NULL;
}

/* The file from which the log's last row was counted, if it is still known. */
static struct tail *find_latest(const struct tails *tails, const struct tail *tail)
{
    for (size_t i = tails->count; i--;) {
        struct tail *other = tails->items[i];
        if (tail_is_kin(tail, other) && other->role == ROLE_READ && other->mark.offset &&
            other->logged == tail->log->rows)
            return other;
    }
    return NULL;
}

static void forget_recall(struct tail *tail)
{
    recall_free(tail->recall);
    tail->recall = NULL;
}

/* Leaves the file unread until it grows. */
static void hold(struct tails *tails, struct tail *tail)
{
    forget_recall(tail);
    tail->overwritten |= !mark_take(&tail->mark, tail->file, tail->facts.size);
    tail->known = tail->mark.offset;
    tails->revision++;
}

/* The file carries the log on, so versions that were lost before it leave no gap. For one that was
 * being read, that is sure only if the file has the log's `latest` rows. */
static void succeed(struct tails *tails, const struct tail *tail, bool latest)
{
    for (size_t i = 0; i < tails->count; i++) {
        struct tail *other = tails->items[i];
        if (tail_is_lost_kin(tail, other) && (latest || other->role == ROLE_NEW) &&
            (tail_is_at_origin(other) || strcmp(other->path, tail->path) == 0))
            tail_supersede(tails, other);
    }
}

/* Nor do those whose bytes it has, as far as they were known, if its own rows get counted. Of one
 * that went before it could be read, only the size is known. */
static void succeed_bytes(struct tails *tails, const struct tail *tail)
{
    for (size_t i = 0; tail->derived && i < tails->count; i++) {
        struct tail *other = tails->items[i];
        if (tail_is_lost_kin(tail, other) && other->file < 0 &&
            (other->mark.offset ? mark_fits(&other->mark, tail->file)
                                : other->facts.size <= tail->facts.size))
            tail_supersede(tails, other);
    }
}

/* Returns whether the forerunner has taken the file over. If other rows were counted after its own,
 * the file may have those too. */
static bool go_on_from(struct tails *tails, struct tail *tail, struct tail *forerunner)
{
    tail->doubtful = tail->optional = false;
    if (tail_is_absent(forerunner) && forerunner->role == ROLE_READ &&
        (forerunner->logged == forerunner->log->rows ||
         forerunner->mark.offset == tail->facts.size)) {
        forerunner->continued |= tail->derived && forerunner->presence == PRESENCE_GONE;
        tail_take_over(tails, forerunner, tail);
        succeed(tails, forerunner, !tail->derived && forerunner->logged == forerunner->log->rows);
        return true;
    }
    if (forerunner->mark.offset > tail->known)
        tail->known = forerunner->mark.offset;
    if (tail_is_absent(forerunner))
        tail_supersede(tails, forerunner);
    succeed(tails, tail, false);
    return false;
}

static void begin_reading(struct tails *tails, struct tail *tail, struct ranges counted)
{
    forget_recall(tail);
    tail->role = ROLE_READ;
    tail->skipped = counted;
    tail->examined = tail->mark;
    tail->mark = (struct mark){0};
    tail->log->waiting_since = 0;
    tail->pending = true;
    tails->revision++;
}

/* Its name only resembled the log's. */
static void estrange(struct tails *tails, size_t index)
{
    struct tail *tail = tails->items[index];
    hold(tails, tail);
    tail->known = 0;
    tail->doubtful = false;
    if (!tail->matched) {
        tail->role = ROLE_HISTORY;
        return;
    }
    if (tail->rotated)
        tail_inherit(tails, index);
    tail->derived = false;
    tail_join(tails, tail, tail->path);
    tail->pending = true;
}

void kin_part_strangers(struct tails *tails)
{
    for (size_t i = 0; i < tails->count; i++) {
        struct tail *tail = tails->items[i];
        if (tail->role != ROLE_NEW || !tail->doubtful || !tail->matched || tail->known ||
            !tail->facts.size || !find_steady(tails, i) || copy_find_original(tails, tail) ||
            !tail_open(tails, tail))
            continue;
        estrange(tails, i);
        upkeep_spare_descriptor(tails, tail);
    }
}

/* Returns whether it has reached the end. */
static bool scan(struct tails *tails, struct tail *tail, size_t most)
{
    if (!tail->recall) {
        const struct tail *latest = find_latest(tails, tail);
        tail->recall =
            recall_new(tail->log, latest ? mark_last_bytes(&latest->mark) : (struct span){0});
        tail->mark = (struct mark){0};
    }
    uint64_t left = tail_unexamined(tail);
    char room[MARK_HEAD + QUANTUM_MOST];
    struct span bytes = tail_fetch(tail, &tail->mark, room, left < most ? (size_t)left : most);
    if (bytes.length) {
        recall_feed(tail->recall, bytes);
        tail->active_at = clock_now();
    }
    tail->pending = bytes.length && bytes.length < left;
    return bytes.length == left && !tail->overwritten;
}

/* Whether more of the old rows may be on their way into the file. */
static bool is_half_written(const struct tail *tail, const struct tail *latest,
                            const struct recollection *found)
{
    double now = clock_now(), since = tail->log->waiting_since;
    if (found->finished || now - tail->active_at > REWRITE_PAUSE ||
        (since > 0 && now - since > REWRITE_WAIT))
        return false;
    uint64_t size = tail->facts.size, before = latest ? latest->mark.offset : UINT64_MAX;
    if (found->likeness < LIKENESS_LIKELY)
        return latest && tail_is_absent(latest) && !tail->derived &&
               recall_may_come(tail->recall, before);
    /* A table of latest readings, or a log with its newest row first, keeps about its size. */
    bool whole =
        !mark_is_within_line(&tail->mark) && size >= (found->newest ? before - before / 8 : before);
    return !whole && (found->news || !tail->derived);
}

static void take_recognised(struct tails *tails, struct tail *tail, struct recollection *found)
{
    succeed(tails, tail, found->latest);
    if (found->crowded)
        pattern_report_gap(tail->pattern, tail->path,
                           "has gained rows among old ones that are no longer told apart; "
                           "they are not counted");
    if (found->guessed && (found->news || !tail->derived))
        pattern_report_gap(tail->pattern, tail->path,
                           "was cut back to old rows that are no longer told apart; "
                           "some rows may be missed or counted twice");
    tail->doubtful = tail->optional = false;
    tail->counted = tail->log->counted;
    tail->log->waiting_since = 0;
    /* If all that it has gained is new, it is a file with a writer of its own. */
    tail->derived &= !(found->news && tail->known && found->counted.count == 1 &&
                       found->counted.items[0].end == tail->known && !found->latest);
    if (found->news || (found->finished && !tail->derived)) {
        begin_reading(tails, tail, found->counted);
        found->counted = (struct ranges){0};
    } else {
        hold(tails, tail);
    }
}

static void take_unrecognised(struct tails *tails, size_t index, const struct tail *latest,
                              bool alike)
{
    struct tail *tail = tails->items[index];
    bool lost = latest && tail_is_absent(latest);
    /* Rows written between a copy and a truncation are in no copy, but we may have read them. */
    if (tail->derived && lost && !latest->accounted && (alike || tail->facts.size >= MARK_HEAD) &&
        mark_may_extend(&latest->mark, tail->file, tail->facts.size)) {
        hold(tails, tail);
    } else if (tail->doubtful || tail->optional) {
        estrange(tails, index);
    } else {
        bool backup = tail->derived && !tail->rotated && find_steady(tails, index);
        if (!tail->known && (backup ? alike || tail->log->rows > tail->log->count : alike && lost))
            pattern_report_gap(tail->pattern, tail->path,
                               "has rows like those before, but nothing shows whether they are "
                               "the same; all are counted");
        succeed_bytes(tails, tail);
        tail->derived &= !backup && !tail->known;
        struct ranges counted = {0};
        ranges_add(&counted, (struct range){0, tail->known});
        begin_reading(tails, tail, counted);
    }
}

static void conclude(struct tails *tails, size_t index)
{
    struct tail *tail = tails->items[index];
    const struct tail *latest = find_latest(tails, tail);
    struct recollection found = recall_conclude(tail->recall, tail->known, !tail->derived);
    /* After a rotation, a log that has only times of day may begin just as it did before. */
    bool rotation = latest && !tail_is_absent(latest) && !tail_is_at_origin(latest);
    if (found.likeness == LIKENESS_LIKELY && rotation && (!tail->derived || tail->rotated))
        found.likeness = LIKENESS_FAINT;
    bool recognised = found.likeness >= LIKENESS_LIKELY;
    if (tail->doubtful)
        recognised &= found.latest && found.counted.count == 1 &&
                      !logbooks_find(&tails->logbooks, tail->path);
    bool blank = found.blank && !tail->derived && !mark_is_within_line(&tail->mark);
    tail->waiting = !blank && is_half_written(tail, latest, &found);
    if (blank) {
        hold(tails, tail);
    } else if (tail->waiting) {
        if (tail->log->waiting_since <= 0)
            tail->log->waiting_since = clock_now();
    } else if (recognised) {
        take_recognised(tails, tail, &found);
    } else {
        take_unrecognised(tails, index, latest, found.likeness >= LIKENESS_FAINT);
    }
    free(found.counted.items);
}

/* Since the survey; or unseen, where equal values have filled it again and only its longer copy
 * shows it. */
static bool was_truncated(const struct tail *steady, const struct tail *copy)
{
    if (steady->file >= 0 && !mark_fits(&steady->mark, steady->file))
        return true;
    return copy->rotated && !copy->doubtful && steady->role == ROLE_READ && steady->mark.offset &&
           copy->facts.size > steady->mark.offset + tail_unread(steady) &&
           mark_fits(&steady->mark, copy->file);
}

/* Whether the last survey may have seen the file before a truncation that no mark can show. */
static bool is_seen_stale(const struct tail *steady)
{
    struct file_facts now;
    return !steady->mark.offset && file_facts_read(&now, AT_FDCWD, steady->path) &&
           (now.size != steady->facts.size || now.modified != steady->facts.modified);
}

/* A copy is held only once its original has been read, which may yet be truncated first. */
static void hold_copy(struct tails *tails, size_t index, const struct tail *original)
{
    struct tail *tail = tails->items[index];
    for (size_t i = index + 1; original->pending && i < tails->count; i++) {
        if (tails->items[i] != original)
            continue;
        memmove(tails->items + index, tails->items + index + 1,
                (i - index) * sizeof(struct tail *));
        tails->items[i] = tail;
        tail->pending = true;
        return;
    }
    tail->waiting = original->waiting;
    if (!tail->waiting)
        hold(tails, tail);
}

/* Returns whether the bytes alone have settled it. */
static bool compare_bytes(struct tails *tails, size_t index)
{
    struct tail *tail = tails->items[index], *steady = find_steady(tails, index);
    bool held = tail->known >= tail->facts.size;
    const struct tail *original = tail->derived && !held ? copy_find_original(tails, tail) : NULL;
    if (original) {
        hold_copy(tails, index, original);
        return true;
    }
    if (steady && !held && is_seen_stale(steady)) {
        tails->outdated = true;
        return true;
    }
    if (steady && was_truncated(steady, tail)) {
        steady->overwritten = tails->outdated = true;
        return true;
    }
    /* A copy that was held as such can take over from its original, but another sensor cannot. */
    bool stranger = tail->doubtful && tail->known && !tail->rotated;
    /* The log may have been copied and truncated between the survey and its first read. */
    bool early = steady && tail->rotated && tail->facts.born && tail->facts.born <= steady->began;
    bool unrelated = steady && tail->derived && (tail->doubtful || !(tail->matched || early));
    if (!held && (stranger || unrelated)) {
        /* A draft such as data-new.csv is soon renamed to the file that it replaces. */
        tail->waiting = tail->matched && !tail->rotated && !tail->known &&
                        clock_now() - tail->active_at < REWRITE_PAUSE;
        if (!tail->waiting)
            estrange(tails, index);
        return true;
    }
    struct tail *forerunner = stranger ? NULL : copy_find_forerunner(tails, index);
    if (held && !(forerunner && tail_is_lost_kin(tail, forerunner) &&
                  (tail->rotated || forerunner->mark.offset < tail->facts.size)))
        return true;
    if (held)
        tail->known = 0;
    if (forerunner && go_on_from(tails, tail, forerunner))
        return true;
    if (tail->known < tail->facts.size)
        return false;
    hold(tails, tail);
    return true;
}

/* For the first file of a log, which may yet be a copy under an unrelated name. */
static void begin_log(struct tails *tails, size_t index)
{
    struct tail *tail = tails->items[index];
    bool repeated = false;
    const struct tail *twin = tail->derived ? NULL : copy_find_twin(tails, index, &repeated);
    if (repeated) {
        tail_join(tails, tail, twin->log->path);
        tail->derived = tail->doubtful = true;
        hold(tails, tail);
        return;
    }
    tail->twin = twin;
    tail->mark = (struct mark){0};
    begin_reading(tails, tail, (struct ranges){0});
}

void kin_examine(struct tails *tails, size_t index, size_t most)
{
    struct tail *tail = tails->items[index];
    bool open = tail_open(tails, tail);
    tail->pending = false;
    /* Its first write may have come between the survey and the watch. */
    tails->outdated |= open && !tail->facts.size && tail_unread(tail);
    if (!open || !tail->facts.size)
        return;
    if (tail->waiting && tail->recall && recall_is_stale(tail->recall, tail->log))
        forget_recall(tail);
    tail->waiting = false;
    if (!tail->recall) {
        tail->overwritten |= !mark_fits(&tail->mark, tail->file);
        if (tail->overwritten || compare_bytes(tails, index))
            return;
        if (!tail->log->count && !tail->known && !tail->doubtful && !tail->optional) {
            begin_log(tails, index);
            return;
        }
    }
    if (scan(tails, tail, most))
        conclude(tails, index);
}
