#include "model/type.h"

#include "math/special.h"

#include <math.h>

_Static_assert(LIMIT_CATEGORIES <= LIMIT_FIELDS && LIMIT_COMPONENTS <= LIMIT_FIELDS,
               "predictions and scratch matrices are sized by the fields");

void prediction_add(struct prediction *prediction, const char *label, double mean, double variance,
                    struct interval interval)
{
    size_t i = prediction->count++;
    prediction->labels[i] = label;
    prediction->mean[i] = mean;
    prediction->sd[i] = sqrt(variance);
    prediction->low[i] = interval.low;
    prediction->high[i] = interval.high;
}

void prediction_add_outcome(struct prediction *prediction, const char *label, double probability)
{
    prediction_add(prediction, label, probability, probability * (1 - probability),
                   (struct interval){probability > TAIL_HIGH, probability >= TAIL_LOW});
}

void score_outcome(struct score *score, const double *probabilities, size_t count, size_t outcome)
{
    score->log_density = log(fmax(probabilities[outcome], 1e-300));
    score->tail_probability = 0;
    for (size_t i = 0; i < count; i++)
        if (probabilities[i] <= probabilities[outcome] * (1 + 1e-9))
            score->tail_probability = fmin(score->tail_probability + probabilities[i], 1);
}
