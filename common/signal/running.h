/* Small steps of running statistics. */
#ifndef SIGNAL_RUNNING_H
#define SIGNAL_RUNNING_H

#include <math.h>
#include <stddef.h>

/* Periods in which the relations between units lose half their weight: two months of hours. */
#define SIGNAL_HALF_LIFE 1440.0
/* A normal's standard deviation over its mean and its median absolute value. */
#define MEAN_TO_SD 1.2533
#define MEDIAN_TO_SD 1.4826

static inline double clip(double value, double most)
{
    return value > most ? most : value < -most ? -most : value;
}

/* A plain mean until `count` reaches `time`, and from then on a fading one. */
static inline void follow(double *mean, double value, double count, double time)
{
    *mean += (value - *mean) / (count < time ? count : time);
}

/* Of the values that are not NAN. */
static inline double mean_of_known(const double *values, size_t count)
{
    double sum = 0, known = 0;
    for (size_t i = 0; i < count; i++) {
        sum += isnan(values[i]) ? 0 : values[i];
        known += !isnan(values[i]);
    }
    return sum / known;
}

#endif
