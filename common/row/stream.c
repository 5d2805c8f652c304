#include "row/stream.h"

#include "base/memory.h"
#include "input/reader.h"
#include "row/router_state.h"

#include <stdlib.h>

/* Bytes. So few lines cannot take a stream far ahead of the others. */
enum { SMALL_PORTION = 512 };

struct stream {
    struct router *router;
    uint64_t generation;
    struct reader *reader;
    struct ledger ledger;
    const struct observation *held;
    struct line_source source;
    enum line_origin origin;
    char *only;        /* the one model that it feeds, or NULL */
    size_t first, end; /* the targets that it feeds */
    bool sparing;      /* it feeds all but `only` instead, */
    size_t spared;     /* which is this target; otherwise SIZE_MAX */
};

static void choose_targets(struct stream *stream)
{
    const struct router *router = stream->router;
    stream->first = 0;
    stream->end = stream->only ? 0 : router->count;
    for (size_t i = 0; stream->only && i < router->count; i++)
        if (strcmp(router->targets[i]->sink.spec->name, stream->only) == 0)
            stream->end = (stream->first = i) + 1;
    stream->spared = stream->sparing && stream->end ? stream->first : SIZE_MAX;
    if (stream->sparing) {
        stream->first = 0;
        stream->end = router->count;
    }
}

struct stream *stream_new(struct router *router, const struct line_settings *settings,
                          struct line_counts *input)
{
    struct stream *stream = memory_new(1, sizeof *stream);
    stream->router = router;
    stream->generation = router->generation;
    stream->ledger = (struct ledger){.input = input, .tally = &router->tally};
    stream->reader = reader_new(settings, &router->schema, &stream->ledger);
    LIST_INSERT_HEAD(&router->sources, &stream->source, link);
    choose_targets(stream);
    return stream;
}

