/* One unit's control chart: from its misfits, period by period, to whether it is sound.
 * A misfit is the reading less its expected value, in units of the fleet's scatter at the time. */
#ifndef SIGNAL_CHART_H
#define SIGNAL_CHART_H

#include "base/archive.h"

enum chart_state { CHART_SOUND, CHART_OFF, CHART_NOISY };

struct misfit {
    double period;
    bool moved;              /* the reading is not the last one again */
    double scaled;           /* against the fleet's scatter now */
    double gross;            /* the same, but never against less than its usual scatter */
    double excess, expected; /* in the user's units */
};

/* A stretch in which the misfits lean one way. */
struct excursion {
    double sum; /* a one-sided cumulative sum; the stretch ends when that falls to 0 */
    double start, periods;
    double misfit, excess, expected; /* recent means */
    double usual;                    /* the chart's, when it began */
};

/* All zeros is a new chart. Only the functions below change it. */
struct chart {
    enum chart_state state;
    struct chart_numbers {
        double periods;              /* judged so far */
        double average, usual;       /* of clipped misfits, and its usual size */
        double unclipped;            /* the same average, for telling whose fault it is */
        double spread;               /* the usual size of one misfit */
        double gross;                /* a cumulative sum of what no sound unit's misfits reach */
        double last, last_excess;    /* misfit */
        double jitter, usual_jitter; /* the sizes of steps between misfits */
        double noise;                /* the recent scatter of the excess */
        struct excursion low, high;

        /* While it is not sound. */
        struct excursion fault;
        double age; /* in periods in which its reading moved */
        double recovery;
    } of;
};

/* What the fleet holds each unit to. */
struct standard {
    double units;
    double usual;  /* the median of the charts' `usual`, which steadies a unit's own */
    double tide;   /* the share more evidence that it takes to be found low; if negative, high */
    double trifle; /* the share of the expected value under which a lean is no fault */
};

/* Whether it has seen enough to judge. */
bool chart_ready(const struct chart *chart);
/* Takes one period's misfit. A unit that is not sound may become so. */
void chart_add(struct chart *chart, const struct misfit *misfit, const struct standard *standard);
/* Over 1 if a sound unit is to be found faulty. */
double chart_alarm(const struct chart *chart, const struct standard *standard);
void chart_raise(struct chart *chart, const struct standard *standard, double period);
/* Keeps only this share of the evidence against a unit, as another's fault explains the rest. */
void chart_discount(struct chart *chart, double share);
void chart_archive(struct chart *chart, struct archive *archive);

#endif
