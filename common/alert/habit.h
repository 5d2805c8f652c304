/* How long something usually rests: a unit between its readings, or a field between its changes.
 * All zeros knows nothing. It keeps only the parts in use, since a node may hold tens of thousands.
 * Times and lengths are in seconds. */
#ifndef ALERT_HABIT_H
#define ALERT_HABIT_H

#include "base/archive.h"

#include <string.h>

enum { HABIT_OCTAVES = 24, HABIT_BREAKS = 10, HABIT_KNOWN = 16, HOUR = 3600, DAY = 24 * HOUR };

struct habit {
    double since; /* when the present rest began */
    size_t rests; /* that have ended, up to HABIT_KNOWN */
    /* By length, from a second up: the time spent in such rests, and the sum of their squares. */
    struct habit_octave {
        double spent, squares;
    } * octaves;
    uint32_t lowest, span; /* of the octaves that it has */
    double total;
    /* The last long rests, newest first. One that recurs each day or week is a night or weekend. */
    struct habit_break {
        double start, end;
    } * breaks; /* HABIT_BREAKS of them, or NULL */
};

/* Leaves it knowing nothing but `since`. */
void habit_clear(struct habit *habit);
/* Halves the weight of all that it has seen. */
void habit_fade(struct habit *habit);

static inline int habit_exponent(double length)
{
    uint64_t bits;
    memcpy(&bits, &length, sizeof bits);
    return (int)(bits >> 52) - 1023;
}

static inline size_t habit_octave_of(double length)
{
    int octave = habit_exponent(length);
    return octave < 0 ? 0 : octave < HABIT_OCTAVES ? (size_t)octave : HABIT_OCTAVES - 1;
}

/* For habit_octave(). */
__attribute__((cold)) void habit_widen(struct habit *habit, size_t octave);

static inline struct habit_octave *habit_octave(struct habit *habit, size_t octave)
{
    if (octave - habit->lowest >= habit->span)
        habit_widen(habit, octave);
    return &habit->octaves[octave - habit->lowest];
}

/* Learns from a rest. Inline, since every reading ends one or more. */
static inline void habit_add(struct habit *habit, double length)
{
    uint32_t known = (uint32_t)habit_exponent(length) - habit->lowest;
    struct habit_octave *octave = __builtin_expect(known < habit->span, true)
                                      ? &habit->octaves[known]
                                      : habit_octave(habit, habit_octave_of(length));
    octave->spent += length;
    octave->squares += length * length;
    if (habit->rests < HABIT_KNOWN)
        habit->rests++;
    habit->total += length;
}

/* The longest rest that is no cause for alarm at any hour. It is at least `least`. */
double habit_limit(const struct habit *habit, double least);
/* When the present rest, which is too long from `due` on, stops being one that also came a day or a
 * week before. `due` itself if it is none. */
double habit_excuse(const struct habit *habit, double due);
/* Ends a rest that was longer than `least`, at `time`. One that outlasted `allowed` is learned only
 * up to there, so that a fault teaches little, and a new way of life is learned by degrees. */
void habit_end_long(struct habit *habit, double time, double length, double least, double allowed);
/* Nothing was seen of it for so long, so its nights are to be expected that much later. */
void habit_skip(struct habit *habit, double length);
/* Whether it was well into a rest at a moment, having been in it for `length` or more. */
bool habit_rested(const struct habit *habit, double moment, double length);
void habit_archive(struct habit *habit, struct archive *archive);

#endif
