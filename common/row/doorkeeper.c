#include "row/doorkeeper.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    STRANGERS = 32768, /* one is remembered until about so many others have come */
    STRANGERS_OF_FORMAT_1 = 4096,
    MOST_SIGHTINGS = 2 * SIGHTINGS_PROVEN,
};
/* The silence after which a unit that is not yet proven makes way. */
static const double SHORT_PATIENCE = 3600;

/* Only its hash is kept, so a flood costs no memory. */
struct stranger {
    uint32_t hash, sightings;
};

/* An established unit is not displaced by one that is merely a reading ahead. */
static size_t sightings_to_displace(size_t sightings)
{
    return sightings < SIGHTINGS_ESTABLISHED ? sightings + 1
           : sightings < SIGHTINGS_PROVEN    ? 2 * sightings
                                             : SIZE_MAX;
}

/* The oldest of those seen least, or else the one whose silence is most overdue. */
static size_t weakest(struct doorkeeper *keeper, const struct claims *claims, size_t sightings)
{
    size_t least = 0, fewest = SIZE_MAX, quietest = LOOKUP_NONE;
    double most = 0;
    for (size_t i = 0; i < claims->count; i++) {
        struct claim claim = claims->at(claims->context, i);
        double overdue = claim.silence -
                         (claim.sightings < SIGHTINGS_PROVEN ? SHORT_PATIENCE : claims->patience);
        if (claim.sightings < fewest) {
            fewest = claim.sightings;
            least = i;
        }
        if (overdue > most) {
            most = overdue;
            quietest = i;
        }
    }
    size_t bar = sightings_to_displace(fewest);
    bool by_silence = quietest != LOOKUP_NONE && bar > SIGHTINGS_ESTABLISHED;
    keeper->bar = by_silence ? SIGHTINGS_ESTABLISHED : bar;
    return sightings < keeper->bar ? LOOKUP_NONE : by_silence ? quietest : least;
}

static struct stranger *stranger_at(struct doorkeeper *keeper, uint32_t hash)
{
    if (!keeper->strangers)
        keeper->strangers = memory_new(STRANGERS, sizeof *keeper->strangers);
    return &keeper->strangers[hash / (UINT32_MAX / STRANGERS + 1)];
}

size_t doorkeeper_admit(struct doorkeeper *keeper, struct span value, const struct claims *claims,
                        size_t *earlier)
{
    uint32_t hash = lookup_hash(value);
    struct stranger *stranger = stranger_at(keeper, hash);
    if (stranger->hash != hash)
        *stranger = (struct stranger){.hash = hash};
    stranger->sightings += stranger->sightings < MOST_SIGHTINGS;
    size_t sightings = stranger->sightings;
    size_t index = sightings > 1 && sightings >= keeper->bar ? weakest(keeper, claims, sightings)
                                                             : LOOKUP_NONE;
    if (index != LOOKUP_NONE) {
        *earlier = sightings <= SIGHTINGS_PROVEN ? sightings - 1 : SIGHTINGS_PROVEN;
        *stranger = (struct stranger){0};
    }
    return index;
}

void doorkeeper_archive(struct doorkeeper *keeper, struct archive *archive)
{
    bool any = keeper->strangers;
    archive_flag(archive, &any);
    size_t count = !any ? 0 : archive_since(archive, 2) ? STRANGERS : STRANGERS_OF_FORMAT_1;
    for (size_t i = 0; i < count && !archive->failed; i++) {
        struct stranger one =
            archive_loading(archive) ? (struct stranger){0} : keeper->strangers[i];
        uint64_t both = (uint64_t)one.hash << 32 | one.sightings;
        archive_integer(archive, &both);
        one = (struct stranger){(uint32_t)(both >> 32), (uint32_t)both};
        archive->failed |= one.sightings > MOST_SIGHTINGS;
        if (one.sightings)
            *stranger_at(keeper, one.hash) = one;
    }
}

void doorkeeper_free(struct doorkeeper *keeper)
{
    free(keeper->strangers);
    *keeper = (struct doorkeeper){0};
}
