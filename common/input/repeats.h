/* Recognises a line that has just been seen, as radios send each reading several times. All zeros
 * has seen none. */
#ifndef INPUT_REPEATS_H
#define INPUT_REPEATS_H

#include "input/observation.h"

enum { REPEATS_KEPT = 256 }; /* different lines, the latest */

struct repeats {
    struct repeat *sightings; /* a ring */
    size_t count, next;
    struct buffer text;
};

/* Whether a line that differs at most in its time, and has the same `origin`, counted within
 * `window` seconds of `time`. If not, this one is noted as having counted. */
bool repeats_seen(struct repeats *repeats, const struct observation *observation, uint64_t origin,
                  double time, double window);
size_t repeats_held(const struct repeats *repeats);
void repeats_archive(struct repeats *repeats, struct archive *archive);
void repeats_free(struct repeats *repeats);

#endif
