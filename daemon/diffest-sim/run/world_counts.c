/* Rates and shares: the models with one parameter, whose estimate is a ratio of sums. */
#include "world.h"

#include "base/memory.h"
#include "central.h"
#include "math/special.h"

#include <math.h>
#include <stdlib.h>

/* A count this large is as good as normal, and its exact quantile is slow to find. */
static const double NEARLY_NORMAL = 1e9;

/* Adds one reading to the sums above the line, and returns what it adds below. */
static double add(const struct central *central, const double *row, double weight, double *above)
{
    if (central->world == &world_exponential) {
        *above += weight;
        return weight * row[0];
    }
    if (central->world == &world_categorical)
        above[(size_t)row[0]] += weight;
    else
        *above += weight * row[0];
    return central->layout->spec->exposure ? weight * row[1] : weight;
}

static void fit_ratio(struct central *central)
{
    const struct layout *layout = central->layout;
    size_t size = layout->width;
    double *sums = memory_new(central->count, (size + 1) * sizeof *sums);
    for (size_t b = 0; b < central->count; b++) {
        const struct central_batch *batch = &central->batches[b];
        double *sum = sums + batch->owners[0] * (size + 1);
        for (size_t r = 0; r < batch->count; r++)
            sum[size] += add(central, batch->rows + r * layout->row_width, batch->weights[r], sum);
    }
    central_divide(central, 0, sums, 0);
    free(sums);
}

static void describe_rate(struct layout *layout)
{
    layout_add(layout, "rate", 0, DOMAIN_POSITIVE, 1);
}

static void draw_poisson(struct sampler *sampler, const double *truth, double *row)
{
    const struct data_settings *data = sampler->data;
    double mean = truth[0];
    if (sampler->layout->spec->exposure) {
        row[1] = data->exposure[0] +
                 (data->exposure[1] - data->exposure[0]) * random_uniform(&sampler->own);
        mean *= row[1];
    }
    /* Poisson is the negative binomial's limit. */
    double variance = mean * fmax(data->dispersion, 1 + 1e-9);
    row[0] = mean < NEARLY_NORMAL ? count_quantile(sampler_uniform(sampler), mean, variance)
                                  : round(mean + sqrt(variance) * sampler_normal(sampler));
}

static void draw_exponential(struct sampler *sampler, const double *truth, double *row)
{
    double shape = 1 / sampler->data->dispersion, u = sampler_uniform(sampler);
    row[0] = shape == 1 ? -log1p(-u) / truth[0] : gamma_quantile(u, shape, shape * truth[0]);
}

static void describe_bernoulli(struct layout *layout)
{
    layout_add(layout, "probability", 0, DOMAIN_PROBABILITY, 1);
}

static void draw_bernoulli(struct sampler *sampler, const double *truth, double *row)
{
    row[0] = sampler_uniform(sampler) < truth[0];
}

static void describe_categorical(struct layout *layout)
{
    layout_add(layout, "probabilities", 0, DOMAIN_SIMPLEX, layout->spec->categories.count);
}

static void draw_categorical(struct sampler *sampler, const double *truth, double *row)
{
    row[0] = (double)sampler_choice(sampler, truth, sampler->layout->width);
}

const struct world world_poisson = {"poisson", describe_rate, draw_poisson, fit_ratio};
const struct world world_exponential = {"exponential", describe_rate, draw_exponential, fit_ratio};
const struct world world_bernoulli = {"bernoulli", describe_bernoulli, draw_bernoulli, fit_ratio};
const struct world world_categorical = {"categorical", describe_categorical, draw_categorical,
                                        fit_ratio};
