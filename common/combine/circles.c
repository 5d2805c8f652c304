#include "combine/circles.h"

#include "base/memory.h"
#include "combine/measures.h"
#include "math/special.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A circle of equals removes over 99% of the squared error. A mixture's are far slower to pool.
     */
    CIRCLE = 256,
    MIXTURE_CIRCLE = 65,
    /* A unit that fails leaves its neighbours, so it needs others that stay to be seen to differ.
     */
    WITNESSES = 16,
    NEIGHBOURS = (LIMIT_COMPANY - WITNESSES) / 2, /* on each side */
    RECORDS = 64,                                 /* the default horizon */
    SCANT_ROWS = 16,
    KIN_LABELS = 8, /* by which instances are sorted */
};
/* One broken unit's error would bridge every gap, so none counts for more than so many typical. */
static const double WIDEST_ERROR = 4;

struct candidate {
    struct instance *instance;
    uint64_t lot;
    bool scant;
    uint16_t kin[KIN_LABELS];
};

struct extent {
    double value, error;
    uint16_t *kin;
};

bool instance_is_scant(const struct instance *instance)
{
    return instance->model.taken < SCANT_ROWS;
}

static int by_low_end(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return COMPARE(a->value - a->error, b->value - b->error);
}

/* Numbers the stretches of one label's values that real gaps set apart. A cut anywhere else would
 * bring together units whose noise happens to agree, and make their intervals too narrow. */
static void find_stretches(struct candidate *candidates, size_t count, size_t label, size_t level,
                           enum trait_scale scale)
{
    struct extent *extents = memory_resize(NULL, count, sizeof *extents);
    double *errors = memory_resize(NULL, count, sizeof *errors), reach = -INFINITY;
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        const struct label_moments *moments = moments_of(candidates[i].instance);
        struct measure measure =
            moments ? measure_of(moments + label, scale, INFINITY) : (struct measure){NAN, NAN};
        errors[known] = measure.error;
        extents[known] = (struct extent){measure.value, measure.error, &candidates[i].kin[level]};
        known += measure_is_known(measure);
    }
    double widest = known ? WIDEST_ERROR * special_median(errors, known) : 0;
    for (size_t i = 0; i < known; i++)
        extents[i].error = fmin(extents[i].error, widest);
    qsort(extents, known, sizeof *extents, by_low_end);
    for (size_t i = 0, stretch = 0; i < known; i++) {
        stretch += extents[i].value - extents[i].error > reach;
        reach = fmax(reach, extents[i].value + extents[i].error);
        *extents[i].kin = (uint16_t)stretch;
    }
    free(errors);
    free(extents);
}

/* Instances are kin if no gap parts them. A rare make then fills one circle, where by name alone
 * each of its units would be among strangers. */
static void find_kin(const struct evidence *shape, struct candidate *candidates, size_t count)
{
    size_t level = 0, label = 0;
    for (const struct block *block = shape->blocks; block < shape->blocks + shape->block_count;
         label += block++->dimension) {
        bool telling = block->name && block->settings.share != SHARE_ALWAYS;
        for (size_t k = 0; telling && k < block->dimension && level < KIN_LABELS; k++)
            find_stretches(candidates, count, label + k, level++,
                           measure_scale(block->factor->family));
    }
}

static int by_kin(const struct candidate *a, const struct candidate *b)
{
    int order = COMPARE(a->scant, b->scant);
    for (size_t level = 0; !order && level < KIN_LABELS; level++)
        order = COMPARE(a->kin[level], b->kin[level]);
    return order;
}

static int by_kin_and_lot(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int order = by_kin(a, b);
    return order ? order : COMPARE(a->lot, b->lot);
}

static void seat_circle(struct circles *circles, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        circles->seats[circles->own.items[i]] = (struct circle_seat){i, first, end - first};
}

/* Fills each circle with whole kins, and cuts one that is too large into equal parts. */
static void cut_circles(struct circles *circles, const struct candidate *candidates, bool mixture)
{
    size_t count = circles->own.count, most = mixture ? MIXTURE_CIRCLE : CIRCLE, open = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && !by_kin(&candidates[first], &candidates[end]))
            end++;
        if (end - open <= most)
            continue;
        seat_circle(circles, open, first);
        size_t size = end - first, parts = size > most ? 1 + (size - 1) / most : 0;
        for (size_t i = 0; i < parts; i++)
            seat_circle(circles, first + size * i / parts, first + size * (i + 1) / parts);
        open = parts ? end : first;
    }
    seat_circle(circles, open, count);
}

