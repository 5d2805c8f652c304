#include "row/roster.h"

#include "base/limits.h"
#include "base/memory.h"

#include <stdlib.h>

static const double long_silence = 3600;

static void free_record(struct roster *roster, struct roster_entry *entry)
{
    if (roster->release)
        roster->release(roster->context, entry);
    free(entry->name);
    free(entry);
}

static void remove_at(struct roster *roster, size_t index)
{
    struct roster_entry *entry = roster->records[index];
    lookup_remove(&roster->names, index);
    memmove(roster->records + index, roster->records + index + 1,
            (roster->names.count - index) * sizeof *roster->records);
    free_record(roster, entry);
}

static struct claim claim_at(const void *context, size_t index)
{
    const struct roster *roster = context;
    const struct roster_entry *entry = roster->records[index];
    return (struct claim){entry->sightings, roster->now - entry->heard};
}

/* Sets how often the value was seen before. */
static bool make_room(struct roster *roster, struct span name, double now, size_t *earlier)
{
    if (now > roster->now + 1) {
        roster->now = now;
        roster->doorkeeper.bar = 0;
    }
    struct claims claims = {roster->names.count, claim_at, roster, long_silence};
    size_t index = doorkeeper_admit(&roster->doorkeeper, name, &claims, earlier);
    if (index != LOOKUP_NONE)
        remove_at(roster, index);
    return index != LOOKUP_NONE;
}

static const struct refusal *admit(struct roster *roster, struct span name, double now)
{
    _Static_assert(LIMIT_ROSTER == 8192, "the message names the limit");
    static const struct refusal full = {REJECT_TOO_MANY_INSTANCES, NULL,
                                        "the limit is 8192 values within an hour"};
    size_t earlier = 0;
    if (!row_unit_fits(name))
        return &row_unit_unfit;
    if (roster->names.count == LIMIT_ROSTER && !make_room(roster, name, now, &earlier))
        return &full;
    struct roster_entry *entry = memory_new(1, roster->record_size);
    entry->name = memcpy(memory_new(name.length + 1, 1), name.at, name.length);
    entry->sightings = earlier;
    roster->doorkeeper.bar = 0;
    size_t index = lookup_add(&roster->names, span_of(entry->name));
    roster->records = memory_resize(roster->records, index + 1, sizeof *roster->records);
    roster->records[index] = entry;
    return NULL;
}

void *roster_visit(struct roster *roster, struct span name, double now,
                   const struct refusal **refusal)
{
    size_t index = lookup_follow(&roster->names, name);
    if (index == LOOKUP_NONE) {
        if ((*refusal = admit(roster, name, now)))
            return NULL;
        index = roster->names.count - 1;
    }
    struct roster_entry *entry = roster->records[index];
    entry->heard = now;
    entry->sightings += entry->sightings < SIGHTINGS_PROVEN;
    return entry;
}

void roster_forget(struct roster *roster, const char *name)
{
    if (name) {
        size_t index = lookup_find(&roster->names, span_of(name));
        if (index != LOOKUP_NONE)
            remove_at(roster, index);
        return;
    }
    for (size_t i = 0; i < roster->names.count; i++)
        free_record(roster, roster->records[i]);
    free(roster->records);
    roster->records = NULL;
    lookup_free(&roster->names);
    doorkeeper_free(&roster->doorkeeper);
}

static void load_name(struct roster *roster, struct archive *archive, double now)
{
    char *name = NULL;
    const struct refusal *unused;
    size_t before = roster->names.count;
    archive_text(archive, &name);
    roster_visit(roster, span_of(name), now, &unused);
    free(name);
    archive->failed |= roster->names.count == before;
}

void roster_archive(struct roster *roster, struct archive *archive, double now,
                    void (*archive_record)(void *context, void *record, struct archive *archive))
{
    size_t count = roster->names.count;
    archive_size(archive, &count, LIMIT_ROSTER);
    for (size_t i = 0; i < count && !archive->failed; i++) {
        if (archive_loading(archive))
            load_name(roster, archive, now);
        else
            archive_text(archive, &((struct roster_entry *)roster->records[i])->name);
        if (archive->failed)
            return;
        struct roster_entry *entry = roster->records[i];
        archive_size(archive, &entry->sightings, SIGHTINGS_PROVEN);
        archive_record(roster->context, entry, archive);
    }
    doorkeeper_archive(&roster->doorkeeper, archive);
}
