#include "input/repeats.h"

#include "base/digest.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

struct repeat {
    uint64_t digest;
    double time;
};

static uint64_t digest_without_time(struct buffer *room, const struct observation *observation)
{
    struct span line = observation->line;
    char *text = memcpy(buffer_reserve(room, line.length), line.at, line.length);
    for (size_t i = 0; i < observation->time_count; i++) {
        /* It points into the line, unless that had escapes. */
        struct span time = observation->values[observation->time_fields[i]].text;
        uintptr_t place = (uintptr_t)time.at - (uintptr_t)line.at;
        char *at =
            place < line.length ? text + place : memmem(text, line.length, time.at, time.length);
        if (at)
            memset(at, '\0', time.length);
    }
    size_t kept = 0;
    for (size_t i = 0; i < line.length; i++)
        if (text[i])
            text[kept++] = text[i];
    return digest_of(text, kept);
}

bool repeats_seen(struct repeats *repeats, const struct observation *observation, uint64_t origin,
                  double time, double window)
{
    uint64_t digest = digest_without_time(&repeats->text, observation) + origin;
    if (!repeats->sightings)
        repeats->sightings = memory_new(REPEATS_KEPT, sizeof *repeats->sightings);
    for (size_t i = 0; i < repeats->count; i++)
        if (repeats->sightings[i].digest == digest &&
            fabs(time - repeats->sightings[i].time) <= window)
            return true;
    repeats->sightings[repeats->next] = (struct repeat){digest, time};
    repeats->next = (repeats->next + 1) % REPEATS_KEPT;
    repeats->count += repeats->count < REPEATS_KEPT;
    return false;
}

size_t repeats_held(const struct repeats *repeats)
{
    return repeats->text.capacity + repeats->count * sizeof *repeats->sightings;
}

void repeats_archive(struct repeats *repeats, struct archive *archive)
{
    archive_size(archive, &repeats->count, REPEATS_KEPT);
    archive_size(archive, &repeats->next, REPEATS_KEPT - 1);
    if (repeats->count && !repeats->sightings)
        repeats->sightings = memory_new(REPEATS_KEPT, sizeof *repeats->sightings);
    for (size_t i = 0; i < repeats->count; i++) {
        archive_integer(archive, &repeats->sightings[i].digest);
        archive_numbers(archive, &repeats->sightings[i].time, 1);
    }
}

void repeats_free(struct repeats *repeats)
{
    free(repeats->sightings);
    buffer_free(&repeats->text);
}
