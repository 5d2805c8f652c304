#include "signal/relation.h"

#include "math/special.h"
#include "math/vector.h"
#include "signal/conditional.h"

#include <stdlib.h>

/* Faults are found in averages over many periods, so the relation is learned from readings in
 * which quick changes count for only this share, beside a mean over so many periods. */
static const double QUICK_SHARE = 0.28;
static const double SMOOTHING_TIME = 7;
/* Each unit's own variance is raised by this share for each other unit per period learned, so that
 * a young model relies on no chance likeness, and does not take units that fail together for a new
 * kind of weather. */
static const double RIDGE = 8;
/* A reading this many times the fleet's scatter from its expected value is not believed. */
static const double WILD = 3;
/* A scatter this many times the recent one may come from units that have failed together. */
static const double CROWD = 1.4;
/* On a wild day every unit fits badly, so the fleet's scatter is followed over so few periods. It
 * never falls below a share of its usual size. */
static const double SCATTER_TIME = 2.5;
static const double LEAST_SCATTER = 0.4;
/* A period teaches little if it lies this many times the usual distance away, squared, as when
 * faults in it have not been found. */
static const double FAR = 2.8;
static const double DISTANCE_TIME = 300;

void relation_grow(struct relation_model *relation, size_t count)
{
    moments_grow(&relation->moments, count);
    relation->precision = table_widen(relation->precision, 0, 0, count, count, 0);
}

void relation_free(struct relation_model *relation)
{
    moments_free(&relation->moments);
    free(relation->precision);
}

void relation_define(struct relation_model *relation, size_t unit, const struct recent_line *line,
                     double periods)
{
    struct running_moments *moments = &relation->moments;
    /* What the smoothing leaves of noise with this persistence. */
    double keep = 1 - 1 / SMOOTHING_TIME, carried = keep * line->persistence;
    double cross = (1 - keep) / (1 - carried), slow = cross * (1 + carried) / (1 + keep);
    double left = pow(QUICK_SHARE, 2) + 2 * QUICK_SHARE * (1 - QUICK_SHARE) * cross +
                  pow(1 - QUICK_SHARE, 2) * slow;
    moments_define(moments, unit, line->offset, line->slopes, left * line->variance);
    moments->weight = fmax(moments->weight, periods);
    relation->smoothed[unit] =
        line->offset + vector_dot(line->slopes, relation->smoothed, moments->count);
}

static void invert(struct relation_model *relation)
{
    size_t n = relation->moments.count;
    vector_copy(relation->precision, relation->moments.covariance, n * n);
    for (size_t i = 0; i < n; i++)
        relation->precision[i * n + i] += relation->ridge[i];
    matrix_sweep_invert(relation->precision, n);
}

void relation_fit(struct relation_model *relation, const double *floors)
{
    size_t n = relation->moments.count;
    double share = RIDGE * (double)(n - 1) / fmax(relation->moments.weight, 1);
    /* Units that copy each other exactly must not make the matrix singular. */
    for (size_t i = 0; i < n; i++)
        relation->ridge[i] = floors[i] + 1e-6 * relation->moments.covariance[i * n + i];
    invert(relation);
    for (size_t i = 0; i < n; i++)
        relation->ridge[i] += share / relation->precision[i * n + i];
    invert(relation);
}

static double misfit_of(const struct conditioning *given, size_t i)
{
    return fabs(conditioning_residual(given, i)) / sqrt(conditioning_variance(given, i));
}

/* Of the known units `among` some, the one that fits worst; or their count if there is none. */
static size_t worst_of(const struct conditioning *given, const bool *among)
{
    size_t worst = given->count;
    double most = -1;
    for (size_t i = 0; i < given->count; i++) {
        double square = given->pull[i] * conditioning_residual(given, i);
        if (given->known[i] && among[i] && square > most) {
            most = square;
            worst = i;
        }
    }
    return worst;
}

static double scatter_of(const struct conditioning *given)
{
    double misfits[LIMIT_PANEL];
    size_t count = 0;
    for (size_t i = 0; i < given->count; i++)
        if (given->known[i])
            misfits[count++] = misfit_of(given, i);
    return special_median(misfits, count) * MEDIAN_TO_SD;
}

