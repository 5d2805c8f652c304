/* Readings scatter about one mean. */
#include "math/vector.h"
#include "model/gaussian/gaussian.h"
#include "model/gaussian/kernel.h"

static void shape(const struct model_spec *spec, struct evidence *evidence)
{
    gaussian_shape(spec, evidence, 0);
}

static void summarise(const struct model *model, struct evidence *evidence)
{
    const struct sample *sample = &model->sample;
    double scatter[MATRIX_CELLS];
    sample_scatter(sample, scatter);
    gaussian_summarise(model, evidence->factors,
                       (struct moments){sample->weight, sample->mean, scatter}, sample);
}

static struct moments sum_window(const struct window *window, double *cluster)
{
    kernel_sum(window, cluster);
    return gaussian_moments(cluster, window->width);
}

static void start(const struct model *model, const struct window *window, struct evidence *prior,
                  struct evidence *posterior)
{
    size_t d = window->width;
    double cluster[FAMILY_SIZE], floor[MATRIX_SIDE], *covariance = CLUSTER_SCATTER(cluster, d);
    struct moments moments = sum_window(window, cluster);
    model_floor(model, floor);
    vector_scale(covariance, 1 / moments.count, d * d);
    matrix_floor(covariance, floor, 1, d);
    gaussian_start(prior->factors, posterior->factors, moments.mean, covariance);
}

static void iterate(const struct model *model, const struct window *window, struct evidence *prior,
                    struct evidence *posterior, size_t passes)
{
    double cluster[FAMILY_SIZE], floor[MATRIX_SIDE];
    struct moments moments = sum_window(window, cluster);
    model_floor(model, floor);
    for (size_t pass = 0; pass < passes; pass++)
        gaussian_update(prior->factors, posterior->factors, moments, floor);
}

const struct model_type model_normal = {
    .name = "normal",
    .keys = (const char *const[]){"fields", NULL},
    .detail = DETAIL_SCATTER,
    .screening = SCREEN_FIELDS,
    .factors = 2,
    .shape = shape,
    .summarise = summarise,
    .start = start,
    .iterate = iterate,
    .predict = gaussian_predict,
    .score = gaussian_score,
};
