/* How much less a smooth series says than as many independent readings would. */
#ifndef MODEL_SERIAL_H
#define MODEL_SERIAL_H

#include "model/serial/ripple.h"

/* The variance of a long sum over what independence predicts: from neighbouring rows alone, and
 * with slow wandering too. Each is 1 unless the series clearly says otherwise. */
struct inflation {
    double lag_one, long_run;
};

/* What a series of residuals does over time. */
struct level {
    struct inflation inflation;
    double correlation; /* of neighbouring rows */
    /* A step in level would pass for correlation, and widen a failing unit's interval until it hid
     * among the rest. So a step is taken out first, and this part of the variance is left. */
    double kept;
    bool stepped;
    size_t cut;        /* the batch that holds the step, which says nothing of either side */
    double offsets[2]; /* of the level before and after */
    struct ripple ripple;
};

/* `scores` has `width` sums per batch, centred, with unit variance per row if the rows were
 * independent. Findings under `strictness` standard errors are put down to chance. */
struct inflation serial_inflation(const struct series *series, const double *scores, size_t width,
                                  double correlation, const struct level *level, double strictness);

/* `residuals` has one sum per batch. `squares` totals the squared residuals, and `changes` their
 * squared differences from one row to the next. */
struct level serial_level(const struct series *series, const double *residuals, double squares,
                          double changes, double strictness);

#endif
