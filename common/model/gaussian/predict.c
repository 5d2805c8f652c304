/* The next reading of a `normal` or `mixture` model: Student's t for each component. */
#include "model/gaussian/gaussian.h"

#include "math/special.h"
#include "math/vector.h"

#include <math.h>

/* One component's view of a row in which some fields are given. */
struct conditional {
    size_t component;
    double dof, distance, log_density;                /* of the given fields; with the weight */
    double centre[LIMIT_FIELDS], scale[LIMIT_FIELDS]; /* of each other field */
};

double gaussian_log_density(double distance, double log_determinant, size_t d, double dof)
{
    double side = (double)d;
    dof = fmin(dof, 1e7);
    return special_log_gamma((dof + side) / 2) - special_log_gamma(dof / 2) -
           0.5 * (side * log(dof * M_PI) + log_determinant + (dof + side) * log1p(distance / dof));
}

/* `order` lists the given fields first. */
static void look(struct conditional *view, const struct estimate *pair, size_t d, const double *row,
                 const size_t *order, size_t given)
{
    double root[MATRIX_CELLS], small[MATRIX_CELLS], offset[MATRIX_SIDE];
    for (size_t i = 0; i < d * d; i++) {
        size_t cell = order[i / d] * d + order[i % d];
        small[i] = pair[1].mean[cell] + pair[0].covariance[cell];
    }
    matrix_root(root, small, d);
    for (size_t i = 0; i < given; i++) {
        offset[i] = row[order[i]] - pair[0].mean[order[i]];
        vector_copy(small + i * given, root + i * d, given);
    }
    view->dof = fmax(pair[0].dof, 1);
    view->distance = matrix_whiten(small, offset, given);
    view->log_density = gaussian_log_density(view->distance, matrix_log_determinant(small, given),
                                             given, view->dof);
    for (size_t i = given; i < d; i++) {
        const double *line = root + i * d;
        view->centre[i - given] = pair[0].mean[order[i]] + vector_dot(line, offset, given);
        view->scale[i - given] = sqrt(vector_dot(line + given, line + given, d - given));
    }
}

/* Returns the number of components known, with their weights before the row is seen. */
static size_t look_all(struct conditional *views, double *weights, struct belief belief,
                       const double *row, const size_t *order, size_t given)
{
    size_t components = belief.shape->components, count = 0;
    const struct estimate *shares = components ? &belief.estimates[2 * components] : NULL;
    for (size_t k = 0; k < (components ? components : 1); k++) {
        const struct estimate *pair = &belief.estimates[2 * k];
        if (!pair[0].known || !pair[1].known || (shares && !shares->known))
            continue;
        look(&views[count], pair, belief.shape->factors->dimension, row, order, given);
        weights[count] = shares ? shares->mean[k] : 1;
        views[count].component = shares ? k + 1 : 0;
        views[count].log_density += log(weights[count]);
        count++;
    }
    return count;
}

static double quantile(const struct conditional *views, const double *weights, size_t count,
                       size_t field, double p)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t k = 0; k < count; k++) {
        double own =
            views[k].centre[field] + views[k].scale[field] * student_quantile(p, views[k].dof);
        low = fmin(low, own);
        high = fmax(high, own);
    }
    for (int round = 0; round < 36 && low < high; round++) {
        double middle = (low + high) / 2, below = 0;
        for (size_t k = 0; k < count; k++)
            below += weights[k] *
                     student_below((middle - views[k].centre[field]) / views[k].scale[field],
                                   views[k].dof);
        *(below < p ? &low : &high) = middle;
    }
    return (low + high) / 2;
}

bool gaussian_predict(const struct model *model, struct belief belief, const double *row,
                      struct prediction *prediction)
{
    const struct names *fields = &model->spec->fields;
    size_t order[MATRIX_SIDE] = {0}, given = 0;
    for (size_t k = 0; k < fields->count; k++)
        if (!isnan(row[k]))
            order[given++] = k;
    for (size_t k = 0, next = given; k < fields->count; k++)
        if (isnan(row[k]))
            order[next++] = k;
    struct conditional views[LIMIT_COMPONENTS];
    double weights[LIMIT_COMPONENTS];
    size_t count = look_all(views, weights, belief, row, order, given);
    for (size_t k = 0; k < count; k++)
        weights[k] = views[k].log_density;
    special_normalise(weights, count);
    for (size_t i = 0; count && given + i < fields->count; i++) {
        double mean = 0, variance = 0;
        for (size_t k = 0; k < count; k++)
            mean += weights[k] * views[k].centre[i];
        for (size_t k = 0; k < count; k++)
            variance +=
                weights[k] * (pow(views[k].centre[i] - mean, 2) + pow(views[k].scale[i], 2));
        struct interval interval = {quantile(views, weights, count, i, TAIL_LOW),
                                    quantile(views, weights, count, i, TAIL_HIGH)};
        prediction_add(prediction, fields->items[order[given + i]], mean, variance, interval);
    }
    return count > 0;
}

bool gaussian_score(const struct model *model, struct belief belief, const double *row,
                    struct score *score)
{
    size_t order[MATRIX_SIDE] = {0}, d = model->spec->fields.count, best = 0;
    for (size_t k = 0; k < d; k++)
        order[k] = k;
    struct conditional views[LIMIT_COMPONENTS];
    double weights[LIMIT_COMPONENTS], densities[LIMIT_COMPONENTS], side = (double)d;
    size_t count = look_all(views, weights, belief, row, order, d);
    if (!count)
        return false;
    for (size_t k = 0; k < count; k++) {
        densities[k] = views[k].log_density;
        best = densities[k] > densities[best] ? k : best;
    }
    score->component = views[best].component;
    score->log_density = special_normalise(densities, count);
    /* The chance of a reading with a lower density than this one, component by component. */
    score->tail_probability = 0;
    for (size_t k = 0; k < count; k++) {
        double dof = fmin(views[k].dof, 1e7);
        double ratio = exp(2 * (views[k].log_density - views[best].log_density) / (dof + side));
        double distance = fmax((dof + views[k].distance) * ratio - dof, 0);
        score->tail_probability += weights[k] * fisher_tail(distance / side, side, dof, true);
    }
    score->tail_probability = fmin(score->tail_probability / vector_sum(weights, count), 1);
    return true;
}
