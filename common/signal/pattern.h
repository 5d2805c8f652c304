/* Each unit's usual course over a day. It is all that a unit with no peers can be judged by. */
#ifndef SIGNAL_PATTERN_H
#define SIGNAL_PATTERN_H

#include "signal/recent.h"

enum { PATTERN_SLOTS = 96 };

/* Zeroed, with its period set, it is empty. */
struct daily_pattern {
    double seconds; /* in a period */
    size_t width;
    double *deviations;           /* for each slot of the day, each unit's */
    double days[PATTERN_SLOTS];   /* that each slot has been learned from */
    double baseline[LIMIT_PANEL]; /* each unit's mean over about a day, less its pattern */
};

void pattern_grow(struct daily_pattern *pattern, size_t width);
/* Each unit's deviation in the period with this number. */
const double *pattern_at(const struct daily_pattern *pattern, double period);
/* A unit's mean deviation over the slots that have been seen. It is part of its level. */
double pattern_mean(const struct daily_pattern *pattern, size_t unit);
/* Gives a unit the pattern of its line. */
void pattern_define(struct daily_pattern *pattern, size_t unit, const struct recent_line *line);
/* `x` has each unit's value less its pattern. */
void pattern_learn(struct daily_pattern *pattern, double period, const double *x, double weight);
void pattern_archive(struct daily_pattern *pattern, struct archive *archive);

#endif
