#include "follow/lineage.h"

#include "base/memory.h"
#include "system/clock.h"
#include "system/disk.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Devices may be numbered differently at each boot. */
static bool is_same_file(const struct tail *tail, const struct file_facts *facts, const char *path)
{
    struct file_facts known = tail->facts;
    if ((tail->restored || tail->presence == PRESENCE_MISSING) &&
        ((known.born && facts->born) || strcmp(path, tail->path) == 0))
        known.device = facts->device;
    return file_facts_same(&known, facts);
}

/* What cannot be checked now counts as intact: every read checks again. */
static bool is_intact(const struct tail *tail, const struct file_facts *facts, const char *path)
{
    if (tail->overwritten)
        return false;
    if (facts->size == tail->facts.size && facts->modified == tail->facts.modified)
        return true;
    if (tail->file >= 0)
        return mark_fits(&tail->mark, tail->file);
    int file = file_facts_open(facts, path);
    bool intact = file < 0 || mark_fits(&tail->mark, file);
    if (file >= 0)
        close(file);
    return intact;
}

static void note_change(struct tails *tails, struct tail *tail, enum presence presence)
{
    tail->presence = presence;
    tail->active_at = clock_now();
    tails->revision++;
    if (tail->pattern)
        tail->pattern->rotated = true;
}

static void place(struct tails *tails, struct tail *tail, const char *path,
                  const struct file_facts *facts)
{
    bool renamed = strcmp(tail->path, path) != 0;
    if (renamed || tail_is_absent(tail) || tail->facts.inode != facts->inode)
        note_change(tails, tail, PRESENCE_MOVED);
    else
        tail->presence = PRESENCE_STEADY;
    if (renamed) {
        char *copy = memory_text(path);
        tail_park(tail);
        free(tail->path);
        tail->path = copy;
        tail->retired = !tail_is_at_origin(tail);
        tail->rotated =
            tail->pattern && pattern_derives(tail->pattern, tail->log->path, tail->path, true);
    }
    /* No rotated file goes on growing under the name it was found with. */
    if (facts->size > tail->facts.size && tail_is_at_origin(tail) && tail->mark.offset)
        tail->retired = false;
    tail->facts = *facts;
    tail->accounted = tail->restored = false;
}

static void attach(struct tails *tails, struct tail *tail, struct sighting *sighting)
{
    if (tail->pattern != sighting->pattern)
        tail_park(tail);
    tail->pattern = sighting->pattern;
    tail->matched = sighting->matched;
    tail_set_folder(tail, sighting->folder);
    sighting->tail = tail;
    place(tails, tail, sighting->path, &sighting->facts);
}

static void lose_contents(struct tails *tails, struct tail *tail)
{
    tail_lose(tails, tail);
    note_change(tails, tail, PRESENCE_GONE);
}

static struct sighting *find_sighting(const struct survey *survey, const struct tail *tail)
{
    for (size_t i = survey_seek(survey, tail->facts.inode);
         i < survey->count && survey->sightings[i].facts.inode == tail->facts.inode; i++) {
        struct sighting *sighting = &survey->sightings[i];
        if (!sighting->tail && is_same_file(tail, &sighting->facts, sighting->path))
            return sighting;
    }
    return NULL;
}

static bool try_path(struct tails *tails, struct tail *tail, const char *path)
{
    struct file_facts facts;
    if (!path || !file_facts_read(&facts, AT_FDCWD, path) || !is_same_file(tail, &facts, path))
        return false;
    tail->matched = false;
    if (is_intact(tail, &facts, path))
        place(tails, tail, path, &facts);
    else
        lose_contents(tails, tail);
    return true;
}

/* For a file under a name that no pattern knows. */
static void search(struct tails *tails, struct tail *tail)
{
    if (try_path(tails, tail, tail->path))
        return;
    if (tail->presence != PRESENCE_MISSING) {
        char *renamed = survey_find_renamed(tail->path, tail->facts.inode);
        if (!try_path(tails, tail, renamed))
            note_change(tails, tail, PRESENCE_MISSING);
        free(renamed);
    } else if (tail->overwritten) {
        lose_contents(tails, tail);
    }
    if (tail->presence == PRESENCE_MISSING && tail->file >= 0)
        file_facts_read(&tail->facts, tail->file, "");
}

/* A file that has given nothing is looked at afresh when it comes to be the one being written. If
 * it was empty, whatever was copied from it in the meantime then comes before it. */
static bool is_renewed(const struct tail *tail, const struct sighting *sighting)
{
    if (tail->role != ROLE_NEW)
        return tail->role == ROLE_HISTORY && sighting->matched;
    if (strcmp(sighting->path, tail->log->path) != 0)
        return false;
    return tail->derived ||
           (!tail->mark.offset && sighting->facts.modified != tail->facts.modified);
}

