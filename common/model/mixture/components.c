#include "model/mixture/components.h"

#include <math.h>
#include <stdbool.h>

/* The Bhattacharyya distance: an eighth of the squared gap in sd, plus a term for unequal widths.
 */
static double components_distance(const struct outlines *ours, size_t our,
                                  const struct outlines *theirs, size_t their)
{
    double gaps = 0, widths = 1;
    for (size_t k = 0; k < ours->width; k++) {
        double a = ours->variance[our][k], b = theirs->variance[their][k];
        double gap = ours->mean[our][k] - theirs->mean[their][k];
        if (!(a > 0 && b > 0))
            return 1e300;
        gaps += gap * gap / (4 * (a + b));
        widths *= (a + b) / (2 * sqrt(a * b));
    }
    return fmin(gaps + 0.5 * log(widths), 1e299);
}

void components_pair(const struct outlines *ours, const struct outlines *theirs, size_t *partner)
{
    double distance[LIMIT_COMPONENTS][LIMIT_COMPONENTS];
    bool taken[LIMIT_COMPONENTS] = {false};
    for (size_t our = 0; our < ours->count; our++) {
        partner[our] = COMPONENT_NONE;
        for (size_t their = 0; their < theirs->count; their++)
            distance[our][their] = components_distance(ours, our, theirs, their);
    }
    for (size_t pair = 0; pair < ours->count && pair < theirs->count; pair++) {
        double least = INFINITY;
        size_t best_our = 0, best_their = 0;
        for (size_t our = 0; our < ours->count; our++) {
            for (size_t their = 0; partner[our] == COMPONENT_NONE && their < theirs->count;
                 their++) {
                if (!taken[their] && distance[our][their] < least) {
                    least = distance[our][their];
                    best_our = our;
                    best_their = their;
                }
            }
        }
        partner[best_our] = best_their;
        taken[best_their] = true;
    }
}
