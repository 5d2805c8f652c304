/* Each reading is 1 with a steady probability, and otherwise 0. */
#include "math/vector.h"
#include "model/model.h"

static const char *check_row(const struct model_spec *spec, const double *row)
{
    (void)spec;
    return row[0] == 0 || row[0] == 1 ? NULL : "value not 0 or 1";
}

static void shape(const struct model_spec *spec, struct evidence *evidence)
{
    char *labels[] = {spec->fields.items[0], "0"};
    evidence_add_factor(evidence, &family_beta, 2);
    evidence_add_parameter(evidence, spec, "probability", labels, 2);
}

static void summarise(const struct model *model, struct evidence *evidence)
{
    const struct sample *sample = &model->sample;
    double counts[] = {sample->weight * sample->mean[0], sample->weight * (1 - sample->mean[0])};
    struct level level = sample_level(sample, 0, 1);
    evidence->factors->ripples[0] = level.ripple;
    factor_set_counts(evidence->factors, counts, sample->weight, series_gain(&sample->series),
                      level.inflation);
}

static void iterate(const struct model *model, const struct window *window, struct evidence *prior,
                    struct evidence *posterior, size_t passes)
{
    (void)model, (void)passes;
    double rows = (double)window->count, ones = vector_sum(window_column(window, 0), window->count);
    factor_update(posterior->factors, prior->factors, (double[]){ones, rows - ones}, rows);
}

static bool predict(const struct model *model, struct belief belief, const double *row,
                    struct prediction *prediction)
{
    (void)row;
    prediction_add_outcome(prediction, model->spec->fields.items[0], belief.estimates->mean[0]);
    return belief.estimates->known;
}

static bool score(const struct model *model, struct belief belief, const double *row,
                  struct score *score)
{
    (void)model;
    double both[] = {1 - belief.estimates->mean[0], belief.estimates->mean[0]};
    score_outcome(score, both, 2, row[0] != 0);
    return belief.estimates->known;
}

const struct model_type model_bernoulli = {
    .name = "bernoulli",
    .keys = (const char *const[]){"fields", NULL},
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
