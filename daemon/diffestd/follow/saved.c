#include "follow/saved.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static void archive_format_1(struct tails *tails, struct tail *tail, struct archive *archive)
{
    archive_text(archive, &tail->path);
    char *origin = archive_loading(archive) ? NULL : tail->log->path;
    archive_text(archive, &origin);
    if (archive_loading(archive)) {
        tail_join(tails, tail, origin);
        free(origin);
    }
    size_t role = tail->role;
    archive_size(archive, &role, ROLE_NEW);
    tail->role = (enum role)role;
    uint64_t *numbers[] = {&tail->facts.device, &tail->facts.inode,    &tail->facts.born,
                           &tail->facts.size,   &tail->facts.modified, &tail->first};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        archive_integer(archive, numbers[i]);
    bool *flags[] = {&tail->matched,  &tail->retired,   &tail->continued,
                     &tail->finished, &tail->accounted, &tail->counted};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        archive_flag(archive, flags[i]);
    mark_archive(&tail->mark, archive);
    archive_buffer(archive, tail_saved_stream(tail));
}

static void archive_skipped(struct ranges *skipped, struct archive *archive)
{
    archive_size(archive, &skipped->count, archive->left / sizeof(struct range));
    if (archive_loading(archive) && skipped->count)
        skipped->items = memory_new(skipped->capacity = skipped->count, sizeof(struct range));
    for (size_t i = 0; i < skipped->count; i++) {
        archive_integer(archive, &skipped->items[i].start);
        archive_integer(archive, &skipped->items[i].end);
    }
}

/* What format 2 has added. A logbook follows the first of its tails. */
static void archive_format_2(struct tails *tails, struct tail *tail, struct archive *archive)
{
    bool *flags[] = {&tail->derived, &tail->rotated, &tail->doubtful, &tail->optional, &tail->twin};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        archive_flag(archive, flags[i]);
    archive_text(archive, &tail->folder);
    archive_integer(archive, &tail->known);
    archive_integer(archive, &tail->logged);
    archive_skipped(&tail->skipped, archive);
    if (!tail->mark.offset)
        mark_archive(&tail->examined, archive);
    archive_buffer(archive, &tail->cutter.partial);
    if (!tail->log->archived)
        logbook_archive(&tails->logbooks, tail->log, archive);
    tail->log->archived = true;
}

/* The bytes of a mark give the logbook its latest rows, and show that there were more. */
static void upgrade(struct tails *tails, struct tail *tail)
{
    tail->rotated = !tail_is_at_origin(tail);
    tail->derived = tail->rotated && tail->role != ROLE_READ;
    tail->log->counted |= tail->counted;
    if (tail->facts.modified > tails->upgraded_at)
        tails->upgraded_at = tail->facts.modified;
    if (tail->role == ROLE_NEW)
        tail->known = tail->mark.offset;
    if (tail->role != ROLE_READ)
        return;
    if (!tail->mark.offset && !tail->first) {
        tail->role = ROLE_NEW;
        return;
    }
    struct span last = mark_last_bytes(&tail->mark), cut;
    size_t first = tail->log->count;
    if (last.length < tail->mark.offset)
        cutter_next(&tail->cutter, &last, &cut);
    logbook_note(&tails->logbooks, tail->log, &tail->cutter, last, 0);
    if (last.length < tail->mark.offset && first < tail->log->count) {
        uint64_t most = (tail->mark.offset - last.length) / 2;
        tail->log->rows += tail->log->landmarks[first].forgotten =
            most < UINT32_MAX ? (uint32_t)most : UINT32_MAX;
    }
    tail->logged = tail->log->rows;
}

void saved_archive(struct tails *tails, struct pattern *const *patterns, size_t pattern_count,
                   uint64_t format, struct archive *archive)
{
    size_t count = tails->count;
    archive_size(archive, &count, archive->left);
    for (size_t i = 0; i < count && !archive->failed; i++) {
        struct tail *tail = archive_loading(archive) ? tails_add(tails) : tails->items[i];
        size_t owner = 0;
        while (owner < pattern_count && patterns[owner] != tail->pattern)
            owner++;
        archive_size(archive, &owner, pattern_count);
        tail->pattern = owner < pattern_count ? patterns[owner] : NULL;
        tail->restored |= archive_loading(archive);
        archive_format_1(tails, tail, archive);
        if (format == 1)
            upgrade(tails, tail);
        else
            archive_format_2(tails, tail, archive);
        if (archive_loading(archive) && tail->role == ROLE_READ && !tail->counted)
            tail->unused_since = tail->active_at;
    }
    for (size_t i = 0; i < tails->count; i++)
        tails->items[i]->log->archived = false;
}
