/* The response is 0 or 1, with log odds linear in the fields. No family is conjugate, so rows are
 * summed as the second-order expansion of their likelihood: for good when they leave the window,
 * and until then afresh about the best estimate so far. An expansion is wrong far from its point,
 * as after the relation changes, so a sample of the retired rows stays to say by how much. */
#include "base/memory.h"
#include "family/normal.h"
#include "math/vector.h"
#include "model/linear/linear.h"
#include "model/linear/witnesses.h"
#include "model/order.h"
#include "model/prior.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_WINDOW = 2048, LONGEST_WINDOW = 16 * DEFAULT_WINDOW, DEFAULT_PASSES = 30 };

struct logistic {
    const struct model_spec *spec;
    size_t dimension;
    struct evidence *prior;
    struct window window, witnesses;
    double anchor[MATRIX_SIDE];
    double own[MATRIX_SIDE], pooled[MATRIX_SIDE]; /* coefficients, at the anchor */
    double borrowed;
    double retired[]; /* a normal factor */
};

static const char *check_row(const struct model_spec *spec, const double *row)
{
    double response = row[spec->fields.count];
    return response == 0 || response == 1 ? NULL : "response not 0 or 1";
}

static void shape(const struct model_spec *spec, struct evidence *evidence)
{
    linear_shape(spec, evidence);
}

VECTORISED static double log_odds(double *values, double *curvature, const double *responses,
                                  const double *weights, size_t count)
{
    double likelihood = 0, product = 1;
#pragma omp simd reduction(+ : likelihood) reduction(* : product)
    for (size_t i = 0; i < count; i++) {
        double odds = vector_exp(-fabs(values[i])), likelier = 1 / (1 + odds);
        double probability = values[i] > 0 ? likelier : odds * likelier;
        likelihood += weights[i] * (responses[i] * values[i] - (values[i] > 0 ? values[i] : 0));
        product *= likelier;
        curvature[i] = weights[i] * odds * likelier * likelier;
        values[i] = weights[i] * (responses[i] - probability);
    }
    /* One logarithm serves the tile, whose weights barely differ. */
    return likelihood + log(product) * vector_sum(weights, count) / (double)count;
}

/* Rows that a line separates have no best fit. This keeps the coefficients finite: a faint belief
 * that log odds change by under about 5 over a regressor's sd, and lie within about 10 of even. */
static void add_restraint(double *h, const struct model *model)
{
    const struct sample *sample = &model->sample;
    size_t p = model->spec->fields.count, first = model->spec->intercept, d = p + first;
    double restraint[FAMILY_SIZE], *precision = NORMAL_PRECISION(restraint, d);
    vector_clear(restraint, family_normal.size(d));
    precision[0] = 0.01;
    for (size_t k = 0; k < p; k++) {
        double square = sample_squares(sample, k) / sample->weight;
        precision[(first + k) * (d + 1)] = (square + (first ? 0 : pow(sample->mean[k], 2))) / 25;
    }
    family_normal.add(h, restraint, 1, d);
}

/* Newton's method on `fixed` plus the window and any witnesses, halving any step that overshoots.
 * Leaves their expansion about the solution in h. */
static void solve(double *h, double *coefficients, const double *fixed, const struct window *window,
                  const struct window *witnesses, const double *anchor, size_t passes)
{
    size_t d = window->width - !anchor;
    double trial[FAMILY_SIZE], point[MATRIX_SIDE], step[MATRIX_SIDE], root[MATRIX_CELLS];
    vector_copy(point, coefficients, d);
    for (size_t pass = 0; pass < passes; pass++) {
        window_pause(window);
        linear_expand(trial, window, anchor, point, log_odds);
        normal_add_in_place(trial, fixed, d);
        if (witnesses)
            witnesses_correct(trial, witnesses, anchor, point);
        if (pass && !(NORMAL_HEIGHT(trial) >= NORMAL_HEIGHT(h) - 0.01)) {
            vector_scale(step, 0.5, d);
        } else {
            vector_copy(h, trial, family_normal.size(d));
            vector_copy(coefficients, NORMAL_CENTRE(h), d);
            vector_copy(step, NORMAL_SHIFT(h, d), d);
            matrix_root(root, NORMAL_PRECISION(h, d), d);
            matrix_solve(root, step, d);
            if (!(vector_dot(step, NORMAL_SHIFT(h, d), d) > 1e-3))
                break;
        }
        for (size_t k = 0; k < d; k++)
            point[k] = coefficients[k] + step[k];
    }
}