/* Units that fail together vouch for each other and make the sound ones look wild. So the half that
 * lies further from the majority's level is left out. */
static size_t leave_out_strays(const struct relation_model *relation, struct conditioning *given,
                               const double *x)
{
    size_t n = given->count, count = 0, kept = 0;
    double levels[LIMIT_PANEL], strays[LIMIT_PANEL], some[LIMIT_PANEL];
    for (size_t i = 0; i < n; i++) {
        double sd = sqrt(relation->moments.covariance[i * n + i] + relation->ridge[i]);
        levels[i] = (x[i] - relation->moments.mean[i]) / sd;
        if (!isnan(x[i]))
            some[count++] = -levels[i]; /* the upper median, as units fail low */
    }
    double majority = -special_median(some, count);
    count = 0;
    for (size_t i = 0; i < n; i++) {
        strays[i] = fabs(levels[i] - majority);
        if (given->known[i])
            some[count++] = strays[i];
    }
    double median = special_median(some, count);
    for (size_t i = 0; i < n; i++) {
        if (given->known[i] && strays[i] > median)
            conditioning_toggle(given, i);
        kept += given->known[i];
    }
    return kept;
}

/* A forward search: keeps a core of units that agree as on a usual day, then takes back all that
 * fit the day as it turns out to be. Returns that day's scatter. */
static double leave_out_wild(struct relation_model *relation, struct conditioning *given,
                             const double *x, size_t count)
{
    bool sound[LIMIT_PANEL];
    memcpy(sound, given->known, sizeof sound);
    size_t kept = count;
    double recent = relation->scatter.recent;
    for (size_t worst;
         2 * (kept - 1) > count && (worst = worst_of(given, relation->wild)) < given->count; kept--)
        conditioning_toggle(given, worst);
    double scatter = scatter_of(given);
    if (kept > 3 && scatter > CROWD * recent)
        kept = leave_out_strays(relation, given, x);
    for (; kept > 1 && 3 * kept > count; kept--) {
        size_t worst = worst_of(given, sound);
        /* The last of a pair has nothing else to go by, so its partner gets more room. */
        if (worst == given->count ||
            !(misfit_of(given, worst) > (kept > 2 ? WILD : WILD * WILD) * recent))
            break;
        conditioning_toggle(given, worst);
    }
    for (size_t before = count; kept != before;) {
        before = kept;
        scatter = scatter_of(given);
        /* All are tried before any is taken back, so that their order plays no part. */
        size_t fitting[LIMIT_PANEL], found = 0;
        for (size_t i = 0; i < given->count; i++)
            if (sound[i] && !given->known[i] && misfit_of(given, i) < WILD * fmax(scatter, recent))
                fitting[found++] = i;
        for (size_t i = 0; i < found; i++)
            conditioning_toggle(given, fitting[i]);
        kept += found;
    }
    for (size_t i = 0; i < given->count; i++)
        relation->wild[i] = sound[i] && !given->known[i];
    return scatter;
}

/* The scatter of a few units would follow the fault of one, so it counts the less. */
static void follow_scatter(struct scatter *scatter, double now, size_t count)
{
    double trust = fmin(fmax((double)count - 2, 0) / 6, 1);
    follow(&scatter->usual, fmin(fmax(now, LEAST_SCATTER * LEAST_SCATTER), WILD * scatter->usual),
           ++scatter->periods + 1, SIGNAL_HALF_LIFE);
    now = fmax(scatter->usual + trust * (now - scatter->usual), LEAST_SCATTER * scatter->usual);
    follow(&scatter->recent, now, scatter->periods, SCATTER_TIME);
}

/* Returns the number of sound units. */
static size_t condition(const struct relation_model *relation, struct conditioning *given,
                        const double *x, const bool *sound, double *deviations)
{
    size_t n = relation->moments.count, count = 0;
    for (size_t i = 0; i < n; i++)
        deviations[i] = sound[i] ? x[i] - relation->moments.mean[i] : 0;
    conditioning_start(given, relation->precision, deviations, n);
    for (size_t i = 0; i < n; i++) {
        count += sound[i];
        if (!sound[i])
            conditioning_toggle(given, i);
    }
    return count;
}

