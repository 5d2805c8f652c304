/* How finely each column is measured. Rounding alone gives a variance of step^2 / 12, and a smaller
 * one would be false confidence, or a division by zero. */
#ifndef MODEL_SAMPLE_RESOLUTION_H
#define MODEL_SAMPLE_RESOLUTION_H

#include "model/sample/sample.h"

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
void resolution_copy(struct resolution *to, const struct resolution *from);
void resolution_reorder(struct resolution *resolution, const size_t *from);

/* Each column's least variance. With the sample of these rows it comes from the smallest step,
 * unless that is all there is between off and on. With NULL the decimals bound it too, for where
 * large steps mean nothing: a calibration's sweep, or rows among which one may be wild. */
void resolution_floor(const struct resolution *resolution, const struct sample *sample,
                      double *floor);

#endif