static void *create(const struct model_spec *spec)
{
    size_t d = spec->fields.count + spec->intercept;
    struct logistic *logistic =
        memory_new(1, sizeof *logistic + family_normal.size(d) * sizeof(double));
    logistic->spec = spec;
    logistic->dimension = d;
    logistic->prior = prior_new(spec, 0);
    logistic->window.width = logistic->witnesses.width = model_row_width(spec);
    logistic->window.subject = spec;
    return logistic;
}

static void *copy(const void *state)
{
    const struct logistic *from = state;
    struct logistic *to =
        memory_copy(from, 1, sizeof *from + family_normal.size(from->dimension) * sizeof(double));
    to->prior->references++;
    to->window = window_copy(&from->window);
    to->witnesses = window_copy(&from->witnesses);
    return to;
}

static void destroy(void *state)
{
    struct logistic *logistic = state;
    evidence_release(logistic->prior);
    window_free(&logistic->window);
    window_free(&logistic->witnesses);
    free(state);
}

static const double *anchor_of(const struct logistic *logistic)
{
    return logistic->spec->intercept ? logistic->anchor : NULL;
}

static void fit_with(struct model *model, const struct window *witnesses)
{
    struct logistic *logistic = model->state;
    size_t d = logistic->dimension;
    double anchor[MATRIX_SIDE] = {0}, fixed[FAMILY_SIZE], h[FAMILY_SIZE];
    if (!logistic->window.count)
        return;
    if (model->spec->intercept) {
        vector_copy(anchor + 1, model->sample.mean, d - 1);
        normal_move_anchor(logistic->retired, d, logistic->anchor, anchor);
        for (size_t k = 1; k < d; k++) {
            logistic->own[0] += (anchor[k] - logistic->anchor[k]) * logistic->own[k];
            logistic->pooled[0] += (anchor[k] - logistic->anchor[k]) * logistic->pooled[k];
        }
        vector_copy(logistic->anchor, anchor, d);
    }
    vector_copy(fixed, logistic->retired, family_normal.size(d));
    add_restraint(fixed, model);
    prior_add(fixed, &(struct factor){.anchor = model->spec->intercept ? anchor : NULL},
              logistic->prior->factors, 1);
    solve(h, logistic->own, fixed, &logistic->window, witnesses, anchor_of(logistic),
          model->spec->iterations ? model->spec->iterations + 1 : DEFAULT_PASSES);
}

static size_t fit(struct model *model)
{
    struct logistic *logistic = model->state;
    fit_with(model, &logistic->witnesses);
    return 0;
}

/* Adds rows to h, expanded about the pooled estimate as far as that rests on others. Rare events
 * say little alone, and only about a common point do their expansions add up to the central fit.
 * Sets that point. */
static void add_rows(double *h, const struct logistic *logistic, const struct window *rows,
                     double *point)
{
    size_t d = logistic->dimension;
    double expansion[FAMILY_SIZE];
    for (size_t k = 0; k < d; k++)
        point[k] = logistic->own[k] + logistic->borrowed * (logistic->pooled[k] - logistic->own[k]);
    linear_expand(expansion, rows, anchor_of(logistic), point, log_odds);
    family_normal.add(h, expansion, 1, d);
}

/* A row's expansion is final, so rows wait until there are enough of both outcomes to place it. */
static bool may_retire(const struct model *model, const struct logistic *logistic)
{
    const struct window *window = &logistic->window;
    double ones = model->sample.mean[window->width - 1];
    return model->spec->window || window->count >= LONGEST_WINDOW ||
           window_weights(window)[0] < 0.01 ||
           model->sample.weight * fmin(ones, 1 - ones) >= 50 * (double)logistic->dimension;
}

static void observe(struct model *model, const double *rows, size_t count)
{
    struct logistic *logistic = model->state;
    struct window *window = &logistic->window;
    size_t capacity = model->spec->window ? model->spec->window + 1 : DEFAULT_WINDOW;
    while (count) {
        if (window->count >= capacity && (window->count % capacity == 0 || model->spec->window) &&
            may_retire(model, logistic)) {
            struct window older = window_part(window, 0, window->count - capacity / 2);
            double point[MATRIX_SIDE];
            /* Any point will do, since the witnesses mend it later. */
            fit_with(model, NULL);
            add_rows(logistic->retired, logistic, &older, point);
            normal_settle(logistic->retired, logistic->dimension);
            witnesses_add(&logistic->witnesses, &older, anchor_of(logistic), point);
            window_drop(window, older.count);
        }
        size_t room = capacity - window->count % capacity, part = count < room ? count : room;
        window_add(window, rows, part);
        rows += part * window->width;
        count -= part;
    }
}

static void fade(void *state, double factor)
{
    struct logistic *logistic = state;
    window_fade(&logistic->window, factor);
    window_fade(&logistic->witnesses, factor);
    family_scale(&family_normal, logistic->retired, factor, logistic->dimension);
}

