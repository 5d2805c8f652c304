#include "signal/motion.h"

#include "base/memory.h"
#include "math/vector.h"
#include "signal/conditional.h"

#include <stdlib.h>

/* Until the readings say otherwise, a unit keeps this share of its last deviation, whatever the
 * others did. That belief is worth so many periods for each unit. */
static const double PRIOR_CARRY = 0.9;
static const double PRIOR_PERIODS = 10;
/* Periods in which the past loses half its weight. Forecasts fall back toward the mean, which must
 * follow the seasons. */
static const double MOTION_HALF_LIFE = 360;

void motion_grow(struct motion *motion, size_t count)
{
    moments_grow(&motion->moments, 2 * count);
    motion->transition = table_widen(motion->transition, 0, 0, count, count, 0);
    motion->precision = table_widen(motion->precision, 0, 0, count, count, 0);
}

void motion_free(struct motion *motion)
{
    moments_free(&motion->moments);
    free(motion->transition);
    free(motion->precision);
}

void motion_define(struct motion *motion, size_t unit, const struct recent_line *line,
                   double periods)
{
    size_t n = motion->moments.count / 2;
    double slopes[2 * LIMIT_PANEL] = {0}, carry = line->persistence;
    for (size_t j = 0; j < n; j++)
        slopes[2 * j + 1] = line->slopes[j];
    moments_define(&motion->moments, 2 * unit + 1, line->offset, slopes, line->variance);
    for (size_t j = 0; j < n; j++) {
        slopes[2 * j] = line->slopes[j];
        slopes[2 * j + 1] = j == unit ? carry : -carry * line->slopes[j];
    }
    moments_define(&motion->moments, 2 * unit, (1 - carry) * line->offset, slopes,
                   (1 - carry * carry) * line->variance);
    motion->moments.weight = fmax(motion->moments.weight, periods);
    motion->last[unit] = line->offset + vector_dot(line->slopes, motion->last, n);
    motion->seen = 0;
}

void motion_fit(struct motion *motion, const double *noise)
{
    size_t side = motion->moments.count, n = side / 2;
    double *joint = memory_copy(motion->moments.covariance, side * side, sizeof *joint);
    double periods = fmax(motion->moments.weight, 1);
    for (size_t i = 0; i < n; i++) {
        double prior = noise[i] * PRIOR_PERIODS * (double)n / periods;
        double *now = joint + 2 * i * side + 2 * i, *before = now + side;
        now[0] += prior * PRIOR_CARRY * PRIOR_CARRY;
        now[1] += prior * PRIOR_CARRY;
        before[0] += prior * PRIOR_CARRY;
        before[1] += prior;
    }
    for (size_t i = 0; i < n; i++)
        matrix_sweep(joint, 2 * i + 1, side);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            motion->transition[i * n + j] = joint[2 * i * side + 2 * j + 1];
            motion->precision[i * n + j] = joint[2 * i * side + 2 * j];
        }
        motion->precision[i * n + i] += noise[i] * (double)n / periods;
    }
    free(joint);
    matrix_sweep_invert(motion->precision, n);
}

/* Learns from this period and the last. A unit with no reading keeps the doubt about it. */
static void learn(struct motion *motion, const double *filled, const struct conditioning *given,
                  double weight)
{
    size_t n = given->count;
    double pair[2 * LIMIT_PANEL];
    for (size_t i = 0; i < n; i++) {
        pair[2 * i] = filled[i];
        pair[2 * i + 1] = motion->last[i];
    }
    double share = moments_add(&motion->moments, pair, weight, exp2(-1 / MOTION_HALF_LIFE));
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; !given->known[i] && j < n; j++)
            if (!given->known[j])
                motion->moments.covariance[4 * i * n + 2 * j] -= share * given->swept[i * n + j];
}

void motion_step(struct motion *motion, const double *x, const bool *sound,
                 struct motion_forecast *forecast)
{
    size_t n = motion->moments.count / 2;
    const double *mean = motion->moments.mean;
    double before[LIMIT_PANEL] = {0}, shocks[LIMIT_PANEL] = {0}, ahead[LIMIT_PANEL],
           filled[LIMIT_PANEL] = {0};
    for (size_t i = 0; i < n; i++)
        before[i] = motion->last[i] - mean[2 * i + 1];
    matrix_apply(ahead, motion->transition, before, n);
    for (size_t i = 0; i < n; i++) {
        ahead[i] += mean[2 * i];
        shocks[i] = sound[i] ? x[i] - ahead[i] : 0;
    }
    struct conditioning given;
    conditioning_start(&given, motion->precision, shocks, n);
    double seen = 0;
    for (size_t i = 0; i < n; i++) {
        seen += sound[i] / (double)n;
        if (!sound[i])
            conditioning_toggle(&given, i);
    }
    for (size_t i = 0; i < n; i++) {
        forecast->expected[i] = ahead[i] + shocks[i] - conditioning_residual(&given, i);
        forecast->sd[i] = sqrt(conditioning_variance(&given, i));
        filled[i] = sound[i] ? x[i] : forecast->expected[i];
    }
    if (seen * motion->seen > 0)
        learn(motion, filled, &given, seen * motion->seen);
    vector_copy(motion->last, filled, n);
    motion->seen = seen;
}

void motion_archive(struct motion *motion, struct archive *archive)
{
    size_t n = motion->moments.count / 2;
    moments_archive(&motion->moments, archive);
    archive_numbers(archive, motion->transition, n * n);
    archive_numbers(archive, motion->precision, n * n);
    archive_numbers(archive, motion->last, n);
    archive_numbers(archive, &motion->seen, 1);
}
