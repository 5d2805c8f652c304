/* Each reading is one of several categories, with steady probabilities. */
#include "model/model.h"

#include <math.h>

static const char *check_row(const struct model_spec *spec, const double *row)
{
    bool listed = row[0] >= 0 && row[0] < (double)spec->categories.count && row[0] == floor(row[0]);
    return listed ? NULL : "unknown category";
}

static void shape(const struct model_spec *spec, struct evidence *evidence)
{
    evidence_add_factor(evidence, &family_dirichlet, spec->categories.count);
    evidence_add_parameter(evidence, spec, "probabilities", spec->categories.items,
                           spec->categories.count);
}

static void summarise(const struct model *model, struct evidence *evidence)
{
    const struct sample *sample = &model->sample;
    double counts[LIMIT_CATEGORIES];
    for (size_t k = 0; k < sample->width; k++)
        counts[k] = sample->weight * sample->mean[k];
    factor_set_counts(evidence->factors, counts, sample->weight, series_gain(&sample->series),
                      sample_label_inflation(sample));
}

static void iterate(const struct model *model, const struct window *window, struct evidence *prior,
                    struct evidence *posterior, size_t passes)
{
    (void)passes;
    double counts[LIMIT_CATEGORIES] = {0};
    for (size_t i = 0; i < window->count; i++)
        if (!check_row(model->spec, window_column(window, 0) + i))
            counts[(size_t)window_column(window, 0)[i]]++;
    factor_update(posterior->factors, prior->factors, counts, (double)window->count);
}

static bool predict(const struct model *model, struct belief belief, const double *row,
                    struct prediction *prediction)
{
    (void)row;
    const struct names *categories = &model->spec->categories;
    for (size_t k = 0; k < categories->count; k++)
        prediction_add_outcome(prediction, categories->items[k], belief.estimates->mean[k]);
    return belief.estimates->known;
}

static bool score(const struct model *model, struct belief belief, const double *row,
                  struct score *score)
{
    score_outcome(score, belief.estimates->mean, model->spec->categories.count, (size_t)row[0]);
    return belief.estimates->known;
}

const struct model_type model_categorical = {
    .name = "categorical",
    .keys = (const char *const[]){"fields", "categories", NULL},
    .single_field = true,
    .counts = true,
    .detail = DETAIL_APART,
    .check_row = check_row,
    .factors = 1,
    .shape = shape,
    .summarise = summarise,
    .iterate = iterate,
    .predict = predict,
    .score = score,
};
