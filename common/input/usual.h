/* The range in which a field's recent values lie. All zeros has had none. */
#ifndef INPUT_USUAL_H
#define INPUT_USUAL_H

#include "base/archive.h"

#include <math.h>

enum { USUAL_WITNESSES = 3 }; /* values, before which none is far */

struct usual {
    double low, high;
    size_t count; /* up to USUAL_WITNESSES */
};

static inline void usual_note(struct usual *usual, double value)
{
    /* Slowly enough to remember a daily peak, but one absurd value must not last for ever. */
    double shrink = (usual->high - usual->low) / 4096;
    double low = usual->low + shrink, high = usual->high - shrink;
    usual->low = value < low || !usual->count ? value : low;
    usual->high = value > high || !usual->count ? value : high;
    usual->count += usual->count < USUAL_WITNESSES;
}

/* Outside the range by more than its width. A steady field has not shown how it moves, so it is
 * allowed a quarter of its level. */
static inline bool usual_is_far(const struct usual *usual, double value)
{
    if (usual->count < USUAL_WITNESSES || (value >= usual->low && value <= usual->high))
        return false;
    double margin = fmax(usual->high - usual->low, fmax(-usual->low, usual->high) / 4);
    return value < usual->low - margin || value > usual->high + margin;
}

static inline void usual_archive(struct usual *usual, struct archive *archive)
{
    archive_numbers(archive, &usual->low, 1);
    archive_numbers(archive, &usual->high, 1);
    archive_size(archive, &usual->count, USUAL_WITNESSES);
}

#endif
