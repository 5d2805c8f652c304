#include "world.h"

#include <float.h>
#include <math.h>

double sampler_normal(struct sampler *sampler)
{
    const struct data_settings *data = sampler->data;
    double shock = random_normal(&sampler->own), *last = &sampler->shocks[sampler->used++];
    if (data->common > 0)
        shock =
            sqrt(1 - data->common) * shock + sqrt(data->common) * random_normal(&sampler->weather);
    double kept = sampler->started ? data->correlation : 0;
    return *last = kept * *last + sqrt(1 - kept * kept) * shock;
}

double sampler_uniform(struct sampler *sampler)
{
    return fmin(erfc(-sampler_normal(sampler) * M_SQRT1_2) / 2, 1 - DBL_EPSILON);
}

size_t sampler_choice(struct sampler *sampler, const double *probabilities, size_t count)
{
    double left = sampler_uniform(sampler);
    size_t index = 0;
    while (index + 1 < count && left >= probabilities[index])
        left -= probabilities[index++];
    return index;
}

void sampler_finish(struct sampler *sampler)
{
    sampler->started = true;
    sampler->used = 0;
}
