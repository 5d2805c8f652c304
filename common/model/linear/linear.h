/* What `regression` and `logistic` have in common: one normal factor for all the coefficients. Its
 * elements are the response at the anchor, if there is an intercept, and then a slope per field. */
#ifndef MODEL_LINEAR_H
#define MODEL_LINEAR_H

#include "model/model.h"

struct factor *linear_shape(const struct model_spec *spec, struct evidence *evidence);

/* Given each row's linear predictor in `values`, its response and its weight, leaves the first
 * derivative of its log likelihood in `values` and minus the second in `curvature`, both weighted.
 * Returns the sum of the log likelihoods. */
typedef double linear_link(double *values, double *curvature, const double *responses,
                           const double *weights, size_t count);

/* The window's log likelihood to second order about these coefficients, as a normal factor.
 * `anchor` is NULL without an intercept. */
void linear_expand(double *h, const struct window *window, const double *anchor,
                   const double *coefficients, linear_link *link);

/* Moves the anchor of both to the window's mean. */
void linear_follow(struct factor *prior, struct factor *posterior, const struct window *window);

/* How much less the rows say of the level and of the slopes than independent ones would. */
struct linear_serial {
    struct level level;
    struct inflation slopes;
};

/* Also sets the ripples of the coefficients' factor. */
struct linear_serial linear_serial(const struct model *model, const struct regression *fit,
                                   struct factor *factor);

/* The linear predictor's mean and variance at a row. */
void linear_predictor(struct belief belief, const double *row, double *mean, double *variance);

#endif
