/* Whether units' lines fall into clusters so far apart that one bell curve would not describe them.
 * The groups of `pool` will not do: with enough rows they part units that differ only a little. */
#include "combine/newcomer/lines.h"

#include "base/memory.h"
#include "base/work.h"
#include "combine/forecast.h"
#include "math/vector.h"

#include <math.h>
#include <stdlib.h>

/* Distances between two makes: in sd of the noise, and in sd within a make. The halves of a normal
 * sample lie 2.7 of the latter apart, and those of a uniform one 3.5. */
static const double APART_IN_NOISE = 2, APART_IN_SPREAD = 4;
/* With f degrees of freedom, the sd within is too small by a factor of this to the power 1 / f
 * about once in as many fleets. */
static const double RARELY = 20;
/* Among this many units, one that is like no other is taken for faulty, and not for a make. */
enum { ENOUGH_TO_OUTVOTE = 6 };
enum { PASSES = 4 };

struct make_point {
    double place[MATRIX_SIDE]; /* scaled, so that distances are in sd of the noise */
    bool sure;                 /* others lie nearer the centre than they should, and only follow */
    size_t cluster;
};

struct clustering {
    struct make_point *points;
    size_t count, dimension, sure, clusters;
    double centres[FORECAST_MAKES][MATRIX_SIDE];
    size_t sizes[FORECAST_MAKES];
};

static double squared_distance(const double *a, const double *b, size_t d)
{
    double sum = 0;
    for (size_t k = 0; k < d; k++)
        sum += (a[k] - b[k]) * (a[k] - b[k]);
    return sum;
}

static double squared_offset(const struct clustering *all, const struct make_point *point, size_t c)
{
    return squared_distance(point->place, all->centres[c], all->dimension);
}

static void place_points(struct clustering *all, const struct unit_lines *lines)
{
    size_t d = lines->dimension;
    struct line_population population;
    double root[MATRIX_CELLS];
    lines_fit(lines, 0, &population);
    matrix_root(root, lines->row, d);
    for (size_t i = 0; i < lines->count; i++) {
        struct make_point *point = &all->points[i];
        struct line_update own;
        work_pause(lines->subject);
        line_update(&own, lines->items[i].h, population.centre, population.spread, d);
        point->sure = vector_dot(own.covariance, lines->row, d * d) < 1;
        all->sure += point->sure;
        for (size_t k = 0; k < d; k++)
            vector_add(point->place, root + k * d, own.move[k], k + 1);
    }
}

/* One pass of k-means. */
static void settle(struct clustering *all)
{
    struct make_point *end = all->points + all->count;
    for (struct make_point *point = all->points; point < end; point++)
        for (size_t c = 0; c < all->clusters; c++)
            if (squared_offset(all, point, c) < squared_offset(all, point, point->cluster))
                point->cluster = c;
    memset(all->sizes, 0, sizeof all->sizes);
    for (struct make_point *point = all->points; point < end; point++) {
        if (!point->sure)
            continue;
        double *centre = all->centres[point->cluster], size = (double)++all->sizes[point->cluster];
        vector_scale(centre, 1 - 1 / size, all->dimension);
        vector_add(centre, point->place, 1 / size, all->dimension);
    }
}

static void add_cluster(struct clustering *all)
{
    double most = -1;
    for (const struct make_point *point = all->points; point < all->points + all->count; point++) {
        double offset = squared_offset(all, point, point->cluster);
        if (point->sure && offset > most) {
            most = offset;
            vector_copy(all->centres[all->clusters], point->place, all->dimension);
        }
    }
    all->clusters++;
    for (size_t pass = 0; pass < PASSES; pass++)
        settle(all);
}

static bool are_apart(const struct clustering *all)
{
    double squares = 0, dof = (double)(all->sure - all->clusters);
    for (const struct make_point *point = all->points; point < all->points + all->count; point++)
        squares += point->sure ? squared_offset(all, point, point->cluster) : 0;
    double least =
        fmax(APART_IN_NOISE, APART_IN_SPREAD * pow(RARELY, 1 / dof) * sqrt(squares / dof));
    for (size_t a = 0; a < all->clusters; a++)
        for (size_t b = 0; b < all->clusters; b++)
            if (!all->sizes[a] || (a != b && squared_distance(all->centres[a], all->centres[b],
                                                              all->dimension) < least * least))
                return false;
    return true;
}

static size_t name_makes(const struct clustering *all, struct unit_lines *lines)
{
    size_t makes[FORECAST_MAKES], count = 0;
    for (size_t c = 0; c < all->clusters; c++)
        makes[c] = all->sizes[c] > 1 || all->sure < ENOUGH_TO_OUTVOTE ? count++ : MAKE_NONE;
    for (size_t i = 0; i < all->count; i++)
        lines->items[i].make = makes[all->points[i].cluster];
    return count;
}

size_t lines_find_makes(struct unit_lines *lines)
{
    struct clustering all = {.points = memory_new(lines->count, sizeof(struct make_point)),
                             .count = lines->count,
                             .dimension = lines->dimension,
                             .clusters = 1};
    size_t makes = 1;
    place_points(&all, lines);
    settle(&all);
    /* Nearly as many clusters as units would always lie apart. */
    while (all.clusters < FORECAST_MAKES && 2 * all.clusters < all.sure) {
        add_cluster(&all);
        if (are_apart(&all))
            makes = name_makes(&all, lines);
    }
    free(all.points);
    return makes;
}
