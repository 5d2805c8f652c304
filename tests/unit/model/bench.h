/* Estimators on the bench: made from a line of YAML, fed rows, and joined by real records. */
#ifndef TESTS_MODEL_BENCH_H
#define TESTS_MODEL_BENCH_H

#include "../unit.h"

#include "base/random.h"
#include "combine/estimator.h"
#include "config/config.h"

#include <math.h>

struct bench {
    char name[16];
    struct config *config;
    const struct model_spec *spec;
    struct estimator *estimator;
    struct instance *instance;
    double now;
    unsigned degree;
    int joined, left;
    cJSON *report;
};

/* `model` is the inside of a YAML flow map. The node is called "n" and its number. */
void bench_open(struct bench *bench, int number, const char *model);
void bench_close(struct bench *bench);
#define bench_feed(bench, ...) instance_observe((bench)->instance, (double[]){__VA_ARGS__}, 1)
void bench_step(struct bench *bench);
/* Returns how the last of the others heard the record. */
enum hearing bench_tell(struct bench *from, struct bench *others, size_t count);
/* Every node steps, then tells all the others. */
void bench_round(struct bench *benches, size_t count);

/* A number in the current report, such as "mean/alone/sd/0" under its parameters, or NAN. */
double bench_get(struct bench *bench, const char *path);
double json_at(const cJSON *item, const char *path);

void add_mixture_tests(TCase *tests);
void add_stream_tests(TCase *tests);
void add_wild_tests(TCase *tests);
void add_diffusion_tests(TCase *tests);
void add_interval_tests(Suite *suite);
void add_schedule_tests(Suite *suite);

#endif
