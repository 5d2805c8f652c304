#include "row/stream.h"

#include "base/memory.h"
#include "input/reader.h"
#include "row/diet.h"

#include <stdlib.h>

struct target {
    struct binding binding;
    struct row_sink sink;
    struct diet diet;
};

struct router {
    struct schema schema;
    const struct field_settings *fields;
    size_t field_count;
    struct target *targets;
    size_t count;
    uint64_t generation; /* grows with each configuration, which streams follow when next used */
    struct tally tally;
    double arrival;
};

struct stream {
    struct router *router;
    uint64_t generation;
    struct reader *reader;
    struct ledger ledger;
    const struct observation *held;
};

struct router *router_new(void)
{
    return memory_new(1, sizeof(struct router));
}

static void unbind(struct router *router)
{
    for (size_t i = 0; i < router->count; i++)
        binding_free(&router->targets[i].binding);
    router->count = 0;
    schema_free(&router->schema);
}

void router_free(struct router *router)
{
    if (!router)
        return;
    unbind(router);
    free(router->targets);
    free(router);
}

void router_restart(struct router *router, const struct field_settings *fields, size_t field_count)
{
    unbind(router);
    router->fields = fields;
    router->field_count = field_count;
    router->generation++;
}

void router_add(struct router *router, struct row_sink sink)
{
    router->targets = memory_resize(router->targets, router->count + 1, sizeof *router->targets);
    struct target *target = &router->targets[router->count++];
    *target = (struct target){.sink = sink};
    binding_start(&target->binding, sink.spec, ROW_LEARN, &router->schema);
    schema_apply(&router->schema, router->fields, router->field_count);
    router->generation++;
}

void router_set_arrival(struct router *router, double time)
{
    router->arrival = time;
}

double router_arrival(const struct router *router)
{
    return router->arrival;
}

uint64_t router_generation(const struct router *router)
{
    return router->generation;
}

struct tally *router_tally(struct router *router)
{
    return &router->tally;
}

const struct refusal *router_refusal(const struct router *router, size_t index)
{
    const struct refusal *refusal = &router->targets[index].binding.refusal;
    return refusal->cause ? refusal : NULL;
}

const struct diet *router_diet(const struct router *router, size_t model)
{
    return &router->targets[model].diet;
}

struct stream *stream_new(struct router *router, const struct line_settings *settings,
                          struct line_counts *input)
{
    struct stream *stream = memory_new(1, sizeof *stream);
    stream->router = router;
    stream->generation = router->generation;
    stream->ledger = (struct ledger){.input = input, .tally = &router->tally};
    stream->reader = reader_new(settings, &router->schema, &stream->ledger);
    return stream;
}

void stream_free(struct stream *stream)
{
    if (stream)
        reader_free(stream->reader);
    free(stream);
}

size_t stream_held(const struct stream *stream)
{
    return reader_held(stream->reader);
}

struct line_counts stream_counts(const struct stream *stream)
{
    return stream->ledger.own;
}

static struct reader *current_reader(struct stream *stream)
{
    if (stream->generation != stream->router->generation)
        reader_bind(stream->reader, &stream->router->schema);
    stream->generation = stream->router->generation;
    return stream->reader;
}

static inline bool offer(struct target *target, const struct observation *observation)
{
    struct binding *binding = &target->binding;
    if (!binding_read(binding, observation))
        return false;
    const struct refusal *refusal = target->sink.take(target->sink.context, &binding->row);
    return !refusal || binding_refuse(binding, refusal, binding->spec->by);
}

static inline __attribute__((always_inline)) void deliver(struct stream *stream,
                                                          const struct observation *observation)
{
    static const struct refusal no_model = {REJECT_UNMATCHED, NULL, "this node has no models"};
    const struct router *router = stream->router;
    /* The reason that counts is that of the model which got furthest with the line. */
    const struct refusal *furthest = &no_model;
    bool taken = false;
    for (size_t i = 0; i < router->count; i++) {
        struct binding *binding = &router->targets[i].binding;
        if (offer(&router->targets[i], observation)) {
            taken = true;
            router->targets[i].diet.taken++;
            continue;
        }
        if (binding->refusal.kind != REJECT_UNMATCHED)
            diet_refuse(&router->targets[i].diet, binding, observation, router->tally.now);
        if (furthest == &no_model || binding->refusal.kind > furthest->kind)
            furthest = &binding->refusal;
    }
    if (!taken) {
        ledger_reject(&stream->ledger, *furthest, observation->line);
        return;
    }
    ledger_accept(&stream->ledger);
    if (furthest->kind > REJECT_MISSING_VALUE)
        ledger_note_partly(&stream->ledger, furthest, observation->line);
}

static void flush(const struct router *router)
{
    for (size_t i = 0; i < router->count; i++)
        router->targets[i].sink.flush(router->targets[i].sink.context);
}

static void feed(struct stream *stream, struct span input, bool last)
{
    struct reader *reader = current_reader(stream);
    for (const struct observation *next; (next = reader_next(reader, &input, last));)
        deliver(stream, next);
    flush(stream->router);
}

void stream_feed(struct stream *stream, const char *bytes, size_t length)
{
    feed(stream, (struct span){bytes, length}, false);
}

void stream_skim(struct stream *stream, const char *bytes, size_t length)
{
    struct ledger kept = stream->ledger;
    struct tally unseen = {0};
    stream->ledger = (struct ledger){.tally = &unseen, .line_number = kept.line_number};
    for (struct span input = {bytes, length}; reader_next(current_reader(stream), &input, false);)
        ;
    kept.line_number = stream->ledger.line_number;
    stream->ledger = kept;
}

bool stream_set_path(struct stream *stream, const char *path)
{
    return reader_set_path(current_reader(stream), path);
}

void stream_leave_waiting(struct stream *stream)
{
    reader_leave_waiting(stream->reader);
}

void stream_inherit(struct stream *fresh, const struct stream *old)
{
    reader_inherit(current_reader(fresh), old->reader);
}

void stream_finish(struct stream *stream)
{
    feed(stream, span_of(""), true);
}

void stream_message(struct stream *stream, const char *topic, const char *payload, size_t length)
{
    struct reader *reader = current_reader(stream);
    struct span rest = {payload, length};
    for (const struct observation *next; (next = reader_message(reader, span_of(topic), &rest));)
        deliver(stream, next);
    flush(stream->router);
}

bool stream_next(struct stream *stream, const char **bytes, size_t *length, bool last, double *time)
{
    struct span input = {*bytes, *length};
    stream->held = reader_next(current_reader(stream), &input, last);
    *bytes = input.at;
    *length = input.length;
    if (stream->held)
        *time = stream->held->time;
    return stream->held;
}

void stream_take(struct stream *stream)
{
    deliver(stream, stream->held);
    flush(stream->router);
}

void stream_archive(struct stream *stream, struct archive *archive)
{
    reader_archive(current_reader(stream), archive);
}

void stream_describe(struct stream *stream, struct buffer *out)
{
    reader_describe(current_reader(stream), out);
}