void relation_judge(struct relation_model *relation, const double *x, const bool *sound,
                    struct judgement *judgement)
{
    size_t n = relation->moments.count;
    const double *mean = relation->moments.mean;
    struct scatter *scatter = &relation->scatter;
    struct conditioning given;
    double deviations[LIMIT_PANEL] = {0};
    if (!scatter->periods)
        scatter->recent = scatter->usual = scatter->distance = 1;
    size_t count = condition(relation, &given, x, sound, deviations);
    if (count)
        follow_scatter(scatter, leave_out_wild(relation, &given, x, count), count);
    judgement->scatter = count ? scatter->recent : scatter->usual;
    for (size_t i = 0; i < n; i++) {
        double residual = conditioning_residual(&given, i);
        judgement->sd[i] = sqrt(conditioning_variance(&given, i));
        judgement->expected[i] = mean[i] + deviations[i] - residual;
        residual = clip(residual, sound[i] ? WILD * judgement->scatter * judgement->sd[i] : 0);
        judgement->cleaned[i] = judgement->expected[i] + residual;
    }
}

/* The weight that a vector is to be learned with. */
static double weigh(struct relation_model *relation, const double *x, double count)
{
    size_t n = relation->moments.count;
    struct scatter *scatter = &relation->scatter;
    double deviations[LIMIT_PANEL] = {0}, pull[LIMIT_PANEL];
    for (size_t i = 0; i < n; i++)
        deviations[i] = x[i] - relation->moments.mean[i];
    matrix_apply(pull, relation->precision, deviations, n);
    double ratio = fmax(vector_dot(pull, deviations, n) / count / scatter->distance, 0);
    double step = clip(log(ratio), 1) / fmin(scatter->periods + 1, DISTANCE_TIME);
    scatter->distance = fmax(scatter->distance * exp(step), pow(LEAST_SCATTER, 4));
    return 1 / (1 + pow(ratio / FAR, 4));
}

double relation_calm(const struct relation_model *relation)
{
    return pow(fmin(relation->scatter.usual / relation->scatter.recent, 1), 2);
}

void relation_impute(const struct relation_model *relation, double *x, const bool *sound)
{
    struct conditioning given;
    double deviations[LIMIT_PANEL] = {0};
    condition(relation, &given, x, sound, deviations);
    for (size_t i = 0; i < given.count; i++)
        if (!sound[i])
            x[i] = relation->moments.mean[i] - conditioning_residual(&given, i);
}

double relation_learn(struct relation_model *relation, const double *cleaned, const bool *sound,
                      double calm)
{
    struct running_moments *moments = &relation->moments;
    size_t n = moments->count;
    double x[LIMIT_PANEL] = {0}, count = 0;
    for (size_t i = 0; i < n; i++) {
        relation->smoothed[i] += (cleaned[i] - relation->smoothed[i]) / SMOOTHING_TIME;
        x[i] = QUICK_SHARE * cleaned[i] + (1 - QUICK_SHARE) * relation->smoothed[i];
        count += sound[i];
    }
    double weight = calm * weigh(relation, x, count);
    double share = moments_add(moments, x, weight, exp2(-1 / SIGNAL_HALF_LIFE));
    /* An expected value stands in for a reading without its noise, which must not fade for that. */
    for (size_t i = 0; i < n; i++)
        if (!sound[i])
            moments->covariance[i * n + i] +=
                share * fmax(1 / relation->precision[i * n + i] - relation->ridge[i], 0);
    return weight;
}

double relation_coupling(const struct relation_model *relation, size_t one, size_t other)
{
    size_t n = relation->moments.count;
    const double *precision = relation->precision;
    return precision[one * n + other] /
           sqrt(precision[one * n + one] * precision[other * n + other]);
}

void relation_archive(struct relation_model *relation, struct archive *archive)
{
    size_t n = relation->moments.count;
    moments_archive(&relation->moments, archive);
    archive_numbers(archive, relation->smoothed, n);
    archive_numbers(archive, relation->precision, n * n);
    archive_numbers(archive, relation->ridge, n);
    for (size_t i = 0; i < n; i++)
        archive_flag(archive, &relation->wild[i]);
    archive_record(archive, &relation->scatter, sizeof relation->scatter);
}
