#include "model/serial/serial.h"

#include "base/limits.h"
#include "math/vector.h"

#include <math.h>

/* The series is cut into this many stretches, and then into fewer to see slower wandering. */
enum { MANY_PARTS = 24, FEW_PARTS = 6 };
/* A step needs this many rows, this gain in twice the log likelihood, and this part of the
 * variance. Slow wandering always has a significant step somewhere, but a slight one. */
static const double STEP_ROWS = 50, STEP_EVIDENCE = 25, STEP_SIZE = 0.02;

static double effective_rows(const struct series *series)
{
    double weight = 0;
    for (size_t i = 0; i < series->count; i++)
        weight += series_weight(series, i);
    return weight * series_gain(series);
}

/* The variance of the sums over `parts` stretches of the series, and its degrees of freedom. */
VECTOR_INLINE double stretch_variance(const struct series *series, const double *scores,
                                      size_t width, size_t parts, size_t skipped, double *dof)
{
    double seen = 0, expected = 0, squares = 0;
    for (size_t part = 0, i = 0; part < parts; part++) {
        double sums[LIMIT_FIELDS], square = 0;
        vector_clear(sums, width);
        for (; (i + 1) * parts <= (part + 1) * series->count; i++) {
            if (i == skipped)
                continue;
            vector_add(sums, scores + i * width, 1, width);
            square += series_square(series, i);
        }
        seen += vector_dot(sums, sums, width);
        expected += square;
        squares += square * square;
    }
    *dof = expected * expected / squares - 1;
    return *dof > 1 ? seen / (double)width / (expected - squares / expected) : 0;
}

struct inflation serial_inflation(const struct series *series, const double *scores, size_t width,
                                  double correlation, const struct level *level, double strictness)
{
    double rows = effective_rows(series), factor = 1;
    if (rows > 3 && correlation > strictness / sqrt(rows * (double)width)) {
        /* A short series understates its correlation. */
        correlation = fmin(correlation * (1 + 3 / rows), 1 - 2 / rows);
        factor = (1 + correlation) / (1 - correlation);
    }
    struct inflation inflation = {factor, factor};
    for (size_t parts = MANY_PARTS; parts >= FEW_PARTS; parts /= MANY_PARTS / FEW_PARTS) {
        if (rows < 2.0 * (double)parts)
            continue;
        size_t skipped = level->stepped ? level->cut : SIZE_MAX;
        double dof, seen;
        BY_SIZE(width, seen = stretch_variance(series, scores, width, parts, skipped, &dof));
        double doubt = 1 + strictness * sqrt(2 / ((double)width * dof));
        /* A finding near the threshold is mostly chance, so it counts only as it clears it. */
        double excess = seen / (inflation.long_run * doubt);
        if (excess > 1)
            inflation.long_run =
                fmax(fmin(seen * pow(doubt, -1 / (excess * excess)), rows), inflation.long_run);
        /* A thermostat's cycle is smooth from row to row, yet cancels within a long stretch. */
        else if (parts == MANY_PARTS && rows > 3 * (double)parts * factor &&
                 seen * doubt * doubt < factor)
            inflation.long_run = fmax(seen * doubt, 1);
    }
    return inflation;
}

/* What a first-order autoregression leaves unexplained. */
static double innovation(double squares, double changes)
{
    changes = fmin(changes, 2 * squares);
    return changes - changes * changes / (4 * squares);
}

/* Finds the two levels that explain most, and returns how much of the squares that is. */
static double find_step(const struct series *series, const double *residuals, struct level *level)
{
    double total = 0, sum = vector_sum(residuals, series->count), best = 0;
    for (size_t i = 0; i < series->count; i++)
        total += series_weight(series, i);
    double weight = series_weight(series, 0), before = residuals[0];
    for (size_t cut = 1; cut < series->count; cut++) {
        /* The step lies within the batch, so part of it belongs to each side. */
        double own = series_weight(series, cut), rest = total - weight - own;
        bool last = cut + 1 == series->count || rest < 1e-9 * total;
        double first = before / weight;
        double second = last ? residuals[cut] / own : (sum - before - residuals[cut]) / rest;
        double late = fmin(fmax((residuals[cut] / own - first) / (second - first), 0), 1) * own;
        double explained =
            first * first * (weight + own - late) + second * second * ((last ? 0 : rest) + late);
        explained += 2 * (first + (second - first) * late / own) *
                     (residuals[cut] - first * (own - late) - second * late);
        if (explained > best) {
            best = explained;
            level->cut = cut;
            level->offsets[0] = first;
            level->offsets[1] = second;
        }
        weight += own;
        before += residuals[cut];
    }
    return best;
}

struct level serial_level(const struct series *series, const double *residuals, double squares,
                          double changes, double strictness)
{
    struct level level = {.inflation = {1, 1}, .kept = 1};
    double rows = effective_rows(series), scores[SERIES_BATCHES];
    if (rows < 4 || !(squares > 0))
        return level;
    if (rows >= STEP_ROWS) {
        double left = fmax(squares - find_step(series, residuals, &level), 1e-6 * squares);
        double jump = level.offsets[1] - level.offsets[0];
        double calm = fmax(changes - jump * jump, 0.1 * changes);
        level.stepped =
            rows * log(innovation(squares, changes) / innovation(left, calm)) > STEP_EVIDENCE &&
            left < (1 - STEP_SIZE) * squares;
        if (level.stepped) {
            level.kept = left / squares;
            squares = left;
            changes = calm;
        }
    }
    double scale = sqrt(rows / series_gain(series) / squares);
    for (size_t i = 0; i < series->count; i++) {
        double offset = level.stepped ? level.offsets[i > level.cut] : 0;
        scores[i] = (residuals[i] - offset * series_weight(series, i)) * scale;
    }
    level.ripple = ripple_of(series, scores, 1);
    level.correlation = 1 - changes / (2 * squares);
    level.inflation = serial_inflation(series, scores, 1, level.correlation, &level, strictness);
    return level;
}
