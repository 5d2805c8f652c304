/* The population of the lines that an estimator has heard of, and of a sample of its own. */
#include "combine/newcomer/newcomer.h"

#include "base/memory.h"
#include "base/work.h"
#include "combine/circles.h"
#include "combine/match.h"
#include "combine/newcomer/lines.h"
#include "family/normal.h"
#include "family/wishart.h"
#include "math/special.h"
#include "math/vector.h"

#include <math.h>
#include <stdlib.h>

/* The fleet's noise counts for this many of a unit's own rows. */
static const double BORROWED_DOF = 4;
/* With this many degrees of freedom, a unit has half a say in the fleet's noise. */
static const double HALF_SAY_DOF = 10;

/* The fit takes differences of precisions, which lose all their digits where lines are far sharper
 * than they are alike. So lines count as if at most this many sd of the noise apart. */
static const double FARTHEST = 1e3;

/* Fewer long records than this say too little of how units differ to guide one that has rows. */
enum { WITNESSES = 3 };

/* A member that has every block of our line, in one factor. */
struct lender {
    const char *name;
    const struct factor *factor;
    double weight;
    struct match matches[LIMIT_FACTORS];
};

static bool lends(struct lender *lender, const struct estimator *estimator,
                  const struct member *member)
{
    const struct evidence *evidence = member->evidence;
    if (member->instance)
        evidence =
            member->instance->model.taken ? estimator->rule->evidence(member->instance) : NULL;
    if (!evidence)
        return false;
    match_evidence(estimator->shape, evidence, lender->matches, NULL);
    for (size_t b = 0; b < estimator->shape->factors->block_count; b++) {
        const struct block *block = lender->matches[b].block;
        if (!block || (b && block->factor != lender->factor))
            return false;
        lender->factor = block->factor;
    }
    if (lender->factor->noise && lender->factor->noise->dimension > 1)
        return false;
    lender->name = member->name;
    lender->weight = member_freshness(estimator, member);
    return lender->weight * lender->factor->count > MODEL_NEGLIGIBLE;
}

static double rows_of(const struct lender *lender)
{
    return lender->factor->count * lender->weight;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct lender *)a)->name, ((const struct lender *)b)->name);
}

/* Sorted, so that no answer depends on who came first. The caller frees them. */
static struct lender *list_lenders(struct estimator *estimator, size_t *count)
{
    const struct circles *circles = circles_of(estimator);
    struct member_list lists[] = {circles->sample, circles->records};
    struct lender *lenders = memory_resize(NULL, lists[0].count + lists[1].count, sizeof *lenders);
    *count = 0;
    for (const struct member_list *list = lists; list < lists + COUNT_OF(lists); list++)
        for (size_t i = 0; i < list->count; i++)
            *count += lends(&lenders[*count], estimator, &estimator->members[list->items[i]]);
    qsort(lenders, *count, sizeof *lenders, by_name);
    return lenders;
}

static void choose_anchor(struct factor *ours, const struct lender *lender)
{
    for (size_t b = 1; ours->anchor && lender->factor->anchor && b < ours->block_count; b++) {
        const struct match *match = &lender->matches[b];
        for (size_t k = 0; k < ours->blocks[b].dimension; k++)
            ours->anchor[ours->blocks[b].index[k]] =
                lender->factor->anchor[match->block->index[match->order[k]]];
    }
}

/* The mean over a make's units, with the variance of a new unit's about it. Returns the degrees of
 * freedom behind it. */
static double estimate_noise(const struct unit_lines *lines, size_t make, double *mean,
                             double *variance)
{
    double total = 0, squares = 0, dof = 0;
    *mean = 0;
    for (const struct unit_line *line = lines->items; line < lines->items + lines->count; line++) {
        double say = line->make == make ? line->dof / (line->dof + HALF_SAY_DOF) : 0;
        total += say;
        *mean += say * line->noise;
        squares += say * line->noise * line->noise;
        dof += say > 0 ? line->dof : 0;
    }
    if (!(*mean > 0))
        return 0;
    *mean /= total;
    *variance = fmax(squares / total - *mean * *mean, 0) + 2 * *mean * *mean / dof;
    return dof;
}

