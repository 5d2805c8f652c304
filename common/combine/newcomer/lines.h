/* Units' lines as a sample from a population. All are in one layout, about one anchor. */
#ifndef COMBINE_NEWCOMER_LINES_H
#define COMBINE_NEWCOMER_LINES_H

#include "family/family.h"

#include <stdint.h>

#define MAKE_NONE SIZE_MAX

struct unit_line {
    double *h;         /* what its rows say, as a normal factor */
    double noise, dof; /* the variance about it; 0 and 0 in a model without one */
    size_t make;       /* from 0, or MAKE_NONE if it is like no other */
};

struct unit_lines {
    struct unit_line *items;
    size_t count, dimension;
    const void *subject; /* for work_pause() */
    double noise;        /* a typical one */
    /* The precision that one typical row gives. Under it, the length of the difference of two
     * lines is how far apart their predictions typically are, in sd of the noise. */
    double row[MATRIX_CELLS];
};

struct line_population {
    size_t count;
    double centre[MATRIX_SIDE];
    double doubt[MATRIX_CELLS];  /* the covariance of the centre's error */
    double spread[MATRIX_CELLS]; /* and that between units */
};

/* population.c */

/* Of the lines of one make. */
void lines_fit(const struct unit_lines *lines, size_t make, struct line_population *population);

/* What one line's rows `h` add to a normal prior. */
struct line_update {
    double move[MATRIX_SIDE], covariance[MATRIX_CELLS];
    double log_likelihood; /* of the prior, but for a term that is the same for any */
    double tail;           /* the chance of rows that fit it worse */
};

void line_update(struct line_update *update, const double *h, const double *mean,
                 const double *covariance, size_t d);

/* makes.c: sets each line's make, which is 0 on entry, and returns how many there are. */
size_t lines_find_makes(struct unit_lines *lines);

#endif
