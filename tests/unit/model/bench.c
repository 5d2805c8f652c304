#include "bench.h"

#include "../replies.h"
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void bench_open(struct bench *bench, int number, const char *model)
{
    struct error error;
    char *text = memory_format("models: {m: {%s}}", model);
    *bench = (struct bench){.config = config_parse(text, strlen(text), "bench", &error)};
    free(text);
    ck_assert_msg(bench->config, "%s", error.text);
    snprintf(bench->name, sizeof bench->name, "n%d", number);
    bench->spec = bench->config->models;
    bench->estimator = estimator_new(bench->spec, bench->name);
    bench->instance = instance_new(bench->estimator, "");
}

void bench_close(struct bench *bench)
{
    cJSON_Delete(bench->report);
    estimator_free(bench->estimator);
    config_free(bench->config);
}

static void count_event(void *context, const struct group_event *event)
{
    struct bench *bench = context;
    ++*(event->joined ? &bench->joined : &bench->left);
}

void bench_step(struct bench *bench)
{
    estimator_step(bench->estimator, &(struct step){++bench->now, 1, bench->degree,
                                                    .on_event = count_event, .context = bench});
}

enum hearing bench_tell(struct bench *from, struct bench *others, size_t count)
{
    struct buffer body = {0};
    struct error error;
    enum hearing hearing = HEARING_UNRELATED;
    if (!instance_publish(from->instance, &body))
        return hearing;
    struct source source = {
        from->name, "m", "", evidence_decode(body.data, body.length, &error), 0, from->degree};
    ck_assert_msg(source.evidence, "%s: %s", error.text, body.data);
    for (size_t i = 0; i < count; i++)
        if (&others[i] != from)
            hearing = estimator_hear(others[i].estimator, &source, others[i].now, &error);
    evidence_release(source.evidence);
    buffer_free(&body);
    return hearing;
}

void bench_round(struct bench *benches, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bench_step(&benches[i]);
    for (size_t i = 0; i < count; i++)
        if (instance_change(benches[i].instance) != CHANGE_NONE)
            bench_tell(&benches[i], benches, count);
}

double json_at(const cJSON *item, const char *path)
{
    item = unit_follow(item, path, "/");
    return item && cJSON_IsNumber(item) ? item->valuedouble : NAN;
}

double bench_get(struct bench *bench, const char *path)
{
    cJSON_Delete(bench->report);
    bench->report = instance_json(bench->instance, report_estimates, "", bench->now);
    return json_at(
        strchr(path, '/') ? cJSON_GetObjectItem(bench->report, "parameters") : bench->report, path);
}
