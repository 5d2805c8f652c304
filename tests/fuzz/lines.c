/* Bytes into the models, once whole and once in two pieces with a restart between, which must count
 * the same. The first byte chooses the input's settings, and the second where to cut. */
#include "base/memory.h"
#include "config/config.h"
#include "row/stream.h"
#include "units/units.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { MODELS = 4 };

static const char settings[] =
    "inputs:\n"
    "  - {file: a}\n"
    "  - {file: b, columns: [time, x, y]}\n"
    "  - {file: c, format: influx, time: time}\n"
    "  - {file: d, time: time}\n"
    "  - {file: e, time: time, time_format: '%d.%m.%Y %H:%M:%S.%f'}\n"
    "  - {file: f, wide: {by: id, field: a.b}, time: time, repeats: 2s}\n"
    "  - {file: g, narrow: {field: id, value: v}, time: [d, time], decimal: comma}\n"
    "  - {file: h, encoding: UTF-16}\n"
    "fields: {x: {missing: [85], range: [-100, 1000]}, y: {from: ['y *']}}\n"
    "models:\n"
    "  pair: {type: normal, fields: [x, y], half_life: 1h}\n"
    "  probe: {type: normal, fields: [a.b], by: id}\n"
    "  count: {type: poisson, fields: [n], where: {id: [p, 2]}}\n"
    "  state: {type: categorical, fields: [s], categories: [idle, busy]}\n";

static struct stream *restart(struct stream *stream, struct router *router,
                              const struct line_settings *input)
{
    struct buffer saved = {0};
    stream_archive(stream, &(struct archive){.out = &saved});
    stream_free(stream);
    stream = stream_new(router, input, NULL);
    struct archive archive = {.in = saved.data, .left = saved.length};
    stream_archive(stream, &archive);
    if (archive.failed || archive.left)
        abort();
    buffer_free(&saved);
    return stream;
}

static struct tally run(const struct config *config, size_t choice, struct span text, size_t cut)
{
    const struct line_settings *input = &config->inputs[choice % config->input_count].reader;
    struct estimator *estimators[MODELS];
    struct units *tables[MODELS];
    for (size_t i = 0; i < MODELS; i++) {
        estimators[i] = estimator_new(&config->models[i], "node");
        tables[i] = units_new(&config->models[i], estimators[i], NULL, NULL);
    }
    struct router *router = router_new();
    router_restart(router, config->fields, config->field_count);
    for (size_t i = 0; i < MODELS; i++)
        router_add(router, units_sink(tables[i]));
    struct stream *stream = stream_new(router, input, NULL);
    stream_feed(stream, text.at, cut);
    stream = restart(stream, router, input);
    stream_feed(stream, text.at + cut, text.length - cut);
    stream_finish(stream);

    struct stream *successor = stream_new(router, input, NULL);
    stream_inherit(successor, stream);
    stream_feed(successor, text.at + text.length / 2, text.length - text.length / 2);
    stream_message(successor, "home/x", text.at, text.length);

    struct tally tally = *router_tally(router);
    stream_free(successor);
    stream_free(stream);
    router_free(router);
    for (size_t i = 0; i < MODELS; i++) {
        units_free(tables[i]);
        estimator_free(estimators[i]);
    }
    return tally;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct config *config;
    struct error error;
    if (!config && !(config = config_parse(settings, sizeof settings - 1, "settings", &error)))
        abort();
    if (size < 2)
        return 0;
    struct span text = {(const char *)data + 2, size - 2};
    struct tally whole = run(config, data[0], text, 0);
    struct tally pieces = run(config, data[0], text, text.length * data[1] / 255);
    if (whole.lines.accepted != pieces.lines.accepted)
        abort();
    for (enum rejection kind = 0; kind < REJECTION_KINDS; kind++)
        if (whole.kinds[kind].count != pieces.kinds[kind].count)
            abort();
    return 0;
}
