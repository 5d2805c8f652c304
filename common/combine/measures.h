/* What one source's own evidence says of each label of each parameter, in the order of a shape's
 * blocks. It is far smaller than the evidence, so a whole fleet's can be held at once. */
#ifndef COMBINE_MEASURES_H
#define COMBINE_MEASURES_H

#include "alert/majority.h"
#include "combine/instance.h"

struct label_moments {
    const char *parameter; /* as the source calls it; NULL if it shares no such parameter */
    double rows, inflation;
    double mean, variance; /* NAN if they are not known */
};

size_t moments_count(const struct evidence *shape);
/* The evidence may be NULL, and must outlast the moments if it is a mixture's. */
void moments_read(struct label_moments *out, const struct estimator *estimator,
                  const struct evidence *shape, const struct evidence *evidence);
/* With every row so far, in the estimator's shape. They last until the instance changes. NULL if
 * it has no rows, or if they would need a fit. */
const struct label_moments *moments_of(struct instance *instance);

enum trait_scale measure_scale(const struct family *family);
/* On the scale where errors are about even, with the inflation cut to a limit. */
struct measure measure_of(const struct label_moments *moments, enum trait_scale scale,
                          double most_inflation);
bool measure_is_known(struct measure measure);

#endif
