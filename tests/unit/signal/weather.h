/* Generated fleets under one or two climates, and a panel that watches them. */
#ifndef TESTS_SIGNAL_WEATHER_H
#define TESTS_SIGNAL_WEATHER_H

#include "../unit.h"
#include "base/limits.h"
#include "base/random.h"
#include "signal/panel.h"

/* Set the first group of members, and call weather_start(). */
struct weather {
    size_t count;
    size_t climates;    /* units take turns in them; 0 for one */
    double swing;       /* the sd of the weather, which lasts for days */
    double daily;       /* the amplitude of the day's course */
    double noise;       /* each unit's own sd */
    double persistence; /* of that noise, from hour to hour */
    bool solar;         /* readings are a gain times the sun, and 0 at night */

    struct random random;
    struct panel *panel;
    double hour, climate[2], own[LIMIT_PANEL];
    double truth[LIMIT_PANEL], readings[LIMIT_PANEL];
    double faults[LIMIT_PANEL]; /* added to each reading; NAN silences it */
    double gains[LIMIT_PANEL];
    size_t raised[LIMIT_PANEL]; /* how often each was found faulty */
};

void weather_start(struct weather *weather, uint64_t seed);
/* Moves on by an hour, without showing it to the panel. */
void weather_draw(struct weather *weather);
void weather_run(struct weather *weather, size_t hours);
/* Runs until the unit is in that state, and returns the hours, or `most` if it never is. */
size_t weather_until(struct weather *weather, size_t unit, enum chart_state state, size_t most);
size_t weather_raised(const struct weather *weather);

void add_charts(Suite *suite);
void add_faults(Suite *suite);
void add_kinds(Suite *suite);
void add_learning(Suite *suite);
void add_periods(Suite *suite);

#endif