static void archive(void *state, struct archive *archive)
{
    struct logistic *logistic = state;
    window_archive(&logistic->window, archive, LIMIT_WINDOW + 1);
    archive_numbers(archive, logistic->anchor, logistic->dimension);
    archive_numbers(archive, logistic->own, logistic->dimension);
    archive_numbers(archive, logistic->retired, family_normal.size(logistic->dimension));
    if (archive_since(archive, 2))
        window_archive(&logistic->witnesses, archive, MOST_WITNESSES);
}

static void reorder(void *state, const size_t *from)
{
    struct logistic *logistic = state;
    size_t d = logistic->dimension, elements[MATRIX_SIDE];
    double old[FAMILY_SIZE];
    order_elements(logistic->spec, from, elements);
    window_reorder(&logistic->window, from);
    window_reorder(&logistic->witnesses, from);
    order_rows(logistic->anchor, 1, d, elements);
    order_rows(logistic->own, 1, d, elements);
    vector_copy(old, logistic->retired, family_normal.size(d));
    family_normal.reorder(logistic->retired, old, elements, d);
}

static void adopt(void *state, struct belief pooled, const double *borrowed)
{
    struct logistic *logistic = state;
    logistic->borrowed = fmin(2 * borrowed[0], 1);
    vector_copy(logistic->pooled, pooled.estimates->anchored, logistic->dimension);
}

static void summarise(const struct model *model, struct evidence *evidence)
{
    const struct logistic *logistic = model->state;
    struct factor *factor = evidence->factors;
    size_t d = logistic->dimension;
    /* A straight line through the same rows has residuals with the same correlation. */
    struct regression line;
    sample_regress(&model->sample, true, &line);
    struct linear_serial serial = linear_serial(model, &line, factor);
    double gain = series_gain(&model->sample.series), *h = factor->values;
    factor->count = model->sample.weight * gain;
    factor->inflation = serial.level.inflation;
    vector_copy(h, logistic->retired, family_normal.size(d));
    double point[MATRIX_SIDE];
    add_rows(h, logistic, &logistic->window, point);
    double doubt = witnesses_correct(h, &logistic->witnesses, anchor_of(logistic), point);
    normal_settle(h, d);
    factor->variance_scale = 1 + doubt * gain / factor->inflation.long_run;
    vector_scale(NORMAL_PRECISION(h, d), gain / factor->inflation.long_run, d * d);
    if (factor->anchor)
        vector_copy(factor->anchor, logistic->anchor, d);
}

static void start(const struct model *model, const struct window *window, struct evidence *prior,
                  struct evidence *posterior)
{
    linear_follow(prior->factors, posterior->factors, window);
    add_restraint(prior->factors->values, model);
}

static void iterate(const struct model *model, const struct window *window, struct evidence *prior,
                    struct evidence *posterior, size_t passes)
{
    (void)model;
    struct factor *factor = posterior->factors;
    double coefficients[MATRIX_SIDE];
    linear_follow(prior->factors, factor, window);
    vector_copy(coefficients, NORMAL_CENTRE(factor->values), factor->dimension);
    solve(factor->values, coefficients, prior->factors->values, window, NULL, factor->anchor,
          passes);
    normal_settle(factor->values, factor->dimension);
    factor->count = prior->factors->count + (double)window->count;
}

/* Doubt about the log odds draws the probability toward a half (the probit approximation). */
static double probability_at(struct belief belief, const double *row, double sign)
{
    double mean, variance;
    linear_predictor(belief, row, &mean, &variance);
    return 1 / (1 + exp(-sign * mean / sqrt(1 + M_PI * variance / 8)));
}

static bool predict(const struct model *model, struct belief belief, const double *row,
                    struct prediction *prediction)
{
    if (belief.estimates->known)
        prediction_add_outcome(prediction, model->spec->response, probability_at(belief, row, 1));
    return belief.estimates->known;
}

static bool score(const struct model *model, struct belief belief, const double *row,
                  struct score *score)
{
    double both[] = {probability_at(belief, row, -1), probability_at(belief, row, 1)};
    score_outcome(score, both, 2, row[model->spec->fields.count] != 0);
    return belief.estimates->known;
}

const struct model_type model_logistic = {
    .name = "logistic",
    .keys = (const char *const[]){"response", "fields", "intercept", "blocks", NULL},
    .detail = DETAIL_JOINT,
    .screening = SCREEN_FIELDS,
    .check_row = check_row,
    .factors = 1,
    .shape = shape,
    .summarise = summarise,
    .memory = &(const struct model_memory){create, copy, destroy, observe, fade, archive, fit,
                                           adopt, reorder},
    .start = start,
    .iterate = iterate,
    .predict = predict,
    .score = score,
};
