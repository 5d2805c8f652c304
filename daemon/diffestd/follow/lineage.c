#include "follow/lineage.h"

#include "base/memory.h"
#include "system/clock.h"
#include "system/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int open_sighting(const struct sighting *sighting, struct survey *survey)
{
    int file = file_facts_open(&sighting->facts, sighting->path);
    survey->outdated |= file < 0 && errno == ENOENT;
    return file;
}

static void close_file(int file)
{
    if (file >= 0)
        close(file);
}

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
    if (tail->role == ROLE_COPY)
        return false;
    if (tail->file >= 0)
        return mark_fits(&tail->mark, tail->file);
    int file = file_facts_open(facts, path);
    bool intact = file < 0 || mark_fits(&tail->mark, file);
    close_file(file);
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
    if (renamed || tail->presence >= PRESENCE_MISSING || tail->facts.inode != facts->inode)
        note_change(tails, tail, PRESENCE_MOVED);
    else
        tail->presence = PRESENCE_STEADY;
    if (renamed) {
        char *copy = memory_text(path);
        free(tail->path);
        tail->path = copy;
        tail->retired = strcmp(path, tail->origin) != 0;
    }
    tail->shrunk |= facts->size < tail->facts.size && tail->presence == PRESENCE_STEADY;
    tail->facts = *facts;
    tail->accounted = tail->deleted = tail->overwritten = false;
}

static void attach(struct tails *tails, struct tail *tail, struct sighting *sighting)
{
    if (tail->pattern != sighting->pattern)
        tail_park(tail);
    tail->pattern = sighting->pattern;
    tail->matched = sighting->matched;
    sighting->tail = tail;
    place(tails, tail, sighting->path, &sighting->facts);
}

static void lose_contents(struct tails *tails, struct tail *tail)
{
    tail_close(tails, tail);
    tail->facts.inode = 0;
    tail->pending = false;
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
}

/* A file that is not being read is looked at afresh when its name says that it should be. */
static bool is_promoted(const struct tail *tail, const struct sighting *sighting)
{
    return tail->role == ROLE_HISTORY ? sighting->matched
                                      : tail->role == ROLE_COPY && !sighting->origin;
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
    else if (is_intact(tail, &sighting->facts, sighting->path) && !is_promoted(tail, sighting))
        attach(tails, tail, sighting);
    else
        lose_contents(tails, tail);
}

/* The file that is being read at a path, if nothing has happened to it. */
static struct tail *find_steady(const struct tails *tails, const char *path)
{
    for (size_t i = tails->count; path && i--;) {
        struct tail *tail = tails->items[i];
        if (tail->presence == PRESENCE_STEADY && tail->role == ROLE_READ &&
            strcmp(tail->path, path) == 0)
            return tail;
    }
    return NULL;
}

static bool is_truncated(const struct tail *tail)
{
    return tail->role == ROLE_READ && tail->presence == PRESENCE_GONE && !tail->accounted;
}

/* Whether a tail goes on in an unknown file. */
static bool goes_on_in(const struct tail *tail, const struct sighting *sighting, int file)
{
    if (tail->role == ROLE_COPY)
        return false;
    bool rotated = sighting->origin && strcmp(sighting->origin, tail->path) == 0;
    if (rotated && tail->role == ROLE_READ &&
        (tail->presence == PRESENCE_STEADY || is_truncated(tail)))
        return mark_fits(&tail->mark, file);
    /* Replaced by rsync or an editor, or moved to another disk. A reused inode is neither. */
    return tail->presence == PRESENCE_MISSING && !tail->deleted &&
           tail->facts.inode != sighting->facts.inode &&
           (rotated || strcmp(disk_name_of(tail->path), disk_name_of(sighting->path)) == 0) &&
           mark_is_distinctive(&tail->mark) && mark_fits(&tail->mark, file);
}

static void move_to(struct tails *tails, struct tail *tail, struct sighting *sighting,
                    struct survey *survey)
{
    if (sighting->tail)
        lose_contents(tails, sighting->tail);
    for (size_t i = 0; i < survey->count; i++) {
        if (survey->sightings[i].tail == tail)
            survey->sightings[i].tail = NULL;
    }
    tail->continued |= tail->presence != PRESENCE_MISSING;
    tail_close(tails, tail);
    attach(tails, tail, sighting);
}

static struct tail *adopt(struct tails *tails, struct sighting *sighting, enum role role)
{
    struct tail *tail = tails_add(tails);
    tail->role = role;
    tail->path = memory_text(sighting->path);
    tail->origin = memory_text(sighting->origin ? sighting->origin : sighting->path);
    /* With no probe.csv, probe.1.csv and probe.2.csv are different sensors, both still writing. */
    tail->retired = !sighting->matched || (sighting->generation && access(tail->origin, F_OK) == 0);
    attach(tails, tail, sighting);
    if (role != ROLE_READ) {
        int file = file_facts_open(&tail->facts, tail->path);
        mark_take(&tail->mark, file, tail->facts.size);
        close_file(file);
    }
    return tail;
}

static bool is_copy_of_origin(const struct tails *tails, const struct sighting *sighting, int file)
{
    const struct tail *steady = find_steady(tails, sighting->origin);
    int original = steady ? file_facts_open(&steady->facts, steady->path) : -1;
    struct mark end;
    bool copy =
        original >= 0 && mark_take(&end, file, sighting->facts.size) && mark_fits(&end, original);
    close_file(original);
    return copy;
}

