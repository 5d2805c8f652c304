/* Which members are sources of a parameter, and what each one's evidence is worth. */
#include "combine/pool/regroup.h"

#include "math/special.h"

#include <math.h>

/* Fewer rows than this cannot show their inflation, and have no say in the fleet's. */
static const double TELLING_ROWS = 50;
/* Sources' inflations differ from the fleet's by up to this factor by chance alone. */
static const double INFLATION_SCATTER = 2;
/* A line through n rows is taken to be 1 + SHORT_RECORD / n times as variable as it seems. */
static const double SHORT_RECORD = 60;
/* Each source's ripple is compared with this many on either side of it. */
enum { PARTNERS = 4 };
/* Noise in common counts once the fleet shows it by this many standard errors, and up to this part.
 */
static const double CLEAR_CORRELATION = 3, MOST_COMMON = 0.97;

static void list_sources(struct grouping *grouping, struct slot *slot)
{
    const struct estimator *estimator = grouping->estimator;
    size_t members = estimator->member_count;
    slot->members = arena_new(&grouping->arena, 2 * members, sizeof *slot->members);
    slot->sources = slot->members + members;
    slot->weights = arena_new(&grouping->arena, 2 * grouping->count, sizeof *slot->weights);
    slot->common = slot->weights + grouping->count;
    for (size_t m = 0; m < members; m++)
        slot->sources[m] = SOURCE_NONE;
    for (size_t i = 0; i < grouping->count; i++) {
        size_t m = grouping->order[i];
        double weight = member_freshness(estimator, &estimator->members[m]);
        if (matches_of(grouping, m)[slot->block->number].block && weight > 1e-9) {
            slot->sources[m] = slot->count;
            slot->weights[slot->count] = weight;
            slot->members[slot->count++] = m;
        }
    }
}

/* One node's estimate of its inflation is noisy, so it is shrunk toward the fleet's median, the
 * more the nearer it is. A failing unit's drift looks like slow correlation, and would hide it in
 * the group. So only neighbouring rows may take an inflation beyond the fleet's range. */
static void temper_inflation(struct grouping *grouping, struct slot *slot)
{
    double *values = arena_new(&grouping->scratch, slot->count, sizeof *values);
    size_t found = 0;
    for (size_t i = 0; i < slot->count; i++)
        if (factor_of(grouping, slot, i)->count >= TELLING_ROWS)
            values[found++] = factor_of(grouping, slot, i)->inflation.long_run;
    double median = found > 1 ? special_median(values, found) : 0;
    for (size_t i = 0; median > 0 && i < slot->count; i++) {
        struct inflation own = factor_of(grouping, slot, i)->inflation;
        double gap =
            log(fmin(own.long_run, fmax(own.lag_one, INFLATION_SCATTER * median)) / median);
        gap *= gap * gap / (gap * gap + pow(log(INFLATION_SCATTER), 2));
        slot->weights[i] *= own.long_run / (median * exp(gap));
    }
}

double slot_rows(const struct grouping *grouping, const struct slot *slot, size_t source)
{
    const struct factor *factor = factor_of(grouping, slot, source);
    return factor->count * slot->weights[source] / factor->inflation.long_run;
}

/* A line through a short record has seen a narrow range of conditions, so curvature and causes that
 * were left out make it less sure than its residuals say. It is still worth one row. */
static void doubt_short_lines(struct grouping *grouping, struct slot *slot)
{
    for (size_t i = 0; i < slot->count; i++) {
        double rows = slot_rows(grouping, slot, i);
        slot->weights[i] /= fmin(1 + SHORT_RECORD / rows, fmax(rows, 1));
    }
}

/* Adds up the correlations of two sources' ripples, and their variances by chance. Returns over how
 * many elements. */
static size_t correlate(const struct grouping *grouping, const struct slot *slot, size_t a,
                        size_t b, double *sum, double *chance)
{
    const struct factor *factor = slot->block->factor;
    size_t found = 0;
    for (const struct block *ours = factor->blocks; ours < factor->blocks + factor->block_count;
         ours++) {
        const struct match *x = &matches_of(grouping, slot->members[a])[ours->number],
                           *y = &matches_of(grouping, slot->members[b])[ours->number];
        for (size_t k = 0; x->block && y->block && k < ours->dimension; k++) {
            double variance;
            *sum += ripple_correlation(&x->block->factor->ripples[x->block->index[x->order[k]]],
                                       &y->block->factor->ripples[y->block->index[y->order[k]]],
                                       &variance);
            *chance += variance;
            found += variance > 0;
        }
    }
    return found;
}

/* Noise in common drops out of every comparison, so sources are compared by the rest of their
 * errors. The estimate gets it back; see group_repeats(). */
static void discount_common_noise(struct grouping *grouping, struct slot *slot)
{
    double *elements = arena_new(&grouping->scratch, slot->count, sizeof *elements), total = 0,
           chance = 0, pairs = 0;
    for (size_t gap = 1; gap <= PARTNERS && 2 * gap <= slot->count; gap++) {
        for (size_t a = 0; a < (2 * gap == slot->count ? gap : slot->count); a++) {
            size_t b = (a + gap) % slot->count;
            double sum = 0, found = (double)correlate(grouping, slot, a, b, &sum, &chance);
            slot->common[a] += sum, slot->common[b] += sum, total += sum;
            elements[a] += found, elements[b] += found, pairs += found;
        }
    }
    double shown = pairs > 0 ? fmin(fmax(total / sqrt(chance) - CLEAR_CORRELATION, 0), 1) : 0;
    for (size_t i = 0; i < slot->count; i++) {
        double mean = elements[i] > 0 ? slot->common[i] / elements[i] : total / fmax(pairs, 1);
        slot->common[i] = shown * fmin(fmax(mean, 0), MOST_COMMON);
        slot->weights[i] /= 1 - slot->common[i];
    }
}

void slot_weigh(struct grouping *grouping, struct slot *slot)
{
    list_sources(grouping, slot);
    temper_inflation(grouping, slot);
    if (slot->block->settings.share == SHARE_ALWAYS)
        return;
    if (grouping->estimator->spec->response && slot->block->factor->noise &&
        !is_intercept(slot->block))
        doubt_short_lines(grouping, slot);
    discount_common_noise(grouping, slot);
}