void stream_free(struct stream *stream)
{
    if (!stream)
        return;
    LIST_REMOVE(&stream->source, link);
    reader_free(stream->reader);
    free(stream->only);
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

bool stream_restrict(struct stream *stream, const char *model)
{
    free(stream->only);
    stream->only = model ? memory_text(model) : NULL;
    choose_targets(stream);
    return stream->end > stream->first;
}

void stream_repeat_for(struct stream *stream, const char *model)
{
    stream->ledger.tally = &stream->router->repeated;
    stream->origin = LINES_REPEATED;
    stream_restrict(stream, model);
}

void stream_spare(struct stream *stream, const char *model)
{
    stream->sparing = true;
    stream_restrict(stream, model);
}

/* Merging by time. */

void stream_stand_at(struct stream *stream, double time)
{
    stream->source.backlog = true;
    stream->source.progress = (struct progress){true, time, time, stream->router->clock.now};
}

void stream_set_backlog(struct stream *stream, bool more)
{
    bool ended = stream->source.backlog && !more;
    stream->source.backlog = more;
    if (ended && stream->router->period > 0)
        router_flush(stream->router);
}

double stream_reached(const struct stream *stream)
{
    return stream->router->period > 0 ? source_reached(&stream->source) : INFINITY;
}

size_t stream_portion(const struct stream *stream, size_t most)
{
    const struct router *router = stream->router;
    double reached = stream_reached(stream);
    if (reached == INFINITY)
        return most;
    bool crowded = router_crowded(router), any = false;
    for (const struct line_source *other = LIST_FIRST(&router->sources); other;
         other = LIST_NEXT(other, link)) {
        bool fed = other->joins && router->clock.now < other->progress.heard + PROGRESS_QUIET;
        bool awaited = stream->source.backlog ? other->backlog : crowded && (other->backlog || fed);
        if (awaited && source_reached(other) < reached)
            return 0;
        any |= awaited && other != &stream->source;
    }
    bool warily = any && (crowded || reached == -INFINITY);
    return warily && most > SMALL_PORTION ? SMALL_PORTION : most;
}

/* Lines. */

static struct reader *current_reader(struct stream *stream)
{
    if (stream->generation != stream->router->generation) {
        reader_bind(stream->reader, &stream->router->schema);
        choose_targets(stream);
    }
    stream->generation = stream->router->generation;
    reader_set_arrival(stream->reader, stream->router->clock.calendar);
    return stream->reader;
}

static __attribute__((noinline)) bool add_to_period(struct stream *stream, struct target *target,
                                                    const struct observation *observation)
{
    struct binding *binding = &target->binding;
    const struct refusal *refusal = periods_add(target->periods, observation, &target->horizon);
    stream->source.joins |= !refusal;
    if (!refusal && target->sink.meet && !binding->shared)
        target->sink.meet(target->sink.context, binding->row.unit);
    if (!refusal && target->sink.glimpse && !binding->shared)
        target->sink.glimpse(target->sink.onlooker,
                             &(struct row){binding->row.unit, observation->time, binding->numbers});
    return !refusal || binding_refuse(binding, refusal,
                                      refusal->kind == REJECT_LATE ? NULL : binding->spec->by);
}

/* The response is read last, so a line that is refused for its lack has the regressors. */
static __attribute__((noinline)) bool refused(struct target *target,
                                              const struct observation *observation)
{
    struct binding *binding = &target->binding;
    struct refusal refusal = binding->refusal;
    if (target->sink.meet && refusal_is_gap(&refusal) && refusal.field &&
        strcmp(refusal.field, binding->spec->response) == 0 &&
        binding_read_unit(binding, observation))
        target->sink.meet(target->sink.context, binding->row.unit);
    binding->refusal = refusal;
    return binding_absorbed(binding);
}

static inline __attribute__((always_inline)) bool
offer(struct stream *stream, struct target *target, const struct observation *observation)
{
    struct binding *binding = &target->binding;
    if (!binding_read(binding, observation))
        return refused(target, observation);
    if (target->periods)
        return add_to_period(stream, target, observation);
    const struct refusal *refusal =
        binding->answering ? binding_deliver(binding, &target->sink, false, binding->row.time)
                           : target->sink.take(target->sink.context, &binding->row);
    if (!refusal && target->sink.glimpse)
        target->sink.glimpse(target->sink.onlooker, &binding->row);
    return !refusal || binding_refuse(binding, refusal, binding->spec->by);
}

static void note_progress(struct stream *stream, double time)
{
    const struct router *router = stream->router;
    stream->source.untimed = isnan(time);
    if (!isnan(time))
        progress_note(&stream->source.progress, time, router->clock.now, router->period);
}

static inline __attribute__((always_inline)) void deliver(struct stream *stream,
                                                          const struct observation *observation)
{
    static const struct refusal no_model = {REJECT_UNMATCHED, NULL,
                                            "this node has no model for it"};
    const struct router *router = stream->router;
    /* The reason that counts is that of the model which got furthest with the line. */
    const struct refusal *furthest = &no_model;
    bool taken = stream->spared != SIZE_MAX;
    if (router->period > 0)
        note_progress(stream, observation->time);
    for (size_t i = stream->first; i < stream->end; i++) {
        if (i == stream->spared)
            continue;
        struct binding *binding = &router->targets[i]->binding;
        if (offer(stream, router->targets[i], observation)) {
            taken = true;
            router->targets[i]->diet.taken++;
            continue;
        }
        if (binding->refusal.kind != REJECT_UNMATCHED)
            diet_refuse(&router->targets[i]->diet, binding, observation, router->tally.now);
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

static void set_origin(const struct stream *stream, enum line_origin origin)
{
    for (size_t i = stream->first; i < stream->end; i++)
        stream->router->targets[i]->binding.origin = origin;
}

static void feed(struct stream *stream, struct span input, bool last)
{
    struct reader *reader = current_reader(stream);
    router_survey(stream->router, &stream->source);
    set_origin(stream, stream->origin);
    ledger_feed(&stream->ledger, input.length + last);
    for (const struct observation *next; (next = reader_next(reader, &input, last));)
        deliver(stream, next);
    if (last)
        stream->source.joins = stream->source.backlog = false;
    router_flush(stream->router);
    ledger_feed(&stream->ledger, 0);
    set_origin(stream, LINES_LIVE);
}

void stream_feed(struct stream *stream, const char *bytes, size_t length)
{
    feed(stream, (struct span){bytes, length}, false);
}

double stream_skim(struct stream *stream, const char *bytes, size_t length)
{
    struct ledger kept = stream->ledger;
    struct tally unseen = {0};
    stream->ledger = (struct ledger){.tally = &unseen, .line_number = kept.line_number};
    struct reader *reader = current_reader(stream);
    struct span input = {bytes, length};
    double earliest = INFINITY;
    for (const struct observation *next; (next = reader_next(reader, &input, false));)
        earliest = next->time < earliest ? next->time : earliest;
    kept.line_number = stream->ledger.line_number;
    stream->ledger = kept;
    return earliest;
}

void stream_mark_filed(struct stream *stream)
{
    stream->origin = LINES_FILED;
}

void stream_configure(struct stream *stream, const struct line_settings *settings)
{
    reader_configure(current_reader(stream), settings);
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
    ledger_feed(&stream->ledger, length + 1);
    router_survey(stream->router, &stream->source);
    for (const struct observation *next; (next = reader_message(reader, span_of(topic), &rest));)
        deliver(stream, next);
    router_flush(stream->router);
    ledger_feed(&stream->ledger, 0);
}

bool stream_next(struct stream *stream, const char **bytes, size_t *length, bool last, double *time)
{
    struct span input = {*bytes, *length};
    stream->held = reader_next(current_reader(stream), &input, last);
    *bytes = input.at;
    *length = input.length;
    if (stream->held)
        *time = stream->held->time;
    else if (last)
        stream->source.joins = false;
    return stream->held;
}

void stream_take(struct stream *stream)
{
    router_survey(stream->router, &stream->source);
    deliver(stream, stream->held);
    router_flush(stream->router);
}

void stream_archive(struct stream *stream, struct archive *archive)
{
    reader_archive(current_reader(stream), archive);
}

void stream_describe(struct stream *stream, struct buffer *out)
{
    reader_describe(current_reader(stream), out);
}