static void claim(struct tails *tails, struct sighting *sighting, struct survey *survey)
{
    int file = open_sighting(sighting, survey);
    if (file < 0)
        return;
    if (is_copy_of_origin(tails, sighting, file))
        adopt(tails, sighting, ROLE_COPY);
    for (size_t i = tails->count; !sighting->tail && i--;) {
        if (goes_on_in(tails->items[i], sighting, file))
            move_to(tails, tails->items[i], sighting, survey);
    }
    close(file);
}

/* A known copy takes over once its original no longer has its bytes. An old backup does not, since
 * the original's mark lies beyond its end. */
static void claim_known_copies(struct tails *tails, struct survey *survey)
{
    for (size_t i = 0; i < tails->count; i++) {
        struct tail *tail = tails->items[i];
        for (size_t k = 0; k < survey->count && (tail->shrunk || is_truncated(tail)); k++) {
            struct sighting *sighting = &survey->sightings[k];
            if (!sighting->tail || sighting->tail->role != ROLE_COPY)
                continue;
            int file = open_sighting(sighting, survey);
            if (file >= 0 && !is_copy_of_origin(tails, sighting, file) &&
                goes_on_in(tail, sighting, file))
                move_to(tails, tail, sighting, survey);
            close_file(file);
        }
    }
}

/* Lines written between the copy and the truncation are in no copy, but we may have read them.
 * Then the copy ends before the mark, and has nothing new. */
static void claim_short_copy(struct tails *tails, struct sighting *sighting, struct survey *survey)
{
    for (size_t i = tails->count; sighting->origin && !sighting->tail && i--;) {
        struct tail *tail = tails->items[i];
        if (!is_truncated(tail) || strcmp(tail->path, sighting->origin) != 0)
            continue;
        int file = open_sighting(sighting, survey);
        if (file >= 0 && mark_may_extend(&tail->mark, file, sighting->facts.size) &&
            mark_take(&tail->mark, file, sighting->facts.size))
            move_to(tails, tail, sighting, survey);
        close_file(file);
    }
}

/* A rotated file that was never seen is a missed generation only if there has been a rotation. */
static void adopt_unknown(struct tails *tails, struct sighting *sighting, struct survey *survey)
{
    (void)survey;
    const struct pattern *pattern = sighting->pattern;
    bool history =
        !sighting->matched && (!pattern->surveyed || find_steady(tails, sighting->origin));
    struct tail *tail = adopt(tails, sighting, history ? ROLE_HISTORY : ROLE_READ);
    if (!pattern->surveyed && pattern->config->start_at_end)
        tail->first = tail->facts.size;
}

static int compare_age(const void *left, const void *right)
{
    const struct sighting *a = *(struct sighting *const *)left,
                          *b = *(struct sighting *const *)right;
    /* A rotated file precedes the live one, whatever late writes and the clock say. */
    if (!a->origin != !b->origin)
        return a->origin ? -1 : 1;
    if (a->generation != b->generation)
        return a->generation > b->generation ? -1 : 1;
    if (a->facts.modified != b->facts.modified)
        return a->facts.modified < b->facts.modified ? -1 : 1;
    return strverscmp(a->path, b->path);
}

typedef void visit(struct tails *tails, struct sighting *sighting, struct survey *survey);

static void visit_unknown(struct tails *tails, struct survey *survey, visit *visit)
{
    struct sighting **unknown = memory_new(survey->count + 1, sizeof(struct sighting *));
    size_t count = 0;
    for (size_t i = 0; i < survey->count; i++) {
        if (!survey->sightings[i].tail)
            unknown[count++] = &survey->sightings[i];
    }
    qsort(unknown, count, sizeof(struct sighting *), compare_age);
    for (size_t i = 0; i < count && !survey->outdated; i++)
        visit(tails, unknown[i], survey);
    free(unknown);
}

static const char *describe_loss(const struct tails *tails, size_t index)
{
    const struct tail *tail = tails->items[index];
    bool gone = tail->presence == PRESENCE_GONE;
    if (tail->facts.size > tail->mark.offset)
        return gone ? "was truncated before it was read to its end"
                    : "vanished before it was read to its end";
    if (tail->restored && !tail->retired && !tails_neighbour(tails, index, +1))
        return gone
                   ? "was truncated while the daemon was down; any lines added before that are lost"
                   : "vanished while the daemon was down; any lines added before that are lost";
    if (gone && !tail->finished && mark_is_within_line(&tail->mark))
        return "was truncated in the middle of a line";
    return NULL;
}

static void account(struct tails *tails, size_t index)
{
    struct tail *tail = tails->items[index];
    if (tail->presence < PRESENCE_MISSING || tail->accounted || tail->file >= 0)
        return;
    const char *loss =
        tail->role == ROLE_READ && tail->pattern ? describe_loss(tails, index) : NULL;
    if (loss)
        pattern_report_gap(tail->pattern, tail->path, loss);
    tail->finished |= tail->presence == PRESENCE_GONE;
    tail->accounted = true;
}

void lineage_locate(struct tails *tails, struct survey *survey)
{
    for (size_t i = 0; i < tails->count; i++)
        locate(tails, tails->items[i], survey);
}

bool lineage_settle(struct tails *tails, struct survey *survey)
{
    claim_known_copies(tails, survey);
    visit_unknown(tails, survey, claim);
    visit_unknown(tails, survey, claim_short_copy);
    visit_unknown(tails, survey, adopt_unknown);
    if (survey->outdated)
        return false;
    for (size_t i = 0; i < tails->count; i++) {
        account(tails, i);
        tails->items[i]->restored = tails->items[i]->shrunk = false;
    }
    return true;
}
