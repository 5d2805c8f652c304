#include "signal/recent.h"

#include "math/special.h"
#include "math/vector.h"
#include "signal/conditional.h"
#include "signal/moments.h"
#include "signal/running.h"

/* Roots are taken where scatter grows at least as this power of the level. It is 0 for
 * temperatures, and a half or more for counts. */
static const double ROOT_POWER = 0.25;
/* That power cannot be told, and does not matter, unless high levels are this many times low ones.
 */
static const double ROOT_RANGE = 1.5;
/* The scatter of fewer units than this is mostly chance, and must grow the more to count. */
static const double FEW_UNITS = 24;
/* An idle meter may read a little below zero: by this share of the mean. */
static const double IDLE_SHARE = 0.02;
/* An outage strays from the fleet by this many times the median stray. */
static const double OUTAGE = 15;
/* An error code strays from the unit's own readings by this many times their median stray. */
static const double ABSURD = 100;
/* A unit that switches on and off strays by habit. An outage is also this many times its large
 * steps. */
static const double OUTAGE_STEPS = 5;
/* A line takes one more unit for so many readings. */
static const double READINGS_PER_SLOPE = 12;

static size_t place_of(const struct recent *recent, size_t age)
{
    return (recent->next + RECENT_ROWS - 1 - age) % RECENT_ROWS;
}

double *recent_row(const struct recent *recent, size_t age)
{
    return recent->cells + place_of(recent, age) * recent->width;
}

double recent_period(const struct recent *recent, size_t age)
{
    return recent->periods[place_of(recent, age)];
}

void recent_grow(struct recent *recent, size_t width)
{
    recent->cells = table_widen(recent->cells, RECENT_ROWS, recent->width, RECENT_ROWS, width, NAN);
    recent->width = width;
}

double *recent_add(struct recent *recent, double period)
{
    recent->periods[recent->next] = period;
    recent->next = (recent->next + 1) % RECENT_ROWS;
    recent->rows += recent->rows < RECENT_ROWS;
    return recent_row(recent, 0);
}

void recent_clear_column(struct recent *recent, size_t column)
{
    for (size_t age = 0; age < recent->rows; age++)
        recent_row(recent, age)[column] = NAN;
}

void recent_archive(struct recent *recent, struct archive *archive)
{
    archive_size(archive, &recent->rows, RECENT_ROWS);
    for (size_t age = 0; age < recent->rows; age++) {
        archive_numbers(archive, &recent->periods[place_of(recent, age)], 1);
        archive_readings(archive, recent_row(recent, age), recent->width);
    }
}

/* Of the values that are not NAN. */
static double median_of(const double *values, size_t count)
{
    double known[RECENT_ROWS];
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            known[used++] = values[i];
    return used ? special_median(known, used) : NAN;
}

double recent_mean(const struct recent *recent, size_t column)
{
    double values[RECENT_ROWS] = {0};
    for (size_t age = 0; age < recent->rows; age++)
        values[age] = recent_row(recent, age)[column];
    return mean_of_known(values, recent->rows);
}

/* Sets each row's median, newest first, and returns the mean of those. */
static double row_levels(const struct recent *recent, double *levels)
{
    for (size_t age = 0; age < recent->rows; age++)
        levels[age] = median_of(recent_row(recent, age), recent->width);
    return mean_of_known(levels, recent->rows);
}

bool recent_go_negative(const struct recent *recent)
{
    double levels[RECENT_ROWS], mean = row_levels(recent, levels);
    for (size_t age = 0; age < recent->rows; age++)
        if (levels[age] < -IDLE_SHARE * mean)
            return true;
    return false;
}

/* How far a row's units lie from the fleet; or where they are too few to have a middle, from the
 * line through their own neighbours in time. */
static double row_scatter(const struct recent *recent, size_t age, const double *levels,
                          const double *offsets)
{
    const double *later = recent_row(recent, age - 1), *row = recent_row(recent, age),
                 *earlier = recent_row(recent, age + 1);
    double sizes[LIMIT_PANEL];
    for (size_t i = 0; i < recent->width; i++)
        sizes[i] = fabs(
            row[i] - (recent->width > 3 ? levels[age] + offsets[i] : (later[i] + earlier[i]) / 2));
    return median_of(sizes, recent->width);
}

bool recent_want_roots(const struct recent *recent)
{
    double levels[RECENT_ROWS], mean = row_levels(recent, levels), offsets[LIMIT_PANEL];
    for (size_t i = 0; i < recent->width; i++) {
        double gaps[RECENT_ROWS];
        for (size_t age = 0; age < recent->rows; age++)
            gaps[age] = recent_row(recent, age)[i] - levels[age];
        offsets[i] = median_of(gaps, recent->rows);
    }
    /* Of the rows below the mean, and of those above it. */
    double level[2] = {0}, scatter[2] = {0}, rows[2] = {0};
    for (size_t age = 1; age + 1 < recent->rows; age++) {
        double size = row_scatter(recent, age, levels, offsets);
        bool high = levels[age] > mean;
        if (isnan(size))
            continue;
        level[high] += levels[age];
        scatter[high] += size;
        rows[high]++;
    }
    double range = level[1] / rows[1] / (level[0] / rows[0]);
    double chance = 1 + sqrt((1 / rows[0] + 1 / rows[1]) * (1 + FEW_UNITS / (double)recent->width));
    return !recent_go_negative(recent) && range > ROOT_RANGE &&
           scatter[1] / rows[1] > scatter[0] / rows[0] * pow(range, ROOT_POWER) * chance;
}

