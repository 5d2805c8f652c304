/* Where most units lie in one quantity, and which lie outside: the test behind `odd`. */
#ifndef ALERT_MAJORITY_H
#define ALERT_MAJORITY_H

#include <stdbool.h>
#include <stddef.h>

/* One unit's own estimate, with its standard error. Both are finite. */
struct measure {
    double value, error;
};

struct majority {
    size_t count;   /* of the units compared; 0 if they were too few to have a majority */
    double centre;  /* of those that are not outside */
    double scatter; /* their standard deviation: errors and natural spread together */
    double spread;  /* the part of that which errors do not explain */
    double reach;   /* how many standard deviations away the outside begins */
};

/* Takes every unit's measure, that of the unit to be judged too. A minority is at most a quarter of
 * them, or in a small fleet a third; any more widen the scatter, so that nobody is outside. */
struct majority majority_find(const struct measure *measures, size_t count);
/* How far from the centre a measure with this error may lie. It is odd beyond that. */
double majority_bound(const struct majority *majority, double error);

/* One number that describes a unit, beside the same for its fleet. */
struct trait {
    const char *parameter, *label; /* such as "mean" and "temperature"; the label may be NULL */
    /* What the measures are of: the parameter, its root, or its logarithm. A variance is given as
     * the logarithm of its root, and is odd only if it is high. */
    enum trait_scale { TRAIT_PLAIN, TRAIT_ROOT, TRAIT_LOG, TRAIT_VARIANCE } scale;
    struct measure own;
    struct majority majority;
    double tolerance; /* in the parameter's own units */
    bool provisional; /* it may rest on a part of a cycle, so it waits until a day has been seen */
};

#endif
