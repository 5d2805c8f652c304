/* The body of a gossip record. If it decodes, models of every kind must hear it, go on answering,
 * and publish nothing that a peer would refuse. */
#include "every_model_node.h"

#include "combine/estimator.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char MODELS[] =
    "models:\n"
    " m: {type: mixture, fields: [a, b], components: 2}\n"
    " n: {type: normal, fields: [a, b], parameters: {mean: {name: shared, tolerance: 1}}}\n"
    " r: {type: regression, fields: [a], response: b}\n"
    " p: {type: poisson, fields: [a]}\n"
    " c: {type: categorical, fields: [a], categories: [x, y, z]}\n"
    " d: {type: regression, fields: [a], response: b, combine: diffusion, window: 2, parameters:\n"
    "     {intercept: {tolerance: 1}, slopes: {share: always}, noise: {share: always}}}\n";

static void hear(const struct model_spec *spec, struct evidence *evidence)
{
    struct estimator *estimator = estimator_new(spec, "here");
    struct error error;
    struct source source = {"there", spec->name, "", evidence, 0, 1};
    if (estimator_hear(estimator, &source, 0, &error) != HEARING_UNRELATED) {
        struct instance *instance = instance_new(estimator, "");
        struct buffer body = {0};
        for (int i = 0; i < 24; i++)
            instance_observe(instance, (double[]){i % 3, i % 2 * 9 + i * 0.01}, 1);
        source.instance = "again";
        estimator_hear(estimator, &source, 0, &error);
        for (int now = 1; now < 3; now++)
            estimator_step(estimator, &(struct step){.now = now, .interval = 1, .degree = 1});
        cJSON_Delete(instance_json(instance, report_estimates, "", 3));
        cJSON_Delete(instance_json(instance, report_why, NULL, 3));
        cJSON_Delete(instance_json(instance, report_fleet, NULL, 3));
        instance_predict(instance, (double[]){spec->response ? 1 : NAN, NAN},
                         &(struct prediction){0}, &error);
        if (instance_publish(instance, &body)) {
            struct evidence *own = evidence_decode(body.data, body.length, &error);
            require(own);
            evidence_release(own);
        }
        buffer_free(&body);
    }
    estimator_free(estimator);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct config *config;
    struct error error;
    if (!config)
        config = config_parse(MODELS, strlen(MODELS), "models", &error);
    require(config);
    struct evidence *evidence = evidence_decode((const char *)data, size, &error);
    for (size_t i = 0; evidence && i < config->model_count; i++)
        hear(&config->models[i], evidence);
    evidence_release(evidence);
    return 0;
}
