/* Stress majorisation: distances on the page follow distances in hops. */
#include "map.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARRANGED = 100, STARTS = 8, SWEEPS = 120 };

static void place_on_circle(struct point *places, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double angle = 2 * M_PI * (double)i / (double)count;
        places[i] = (struct point){0.5 - cos(angle) / 2, 0.5 - sin(angle) / 2};
    }
}

/* Returns the longest. Nodes with no path between them count as one hop further than that. */
static double count_hops(const struct topology *topology, double *hops)
{
    size_t n = topology->count;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            hops[i * n + j] = i == j ? 0
                              : topology_hears(topology, i, j) || topology_hears(topology, j, i)
                                  ? 1
                                  : INFINITY;
    for (size_t k = 0; k < n; k++)
        for (size_t cell = 0; cell < n * n; cell++)
            hops[cell] = fmin(hops[cell], hops[cell - cell % n + k] + hops[k * n + cell % n]);
    double longest = 0;
    for (size_t cell = 0; cell < n * n; cell++)
        longest = isinf(hops[cell]) ? longest : fmax(longest, hops[cell]);
    for (size_t cell = 0; cell < n * n; cell++)
        hops[cell] = fmin(hops[cell], longest + 1);
    return longest;
}

/* Moves each node to where the others would have it, and returns the stress that it found. */
static double sweep(struct point *places, const double *hops, size_t n)
{
    double stress = 0;
    for (size_t i = 0; i < n; i++) {
        struct point sum = {0};
        double total = 0;
        for (size_t j = 0; j < n; j++) {
            if (j == i)
                continue;
            double dx = places[i].x - places[j].x, dy = places[i].y - places[j].y;
            double wanted = hops[i * n + j], weight = 1 / (wanted * wanted);
            double distance = sqrt(dx * dx + dy * dy) + 1e-9;
            sum.x += weight * (places[j].x + wanted * dx / distance);
            sum.y += weight * (places[j].y + wanted * dy / distance);
            total += weight;
            stress += weight * (distance - wanted) * (distance - wanted);
        }
        places[i] = (struct point){sum.x / total, sum.y / total};
    }
    return stress;
}

/* Turns the long side across the page, and stretches the whole to the unit square. */
static void fit_to_square(struct point *places, size_t n)
{
    double x = 0, y = 0, xx = 0, xy = 0, yy = 0, count = (double)n;
    for (size_t i = 0; i < n; i++) {
        x += places[i].x / count;
        y += places[i].y / count;
        xx += places[i].x * places[i].x / count;
        xy += places[i].x * places[i].y / count;
        yy += places[i].y * places[i].y / count;
    }
    double angle = atan2(2 * (xy - x * y), xx - x * x - yy + y * y) / 2;
    struct point low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    for (size_t i = 0; i < n; i++) {
        struct point p = places[i];
        p = places[i] = (struct point){p.x * cos(angle) + p.y * sin(angle),
                                       p.y * cos(angle) - p.x * sin(angle)};
        low = (struct point){fmin(low.x, p.x), fmin(low.y, p.y)};
        high = (struct point){fmax(high.x, p.x), fmax(high.y, p.y)};
    }
    for (size_t i = 0; i < n; i++)
        places[i] =
            (struct point){(places[i].x - low.x) / (high.x - low.x),
                           0.5 + (places[i].y - (low.y + high.y) / 2) / fmax(high.y - low.y, 1)};
}

static void arrange(struct point *best, const double *hops, size_t n)
{
    struct point *places = memory_new(n, sizeof *places);
    struct random random = {1};
    double least = INFINITY;
    for (int start = 0; start < STARTS; start++) {
        place_on_circle(places, n);
        for (size_t i = 0; start > 0 && i < n; i++) {
            places[i].x = random_normal(&random);
            places[i].y = random_normal(&random);
        }
        double stress = 0;
        for (int i = 0; i < SWEEPS; i++)
            stress = sweep(places, hops, n);
        if (stress < least)
            memcpy(best, places, n * sizeof *places);
        least = fmin(least, stress);
    }
    fit_to_square(best, n);
    free(places);
}

struct point *map_places(const struct topology *topology)
{
    size_t n = topology->count;
    if (topology->places)
        return memory_copy(topology->places, n, sizeof(struct point));
    struct point *places = memory_new(n, sizeof *places);
    place_on_circle(places, n);
    if (n <= MOST_ARRANGED) {
        double *hops = memory_new(n * n, sizeof *hops);
        if (count_hops(topology, hops) > 1)
            arrange(places, hops, n);
        free(hops);
    }
    return places;
}
