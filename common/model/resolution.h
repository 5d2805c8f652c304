/* How finely each column is measured. Rounding alone gives a variance of step^2 / 12, and a smaller
 * one would be false confidence, or a division by zero. */
#ifndef MODEL_RESOLUTION_H
#define MODEL_RESOLUTION_H

#include "base/archive.h"

struct resolution {
    size_t width, rows; /* rows stop counting once the decimals are settled */
    double *step;       /* the smallest difference seen */
    double *decimal;    /* the last decimal place in use */
    double *first, *last;
};

void resolution_init(struct resolution *resolution, size_t width);
void resolution_free(struct resolution *resolution);
void resolution_add(struct resolution *resolution, const double *rows, size_t count);
void resolution_archive(struct resolution *resolution, struct archive *archive);

/* Each column's least variance. A few far-apart readings make a large step that means nothing, so
 * the decimals bound it, unless `coarse`: a mixture must not find a mode in each step. */
void resolution_floor(const struct resolution *resolution, bool coarse, double *floor);

#endif
