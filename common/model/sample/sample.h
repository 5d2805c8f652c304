/* All that is kept of past rows: centred moments, and their batch sums for serial.h. */
#ifndef MODEL_SAMPLE_H
#define MODEL_SAMPLE_H

#include "math/matrix.h"
#include "model/serial/serial.h"

/* How much is known of the columns together. */
enum detail {
    DETAIL_APART,   /* nothing */
    DETAIL_SCATTER, /* their scatter */
    DETAIL_JOINT,   /* also their products by batch, so that any combination can be judged */
};

/* Matrices hold only their diagonal, as a vector, where the detail needs no more. */
struct sample {
    size_t width;
    enum detail detail;
    double weight;
    double *mean;
    double *root;    /* upper triangular, root' root being the scatter */
    double *changes; /* scatter of the differences between neighbouring rows, lower triangle */
    double *last, *origin;
    struct series series; /* of the rows less the origin: sums, then sums of products */
};

void sample_init(struct sample *sample, size_t width, enum detail detail);
void sample_free(struct sample *sample);
void sample_copy(struct sample *to, const struct sample *from);
void sample_add(struct sample *sample, const double *rows, size_t count);
/* Adds one row per label, with a 1 in that column and 0 in the others. */
void sample_add_labels(struct sample *sample, const double *labels, size_t count);
void sample_fade(struct sample *sample, double factor);
void sample_archive(struct sample *sample, struct archive *archive);
/* See order.h. */
void sample_reorder(struct sample *sample, const size_t *from);
/* Where the product of two columns is, in `changes` and after the sums of a batch. */
size_t sample_product_at(const struct sample *sample, size_t i, size_t j);

/* The column's sum of squares about its mean. */
double sample_squares(const struct sample *sample, size_t column);
/* Needs DETAIL_SCATTER. */
void sample_scatter(const struct sample *sample, double *scatter);

/* The serial correlation of one column, one of `among` that are judged alike. */
struct level sample_level(const struct sample *sample, size_t column, size_t among);
/* Of the column's squares about its mean. */
struct inflation sample_square_inflation(const struct sample *sample, size_t column,
                                         const struct level *level);
/* Of the proportions in a sample of labels. */
struct inflation sample_label_inflation(const struct sample *sample);

/* The next two need DETAIL_JOINT. A residual is the rows' combination by `weights`, centred. */

/* Returns its serial correlation, and sets its sum of squares. */
struct level sample_residual_level(const struct sample *sample, const double *weights,
                                   double *squares);
/* Of the slopes on all columns but the last, which leave this residual. Sets their ripples. */
struct inflation sample_slope_inflation(const struct sample *sample, const double *weights,
                                        const struct level *level, double squares,
                                        struct ripple *ripples);

/* Least squares of the last column on the others. A column that those before it explain gets 0. */
struct regression {
    double slopes[MATRIX_SIDE];
    double root[MATRIX_CELLS]; /* of the regressors' scatter, as in matrix.h */
    double squares;            /* of the residuals */
    size_t rank;
};

void sample_regress(const struct sample *sample, bool intercept, struct regression *fit);

#endif
