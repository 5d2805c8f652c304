#include "signal/pattern.h"

#include "math/vector.h"
#include "signal/moments.h"

/* A pattern starts flat, with the weight of so many days, and is a mean over at most so many. */
static const double FLAT_DAYS = 5;
static const double PATTERN_DAYS = 30;
static const double DAY = 86400;

static size_t slot_count(const struct daily_pattern *pattern)
{
    return (size_t)fmax(fmin(DAY / pattern->seconds, PATTERN_SLOTS), 1);
}

static size_t slot_of(const struct daily_pattern *pattern, double period)
{
    double day = (period + 0.5) * pattern->seconds / DAY;
    return (size_t)((day - floor(day)) * (double)slot_count(pattern)) % slot_count(pattern);
}

void pattern_grow(struct daily_pattern *pattern, size_t width)
{
    size_t slots = slot_count(pattern);
    pattern->deviations = table_widen(pattern->deviations, slots, pattern->width, slots, width, 0);
    pattern->width = width;
}

const double *pattern_at(const struct daily_pattern *pattern, double period)
{
    return pattern->deviations + slot_of(pattern, period) * pattern->width;
}

double pattern_mean(const struct daily_pattern *pattern, size_t unit)
{
    double sum = 0, days = vector_sum(pattern->days, slot_count(pattern));
    for (size_t slot = 0; slot < slot_count(pattern); slot++)
        sum += pattern->days[slot] * pattern->deviations[slot * pattern->width + unit];
    return days > 0 ? sum / days : 0;
}

void pattern_define(struct daily_pattern *pattern, size_t unit, const struct recent_line *line)
{
    size_t n = pattern->width;
    for (size_t slot = 0; slot < slot_count(pattern); slot++) {
        double *row = pattern->deviations + slot * n;
        row[unit] = vector_dot(line->slopes, row, n);
    }
    pattern->baseline[unit] = line->offset + vector_dot(line->slopes, pattern->baseline, n);
}

void pattern_learn(struct daily_pattern *pattern, double period, const double *x, double weight)
{
    size_t slot = slot_of(pattern, period), slots = slot_count(pattern);
    if (slots == 1 || !(weight > 0))
        return;
    double per_day = DAY / pattern->seconds, per_slot = per_day / (double)slots;
    double days = pattern->days[slot] = fmin(pattern->days[slot] + weight / per_slot, PATTERN_DAYS);
    double steps[LIMIT_PANEL] = {0}, share = days / vector_sum(pattern->days, slots);
    size_t n = pattern->width;
    for (size_t i = 0; i < n; i++) {
        double deviation = x[i] - pattern->baseline[i];
        pattern->baseline[i] += deviation / per_day;
        steps[i] = weight * deviation / (per_slot * (days + FLAT_DAYS));
    }
    /* The pattern's mean stays what the first day left, or it would look like a change of level. */
    for (size_t other = 0; other < slots; other++)
        vector_add(pattern->deviations + other * n, steps, (other == slot) - share, n);
}

void pattern_archive(struct daily_pattern *pattern, struct archive *archive)
{
    archive_numbers(archive, pattern->deviations, slot_count(pattern) * pattern->width);
    archive_numbers(archive, pattern->days, slot_count(pattern));
    archive_numbers(archive, pattern->baseline, pattern->width);
}
