/* Each reading comes from one of several normal components. */
#include "base/memory.h"
#include "math/special.h"
#include "math/vector.h"
#include "model/gaussian/gaussian.h"
#include "model/mixture/memory.h"

#include <stdio.h>
#include <stdlib.h>

static void shape(const struct model_spec *spec, struct evidence *evidence)
{
    char *labels[LIMIT_COMPONENTS];
    for (size_t c = 0; c < evidence->components; c++) {
        gaussian_shape(spec, evidence, c + 1);
        labels[c] = evidence_memory(evidence, 24, 1);
        snprintf(labels[c], 24, "%zu", c + 1);
    }
    evidence_add_factor(evidence, &family_dirichlet, evidence->components);
    evidence_add_parameter(evidence, spec, "weights", labels, evidence->components);
}

static struct factor *weights_of(const struct evidence *evidence)
{
    return &evidence->factors[2 * evidence->components];
}

static void start(const struct model *model, const struct window *window, struct evidence *prior,
                  struct evidence *posterior)
{
    size_t d = window->width;
    double floor[MATRIX_SIDE], covariance[MATRIX_CELLS];
    struct mixture_data data = {window, floor, NULL};
    struct mixture_fit fit;
    struct outlines outlines;
    model_floor(model, floor);
    mixture_fit_init(&fit, d, prior->components);
    mixture_first_fit(&fit, model->spec, &data);
    mixture_outline(&fit, &data, &outlines);
    mixture_fit_free(&fit);
    for (size_t c = 0; c < prior->components; c++) {
        for (size_t i = 0; i < d * d; i++)
            covariance[i] = i % (d + 1) ? 0 : outlines.variance[c][i / d];
        gaussian_start(&prior->factors[2 * c], &posterior->factors[2 * c], outlines.mean[c],
                       covariance);
        if (!weights_of(prior)->blocks->settings.prior)
            weights_of(prior)->values[c] = weights_of(posterior)->values[c] = 1;
    }
}

/* Equation 9 for the assignments. */
static void assign(const struct window *window, const struct evidence *posterior, double *densities,
                   double *clusters)
{
    size_t count = posterior->components;
    const double *concentration = weights_of(posterior)->values;
    double whole = special_digamma(vector_sum(concentration, count));
    for (size_t c = 0; c < count; c++)
        gaussian_density(densities + c * cluster_size(window->width), &posterior->factors[2 * c],
                         special_digamma(concentration[c]) - whole);
    kernel_assign(window, densities, count, (struct kernel_output){.clusters = clusters});
}

static void iterate(const struct model *model, const struct window *window, struct evidence *prior,
                    struct evidence *posterior, size_t passes)
{
    size_t d = window->width, count = prior->components, size = cluster_size(d);
    double floor[MATRIX_SIDE],
        *densities = memory_resize(NULL, 2 * count * size, sizeof *densities);
    double *clusters = densities + count * size;
    model_floor(model, floor);
    for (size_t pass = 0; pass < passes; pass++) {
        assign(window, posterior, densities, clusters);
        for (size_t c = 0; c < count; c++) {
            struct moments moments = gaussian_moments(clusters + c * size, d);
            gaussian_update(&prior->factors[2 * c], &posterior->factors[2 * c], moments, floor);
            weights_of(posterior)->values[c] = weights_of(prior)->values[c] + moments.count;
        }
    }
    weights_of(posterior)->count = weights_of(prior)->count + (double)window->count;
    free(densities);
}

const struct model_type model_mixture = {
    .name = "mixture",
    .keys = (const char *const[]){"fields", "components", NULL},
    .detail = DETAIL_APART,
    .screening = SCREEN_FIELDS,
    .factors = 1,
    .shape = shape,
    .summarise = mixture_summarise,
    .memory = &mixture_memory,
    .start = start,
    .iterate = iterate,
    .predict = gaussian_predict,
    .score = gaussian_score,
};