static void arrange(struct circles *circles, const struct estimator *estimator, size_t *own,
                    size_t *sample)
{
    size_t count = circles->own.count, telling = 0;
    struct candidate *candidates = memory_new(count, sizeof *candidates);
    for (size_t i = 0; i < count; i++) {
        candidates[i].instance = estimator->members[own[i]].instance;
        candidates[i].lot = estimator->members[own[i]].lot;
        candidates[i].scant = instance_is_scant(candidates[i].instance);
        telling += !candidates[i].scant;
    }
    qsort(candidates, count, sizeof *candidates, by_kin_and_lot);
    circles->sample = (struct member_list){sample, count < CIRCLE ? count : CIRCLE};
    circles->witnesses = (struct member_list){sample, WITNESSES};
    for (size_t i = 0; i < circles->sample.count; i++)
        sample[i] = candidates[i].instance->member;
    circles->by_evidence = !estimator->rule->blends && !estimator->spec->type->memory;
    if (circles->by_evidence) {
        find_kin(estimator->shape, candidates, telling);
        qsort(candidates, telling, sizeof *candidates, by_kin_and_lot);
    }
    for (size_t i = 0; i < count; i++)
        own[i] = candidates[i].instance->member;
    cut_circles(circles, candidates, estimator->shape->components > 0);
    free(candidates);
}

static int by_lot(const void *left, const void *right, void *members)
{
    const struct member *all = members;
    return COMPARE(all[*(const size_t *)left].lot, all[*(const size_t *)right].lot);
}

const struct circles *circles_of(struct estimator *estimator)
{
    if (estimator->circles)
        return estimator->circles;
    size_t members = estimator->member_count;
    struct circles *circles =
        memory_new(1, sizeof *circles + members * sizeof *circles->seats +
                          (estimator->living + estimator->instances) * sizeof(size_t));
    circles->seats = (struct circle_seat *)(circles + 1);
    size_t *own = (size_t *)(circles->seats + members), *records = own + estimator->instances,
           *sample = own + estimator->living;
    for (size_t m = 0; m < members; m++) {
        if (estimator->members[m].instance)
            own[circles->own.count++] = m;
        else if (estimator->members[m].name)
            records[circles->records.count++] = m;
    }
    circles->own.items = own;
    circles->records.items = records;
    circles->sample = circles->own;
    qsort_r(records, circles->records.count, sizeof *records, by_lot, estimator->members);
    if (!has_company(estimator))
        for (size_t i = 0; i < circles->own.count; i++)
            seat_circle(circles, i, i + 1);
    else if (circles->own.count <= LIMIT_ALL_PAIRS)
        seat_circle(circles, 0, circles->own.count);
    else
        arrange(circles, estimator, own, sample);
    return estimator->circles = circles;
}

void circles_drop(struct estimator *estimator)
{
    free(estimator->circles);
    estimator->circles = NULL;
}

struct member_list circle_of(const struct instance *instance)
{
    const struct circles *circles = circles_of(instance->estimator);
    struct circle_seat seat = circles->seats[instance->member];
    return (struct member_list){circles->own.items + seat.first, seat.count};
}

size_t instance_circle(const struct instance *instance)
{
    const struct circles *circles = circles_of(instance->estimator);
    return circles->witnesses.count ? circles->seats[instance->member].first : 0;
}

static int by_place(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void circles_introduce(struct instance *instance)
{
    const struct circles *circles = circles_of(instance->estimator);
    struct circle_seat seat = circles->seats[instance->member];
    bool all = !circles->witnesses.count || seat.count <= 2 * (size_t)NEIGHBOURS;
    size_t near = all ? seat.count : 2 * NEIGHBOURS + 1, count = 0, distinct = 0;
    size_t start = all ? 0 : seat.place - seat.first + seat.count - NEIGHBOURS;
    uint32_t *company = memory_resize(
        NULL, near + circles->witnesses.count + circles->records.count, sizeof *company);
    for (size_t i = 0; i < near; i++)
        company[count++] = (uint32_t)circles->own.items[seat.first + (start + i) % seat.count];
    for (size_t i = 0; i < circles->witnesses.count; i++)
        company[count++] = (uint32_t)circles->witnesses.items[i];
    for (size_t i = 0; i < circles->records.count && (i < RECORDS || !circles->witnesses.count);
         i++)
        company[count++] = (uint32_t)circles->records.items[i];
    qsort(company, count, sizeof *company, by_place);
    for (size_t i = 0; i < count; i++)
        if (!distinct || company[i] != company[distinct - 1])
            company[distinct++] = company[i];
    instance_keep_company(instance, company, distinct);
}
