#include "alert/majority.h"

#include "base/memory.h"
#include "math/special.h"

#include <math.h>
#include <stdlib.h>

enum { FEWEST = 3, SMALL_FLEET = 12 };
/* A unit with this many times the usual error says nothing of the natural spread. */
static const double VAGUE = 3;

struct member_distance {
    double value, distance;
};

static int by_distance(const void *left, const void *right)
{
    const struct member_distance *a = left, *b = right;
    return a->distance != b->distance ? COMPARE(a->distance, b->distance)
                                      : COMPARE(a->value, b->value);
}

static size_t largest_minority(size_t count)
{
    size_t small = (count < SMALL_FLEET ? count : SMALL_FLEET) / 3;
    return count / 4 > small ? count / 4 : small;
}

/* Five standard deviations, and more where few units may have agreed by luck: close to Student's t
 * at one in 100,000 from five units on. Luck matters less if errors explain all the scatter. */
static double reach_of(size_t count, bool spread)
{
    double freedom = (double)count - 1;
    return fmin(5 + 10 / freedom + 200 / (freedom * freedom), spread ? 30 : 10);
}

/* Of `count` values, from their sum and sum of squares about `origin`. */
static struct majority describe(size_t count, double origin, double sum, double squares,
                                double error)
{
    double mean = sum / (double)count;
    double variance = fmax(squares - sum * mean, 0) / ((double)count - 1);
    return (struct majority){.count = count,
                             .centre = origin + mean,
                             .scatter = fmax(sqrt(variance), error),
                             .spread = sqrt(fmax(variance - error * error, 0)),
                             .reach = reach_of(count, variance > 4 * error * error)};
}

/* Grows the majority from the median outward, and stops at the first gap past which all the rest
 * are outside. So units that fail together cannot hide each other (Rosner's many-outlier test). */
static struct majority grow(const struct member_distance *members, size_t count, double median,
                            double error)
{
    double sum = 0, squares = 0;
    for (size_t taken = 1;; taken++) {
        double offset = members[taken - 1].value - median;
        sum += offset;
        squares += offset * offset;
        if (taken < count - largest_minority(count))
            continue;
        struct majority majority = describe(taken, median, sum, squares, error);
        if (taken == count ||
            fabs(members[taken].value - majority.centre) > majority_bound(&majority, error))
            return majority;
    }
}

struct majority majority_find(const struct measure *measures, size_t count)
{
    if (count < FEWEST)
        return (struct majority){0};
    double *numbers = memory_new(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = measures[i].error;
    double error = special_median(numbers, count);
    for (size_t i = 0; i < count; i++)
        numbers[i] = measures[i].value;
    double median = special_median(numbers, count);
    free(numbers);

    struct member_distance *members = memory_new(count, sizeof *members);
    size_t sharp = 0;
    for (size_t i = 0; i < count; i++) {
        double distance = fabs(measures[i].value - median);
        if (measures[i].error <= VAGUE * error || distance > VAGUE * measures[i].error)
            members[sharp++] = (struct member_distance){measures[i].value, distance};
    }
    qsort(members, sharp, sizeof *members, by_distance);
    struct majority majority = {0};
    if (sharp >= FEWEST) {
        majority = grow(members, sharp, median, error);
        majority.count = count;
    }
    free(members);
    return majority;
}

double majority_bound(const struct majority *majority, double error)
{
    return majority->count
               ? majority->reach * fmax(majority->scatter, hypot(majority->spread, error))
               : INFINITY;
}