double fleet_noise_for(const struct factor *line, double worth, double typical)
{
    if (!line->noise)
        return typical;
    const double *own = line->noise->values;
    return (worth * *WISHART_SCATTER(own) + BORROWED_DOF * typical) /
           (worth * WISHART_DOF(own) + BORROWED_DOF);
}

double fleet_inflation_of(const struct factor *line)
{
    double level = *NORMAL_PRECISION(line->values, line->dimension);
    return fmax(line->inflation.long_run,
                line->anchor && line->noise && level > 0 ? line->count / level : 1);
}

/* Returns false if the model has a noise, and no unit the rows to tell it. */
static bool read_lines(struct unit_lines *lines, const struct factor *ours,
                       const struct lender *lenders)
{
    size_t d = ours->dimension;
    for (size_t i = 0; i < lines->count; i++) {
        const struct factor *noise = lenders[i].factor->noise;
        if (noise && WISHART_DOF(noise->values) > 0) {
            lines->items[i].dof = WISHART_DOF(noise->values);
            lines->items[i].noise = *WISHART_SCATTER(noise->values) / lines->items[i].dof;
        }
    }
    double typical, unused, rows = 0, h[FAMILY_SIZE];
    estimate_noise(lines, 0, &typical, &unused);
    lines->noise = typical;
    if (ours->noise && !(typical > 0))
        return false;
    for (size_t i = 0; i < lines->count; i++) {
        const struct factor *theirs = lenders[i].factor;
        struct unit_line *line = &lines->items[i];
        double noise = fleet_noise_for(theirs, 1, typical);
        work_pause(lines->subject);
        factor_rescale(h, theirs, noise > 0 ? &noise : NULL);
        line->h = memory_new(family_normal.size(d), sizeof(double));
        match_project(line->h, ours, ours->anchor, lenders[i].matches, theirs, h);
        family_scale(&family_normal, line->h, lenders[i].weight, d);
        /* Each unit has one vote on what is typical, unless it has only a few rows. */
        double count = rows_of(&lenders[i]), say = count / (count + (double)d);
        vector_add(lines->row, NORMAL_PRECISION(line->h, d),
                   say * theirs->inflation.long_run / count, d * d);
        rows += say;
    }
    vector_scale(lines->row, 1 / rows, d * d);
    return vector_dot(lines->row, lines->row, d * d) > 0;
}

/* Returns the factor that all lines were given. */
static double blunt(struct unit_lines *lines, const struct lender *lenders)
{
    size_t d = lines->dimension;
    double total[FAMILY_SIZE], farthest = 0;
    vector_clear(total, family_normal.size(d));
    for (size_t i = 0; i < lines->count; i++)
        family_normal.add(total, lines->items[i].h, 1, d);
    for (size_t i = 0; i < lines->count; i++)
        farthest = fmax(farthest, 2 * family_conflict(&family_normal, total, lines->items[i].h, d) /
                                      rows_of(&lenders[i]));
    double factor = fmin(FARTHEST * FARTHEST / farthest, 1);
    for (size_t i = 0; i < lines->count; i++)
        family_scale(&family_normal, lines->items[i].h, factor, d);
    vector_scale(lines->row, factor, d * d);
    return factor;
}