/* Sets each value to its distance from their median, and returns the median distance. */
static double make_distances(double *values, size_t count)
{
    double median = median_of(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - median);
    return median_of(values, count);
}

/* The upper quartile of the steps from one period to the next. */
static double large_step(const double *values, size_t count)
{
    double steps[RECENT_ROWS] = {0};
    for (size_t i = 0; i < count; i++)
        steps[i] = i ? fabs(values[i] - values[i - 1]) : NAN;
    double median = median_of(steps, count);
    for (size_t i = 0; i < count; i++)
        steps[i] = steps[i] < median ? NAN : steps[i];
    return median_of(steps, count);
}

static bool find_outages(const struct recent *recent, size_t column, bool roots, bool *outages)
{
    double own[RECENT_ROWS] = {0}, fleet[RECENT_ROWS], gaps[RECENT_ROWS] = {0};
    size_t rows = recent->rows;
    for (size_t age = 0; age < rows; age++) {
        own[age] = scale_in(recent_row(recent, age)[column], roots);
        fleet[age] = scale_in(median_of(recent_row(recent, age), recent->width), roots);
        gaps[age] = own[age] - fleet[age];
    }
    double habit = OUTAGE_STEPS * large_step(gaps, rows), step = large_step(own, rows);
    double furthest =
        fmax(fmax(OUTAGE * make_distances(gaps, rows), make_distances(fleet, rows)), habit);
    double absurd = ABSURD * fmax(make_distances(own, rows), step);
    bool any = false;
    for (size_t age = 0; age < rows; age++) {
        outages[age] = (furthest > 0 && gaps[age] > furthest) || (absurd > 0 && own[age] > absurd);
        any |= outages[age];
    }
    return any;
}

bool recent_has_outage(const struct recent *recent, size_t column, bool roots)
{
    bool outages[RECENT_ROWS];
    return find_outages(recent, column, roots, outages);
}

void recent_blank_outages(struct recent *recent, size_t column, bool roots)
{
    bool outages[RECENT_ROWS] = {0};
    find_outages(recent, column, roots, outages);
    for (size_t age = 0; age < recent->rows; age++)
        if (outages[age])
            recent_row(recent, age)[column] = NAN;
}

static void read_row(double *x, const struct recent *recent, size_t age, const bool *usable,
                     bool roots)
{
    const double *row = recent_row(recent, age);
    for (size_t j = 0; j < recent->width; j++)
        x[j] = usable[j] ? scale_in(row[j], roots) : 0;
}

/* Forward selection. Sweeps the chosen units out of the covariance, and returns their count. */
static double choose_units(struct running_moments *sample, size_t column, bool *chosen)
{
    size_t n = sample->count;
    double *covariance = sample->covariance, *own = covariance + column * n, count = 0;
    /* Less is mere rounding: what is left of a unit that others explain, or one that is stuck. */
    double least[LIMIT_PANEL];
    for (size_t j = 0; j < n; j++)
        least[j] = 1e-9 * fmax(covariance[j * n + j], own[column]);
    for (; count + 1 <= sample->weight / READINGS_PER_SLOPE; count++) {
        /* The best of n unrelated units explains about 2 log n readings' worth by chance. */
        double most = own[column] * (1 - pow((double)n, -2 / sample->weight));
        size_t best = n;
        for (size_t j = 0; j < n; j++) {
            double variance = covariance[j * n + j];
            if (j != column && variance > least[j] && own[j] * own[j] > most * variance) {
                most = own[j] * own[j] / variance;
                best = j;
            }
        }
        if (best == n)
            break;
        matrix_sweep(covariance, best, n);
        chosen[best] = true;
    }
    return count;
}

void recent_fit(struct recent *recent, size_t column, size_t rows, const bool *usable, bool roots,
                struct recent_line *line)
{
    size_t n = recent->width;
    struct running_moments sample = {0};
    double x[LIMIT_PANEL];
    moments_grow(&sample, n);
    for (size_t age = 0; age < rows; age++) {
        read_row(x, recent, age, usable, roots);
        x[column] = scale_in(recent_row(recent, age)[column], roots);
        if (!isnan(x[column]))
            moments_add(&sample, x, 1, 1);
    }
    bool chosen[LIMIT_PANEL] = {0};
    double fitted = choose_units(&sample, column, chosen) + 1;
    const double *own = sample.covariance + column * n;
    *line = (struct recent_line){.variance = fmax(own[column], 0) * (sample.weight + fitted) /
                                             fmax(sample.weight - fitted, 1)};
    for (size_t j = 0; j < n; j++)
        line->slopes[j] = chosen[j] ? own[j] : 0;
    line->offset = sample.mean[column] - vector_dot(line->slopes, sample.mean, n);

    double products = 0, later = 0;
    for (size_t age = 0; age < recent->rows; age++) {
        double *cell = &recent_row(recent, age)[column];
        read_row(x, recent, age, chosen, roots);
        double expected = line->offset + vector_dot(line->slopes, x, n);
        double residual = isnan(*cell) || age >= rows ? 0 : scale_in(*cell, roots) - expected;
        products += residual * later;
        later = residual;
        if (isnan(*cell))
            *cell = scale_out(expected, roots);
    }
    line->persistence = line->variance > 0 ? products / sample.weight / line->variance : 0;
    moments_free(&sample);
}
