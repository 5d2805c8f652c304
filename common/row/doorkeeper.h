/* Who gets a place in a full table of units. Radios invent names, so a value must keep coming, and
 * then takes the place of one with a weaker claim. All zeros has seen nobody. */
#ifndef ROW_DOORKEEPER_H
#define ROW_DOORKEEPER_H

#include "base/archive.h"
#include "input/lookup.h"

enum {
    SIGHTINGS_ESTABLISHED = 4, /* one more than radios usually repeat a message */
    SIGHTINGS_PROVEN = 16,     /* more than a passing car's tyre sensor gets; counting stops here */
};

struct claim {
    size_t sightings;
    double silence; /* in seconds */
};

/* A full table, oldest first. */
struct claims {
    size_t count;
    struct claim (*at)(const void *context, size_t index);
    const void *context;
    double patience; /* the silence after which even a proven unit makes way */
};

struct doorkeeper {
    struct stranger *strangers; /* NULL until the table fills */
    size_t bar; /* fewer sightings cannot get in. Set it to 0 when time passes or a unit comes */
};

/* Notes a sighting of a value that has no place. Returns the unit that is to make way, and sets how
 * often the value was seen before; or returns LOOKUP_NONE. */
size_t doorkeeper_admit(struct doorkeeper *keeper, struct span value, const struct claims *claims,
                        size_t *earlier);
/* So that a restored table admits what the original would. */
void doorkeeper_archive(struct doorkeeper *keeper, struct archive *archive);
void doorkeeper_free(struct doorkeeper *keeper);

#endif