/* What a copy has gained may have been counted from its original. */
static bool is_copied_again(const struct tail *tail, const struct file_facts *facts)
{
    return tail->role == ROLE_READ && tail->derived && facts->size > tail->facts.size;
}

static void locate(struct tails *tails, struct tail *tail, const struct survey *survey)
{
    if (!tail->facts.inode) {
        tail->presence = PRESENCE_GONE;
        return;
    }
    struct sighting *sighting = find_sighting(survey, tail);
    if (!sighting)
        search(tails, tail);
    else if (is_renewed(tail, sighting))
        tail_supersede(tails, tail);
    else if (is_intact(tail, &sighting->facts, sighting->path) &&
             !is_copied_again(tail, &sighting->facts))
        attach(tails, tail, sighting);
    else
        lose_contents(tails, tail);
}

bool lineage_locate(struct tails *tails, struct survey *survey)
{
    bool lost = false;
    for (size_t i = 0; i < tails->count; i++) {
        struct tail *tail = tails->items[i];
        bool present = !tail_is_absent(tail) && tail->facts.inode;
        locate(tails, tail, survey);
        if (present && tail_is_absent(tail)) {
            lost = true;
            /* Its writer had left it before the daemon stopped. */
            tail->restored &= !tails_neighbour(tails, i, +1);
        }
    }
    return lost;
}

/* An unknown file, and the log from whose name its own seems made. */
struct newcomer {
    struct sighting *sighting;
    char *log; /* or NULL */
    struct origin origin;
};

static bool has_lost_file(const struct tails *tails, const char *path)
{
    const struct logbook *log = logbooks_find(&tails->logbooks, path);
    for (size_t i = 0; log && i < tails->count; i++) {
        if (tails->items[i]->log == log && tail_is_absent(tails->items[i]))
            return true;
    }
    return false;
}

/* Where the pattern captures a name, probe-x.csv is another sensor than probe.csv. */
static bool is_other_sensor(const struct sighting *sighting, const struct origin *origin)
{
    if (origin->rotated || origin->extended || !sighting->matched)
        return false;
    char *own = memory_format("%s%s", sighting->folder, disk_name_of(sighting->path));
    char *other = memory_format("%s%s", sighting->folder, origin->name);
    bool same = pattern_same_fields(sighting->pattern, own, other);
    free(own);
    free(other);
    return !same;
}

static struct newcomer trace(const struct tails *tails, struct sighting *sighting)
{
    struct newcomer best = {.sighting = sighting};
    const char *name = disk_name_of(sighting->path);
    for (struct origin origin = {0}; pattern_next_origin(sighting->pattern, name, &origin);) {
        if (is_other_sensor(sighting, &origin))
            continue;
        char *log = memory_format("%.*s/%s", (int)sighting->home, sighting->path, origin.name);
        bool exists = logbooks_find(&tails->logbooks, log) || access(log, F_OK) == 0;
        bool own = !origin.extended && !origin.rotated && has_lost_file(tails, sighting->path);
        if ((exists && !own) || (!sighting->matched && !best.log)) {
            free(best.log);
            best = (struct newcomer){sighting, log, origin};
            if (exists)
                break;
        } else {
            free(log);
        }
    }
    return best;
}

/* Rotated files precede the live one, whatever late writes and the clock say. Copies follow it. */
static int rank(const struct newcomer *newcomer)
{
    return !newcomer->log ? 1 : newcomer->origin.rotated ? 0 : 2;
}

static int compare_age(const void *left, const void *right)
{
    const struct newcomer *a = left, *b = right;
    int order[] = {COMPARE(rank(a), rank(b)), COMPARE(b->origin.generation, a->origin.generation),
                   COMPARE(a->sighting->facts.modified, b->sighting->facts.modified)};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        if (order[i])
            return order[i];
    }
    return strverscmp(a->sighting->path, b->sighting->path);
}

/* A backup is examined before the files written after it, whose rows would push its own out of the
 * logbook. */
static void bring_backups_forward(struct newcomer *newcomers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct newcomer backup = newcomers[i];
        for (size_t k = 0; backup.origin.extended && !backup.origin.rotated && k < i; k++) {
            const struct sighting *other = newcomers[k].sighting;
            if (other->facts.modified >= backup.sighting->facts.modified &&
                strcmp(newcomers[k].log ? newcomers[k].log : other->path, backup.log) == 0) {
                memmove(newcomers + k + 1, newcomers + k, (i - k) * sizeof backup);
                newcomers[k] = backup;
                break;
            }
        }
    }
}

