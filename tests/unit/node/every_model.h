/* A configuration with every type of model and both rules, and lines that all of them take. The
 * snapshot of format 1 was saved under it, so it must stay as it is. */
#ifndef TESTS_NODE_EVERY_MODEL_H
#define TESTS_NODE_EVERY_MODEL_H

#include "base/buffer.h"
#include "base/random.h"

static const char every_model[] =
    "models:\n"
    "  normal: {type: normal, fields: [x, y], by: probe, half_life: 3d}\n"
    "  mixture: {type: mixture, fields: [modes], components: 2}\n"
    "  regression: {type: regression, response: y, fields: [x], half_life: 500 observations}\n"
    "  logistic: {type: logistic, response: flag, fields: [x]}\n"
    "  poisson: {type: poisson, fields: [count], exposure: wait}\n"
    "  exponential: {type: exponential, fields: [wait]}\n"
    "  bernoulli: {type: bernoulli, fields: [flag]}\n"
    "  categorical: {type: categorical, fields: [probe], categories: [left, right]}\n"
    "  paper:\n"
    "    {type: normal, fields: [x], combine: diffusion, window: 5,\n"
    "     parameters: {mean: {tolerance: 1}, covariance: {share: never}}}\n";

static inline void every_model_lines(struct buffer *out, struct random *random, int count)
{
    for (int i = 0; i < count; i++) {
        double x = random_normal(random), noise = random_normal(random);
        double mode = 10 * (i % 3 == 0) + random_normal(random), wait = random_uniform(random);
        buffer_format(out,
                      "{\"probe\":\"%s\",\"x\":%.3f,\"y\":%.3f,\"modes\":%.3f,\"flag\":%d,"
                      "\"count\":%d,\"wait\":%.3f}\n",
                      i % 2 ? "left" : "right", x, 1 + 2 * x + noise, mode, x > noise,
                      (int)random_below(random, 4), 0.1 + wait);
    }
}

#endif