static size_t estimate_make(struct estimate *estimates, const struct factor *ours,
                            const struct unit_lines *lines, size_t make)
{
    size_t d = ours->dimension;
    struct line_population population;
    lines_fit(lines, make, &population);
    estimates->known = true;
    vector_copy(estimates->anchored, population.centre, d);
    vector_copy(estimates->covariance, population.spread, d * d);
    factor_unanchor(ours, estimates);
    for (size_t k = 0; k < d; k++)
        estimates->spread[k] = sqrt(estimates->variance[k]);
    vector_add(estimates->covariance, population.doubt, 1, d * d);
    factor_unanchor(ours, estimates);

    double dof = INFINITY, units = (double)population.count;
    if (ours->noise) {
        struct estimate *noise = &estimates[1];
        dof = fmax(estimate_noise(lines, make, noise->mean, noise->variance), 1);
        if (!(*noise->mean > 0))
            *noise->variance = pow(*noise->mean = lines->noise, 2);
        noise->known = true;
        noise->dof = INFINITY;
        *noise->spread = sqrt(fmax(*noise->variance - 2 * *noise->mean * *noise->mean / dof, 0));
    }
    /* Satterthwaite's, for a typical prediction: the spread is known from so many units only. */
    double between = vector_dot(population.spread, lines->row, d * d) * (1 + 1 / units);
    estimates->dof = pow(1 + between, 2) / (between * between / units + 1 / dof);
    return population.count;
}

static struct forecast *forecast_makes(const struct model_spec *spec, struct evidence *shape,
                                       struct unit_lines *lines)
{
    struct forecast *forecast = memory_new(1, sizeof *forecast);
    struct estimate *estimates = estimates_new(shape);
    *forecast = (struct forecast){spec, shape, .fleet.makes = lines_find_makes(lines)};
    shape->references++;
    for (size_t make = 0; make < forecast->fleet.makes; make++) {
        size_t units = estimate_make(estimates, shape->factors, lines, make);
        forecast_add(forecast, (double)units, estimates);
        forecast->fleet.units += units;
    }
    for (size_t make = 0; make < forecast->count; make++)
        forecast->lines[make].share /= (double)forecast->fleet.units;
    forecast->fleet.left_out = lines->count - forecast->fleet.units;
    free(estimates);
    return forecast;
}

static int by_rows(const void *a, const void *b)
{
    return rows_of(a) == rows_of(b) ? by_name(a, b) : rows_of(a) < rows_of(b) ? 1 : -1;
}

static void note_long_records(struct fleet_lines *fleet, struct lender *lenders, size_t count)
{
    if (count < WITNESSES)
        return;
    qsort(lenders, count, sizeof *lenders, by_rows);
    fleet->long_record = rows_of(&lenders[WITNESSES - 1]);
    double *inflations = memory_new(count, sizeof *inflations);
    size_t found = 0;
    for (; found < count && 2 * rows_of(&lenders[found]) >= fleet->long_record; found++)
        inflations[found] = fleet_inflation_of(lenders[found].factor);
    fleet->inflation = special_median(inflations, found);
    free(inflations);
}

struct fleet_lines *fleet_lines_new(struct estimator *estimator)
{
    struct fleet_lines *fleet = memory_new(1, sizeof *fleet);
    size_t count;
    struct lender *lenders = list_lenders(estimator, &count);
    note_long_records(fleet, lenders, count);
    free(lenders);
    return fleet;
}

void fleet_lines_fit(struct fleet_lines *fleet, struct estimator *estimator)
{
    struct evidence *shape = model_shape(estimator->spec, 0);
    struct unit_lines lines = {.dimension = shape->factors->dimension, .subject = estimator->spec};
    struct lender *lenders = list_lenders(estimator, &lines.count);
    lines.items = memory_new(lines.count, sizeof *lines.items);
    if (lines.count)
        choose_anchor(shape->factors, lenders);
    if (lines.count && read_lines(&lines, shape->factors, lenders)) {
        fleet->blunting = blunt(&lines, lenders);
        fleet->forecast = forecast_makes(estimator->spec, shape, &lines);
    }
    for (size_t i = 0; i < lines.count; i++)
        free(lines.items[i].h);
    free(lines.items);
    free(lenders);
    evidence_release(shape);
    fleet->fitted = true;
}

void fleet_lines_free(struct fleet_lines *fleet)
{
    if (fleet)
        forecast_free(fleet->forecast);
    free(fleet);
}