/* So that it is known again by the bytes that are being passed over. */
static void mark_end(struct tail *tail)
{
    int file = tail_reopen(tail);
    mark_take(&tail->mark, file, tail->facts.size);
    if (file >= 0)
        close(file);
}

static void adopt(struct tails *tails, const struct newcomer *newcomer)
{
    struct sighting *sighting = newcomer->sighting;
    const struct pattern *pattern = sighting->pattern;
    struct tail *tail = tails_add(tails);
    tail->role = ROLE_NEW;
    tail->path = memory_text(sighting->path);
    tail_join(tails, tail, newcomer->log ? newcomer->log : sighting->path);
    tail->derived = newcomer->log;
    tail->rotated = newcomer->origin.rotated;
    tail->optional = !sighting->matched && !tail->rotated;
    tail->doubtful =
        tail->derived && !newcomer->origin.extended && (sighting->matched || !tail->rotated);
    tail->retired = !sighting->matched || newcomer->origin.generation;
    attach(tails, tail, sighting);
    const struct tail *elder = tails->elder ? tails_find(tails->elder, &tail->facts) : NULL;
    if (elder && elder->role != ROLE_HISTORY) {
        tail->first = elder->first;
    } else if (!sighting->matched &&
               (!pattern->surveyed || tail->facts.modified < tails->upgraded_at)) {
        tail->role = ROLE_HISTORY;
        mark_end(tail);
    } else if (!pattern->surveyed && pattern->config->start_at_end) {
        tail->first = tail->facts.size;
        mark_end(tail);
    }
}

void lineage_adopt(struct tails *tails, struct survey *survey)
{
    struct newcomer *newcomers = NULL;
    size_t count = 0, capacity = 0;
    for (size_t i = 0; i < survey->count; i++) {
        if (survey->sightings[i].tail)
            continue;
        newcomers = memory_grow(newcomers, count, &capacity, sizeof *newcomers);
        newcomers[count++] = trace(tails, &survey->sightings[i]);
    }
    if (count)
        qsort(newcomers, count, sizeof *newcomers, compare_age);
    bring_backups_forward(newcomers, count);
    for (size_t i = 0; i < count; i++) {
        adopt(tails, &newcomers[i]);
        free(newcomers[i].log);
    }
    free(newcomers);
    if (survey->deep)
        tails->upgraded_at = 0;

    for (size_t i = 0; i < tails->count; i++) {
        struct tail *tail = tails->items[i];
        if (!tail_is_absent(tail) || tail->accounted)
            continue;
        /* A copy that was of no use may now have the only record of some rows. */
        for (size_t k = 0; k < tails->count; k++) {
            struct tail *other = tails->items[k];
            other->pending |= other->log == tail->log && other->role == ROLE_NEW &&
                              !tail_is_absent(other) && other->pattern;
        }
    }
}

static const char *describe_loss(const struct tail *tail)
{
    bool gone = tail->presence == PRESENCE_GONE;
    if (tail->role == ROLE_HISTORY || (tail->role == ROLE_NEW && tail->derived))
        return NULL;
    if (tail->facts.size > (tail->role == ROLE_NEW ? tail->known : tail->mark.offset))
        return gone ? "was truncated before it was read to its end"
                    : "vanished before it was read to its end";
    if (tail->restored && !tail->retired && tail_is_at_origin(tail))
        return gone
                   ? "was truncated while the daemon was down; any lines added before that are lost"
                   : "vanished while the daemon was down; any lines added before that are lost";
    if (gone && !tail->finished && mark_is_within_line(&tail->mark))
        return "was truncated in the middle of a line";
    return NULL;
}

static bool may_be_filled(const struct tails *tails, size_t index)
{
    const struct tail *lost = tails->items[index];
    double last_loss = -INFINITY;
    for (size_t i = 0; i < tails->count; i++) {
        const struct tail *tail = tails->items[i];
        if (tail->log != lost->log)
            continue;
        if (tail->role == ROLE_NEW && (tail->pending || tail->recall))
            return true;
        if (tail_is_absent(tail) && !(tail->restored && tail->presence == PRESENCE_MISSING))
            last_loss = fmax(last_loss, tail->active_at);
    }
    return clock_now() - last_loss < REWRITE_PAUSE && !tails_neighbour(tails, index, +1);
}

void lineage_account(struct tails *tails)
{
    for (size_t i = 0; i < tails->count; i++) {
        struct tail *tail = tails->items[i];
        if (!tail_is_absent(tail) || tail->accounted || tail->file >= 0 || may_be_filled(tails, i))
            continue;
        const char *loss = tail->pattern ? describe_loss(tail) : NULL;
        if (loss)
            pattern_report_gap(tail->pattern, tail->path, loss);
        tail->finished |= tail->presence == PRESENCE_GONE;
        tail->accounted = true;
        tails->revision++;
    }
}
