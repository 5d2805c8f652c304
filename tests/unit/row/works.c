#include "works.h"

#include "base/memory.h"

#include <stdlib.h>

static const struct refusal *take(void *context, const struct row *row)
{
    struct works *works = context;
    buffer_append(&works->log, row->unit.at, row->unit.length);
    buffer_format(&works->log, isnan(row->time) ? "@" : "@%.10g", row->time);
    for (size_t i = 0; i < model_row_width(works->config->models); i++)
        buffer_format(&works->log, " %g", row->numbers[i]);
    buffer_text(&works->log, "|");
    return NULL;
}

static void flush(void *context)
{
    (void)context;
}

static void close_period(void *context, double start, const struct row *rows, size_t count)
{
    struct works *works = context;
    for (size_t i = 0; i < count; i++)
        ck_assert(rows[i].time == start || isnan(rows[i].time));
    buffer_format(&works->log, "[%.10g:%zu]", start, count);
}

static void configure(struct works *works)
{
    router_restart(works->router, works->config->fields, works->config->field_count);
    router_add(works->router, (struct row_sink){works->config->models, take, flush, works,
                                                .close = works->together ? close_period : NULL,
                                                .onlooker = works});
}

void works_start(struct works *works, const char *fields, const char *model, bool together)
{
    char *yaml = memory_format("inputs: [{file: f, time: t}]\nfields: {%s}\nmodels: {m: {%s}}",
                               fields, model);
    struct error error;
    *works = (struct works){config_parse(yaml, strlen(yaml), "test", &error), router_new(),
                            .together = together};
    free(yaml);
    ck_assert_msg(works->config, "%s", error.text);
    configure(works);
    for (size_t i = 0; i < COUNT_OF(works->streams); i++)
        works->streams[i] =
            stream_new(works->router, i < 2 ? &works->config->inputs[0].reader : NULL, NULL);
}

void works_stop(struct works *works)
{
    for (size_t i = 0; i < COUNT_OF(works->streams); i++)
        stream_free(works->streams[i]);
    router_free(works->router);
    config_free(works->config);
    buffer_free(&works->log);
    buffer_free(&works->shown);
}

void works_restart(struct works *works)
{
    struct buffer saved = {0};
    router_archive(works->router, 0, &(struct archive){.out = &saved});
    configure(works);
    struct archive archive = {.in = saved.data, .left = saved.length};
    router_archive(works->router, 0, &archive);
    ck_assert(!archive.failed && !archive.left);
    buffer_free(&saved);
}

void works_feed(struct works *works, size_t stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vformat(format, arguments);
    va_end(arguments);
    stream_feed(works->streams[stream], text, strlen(text));
    free(text);
}

void works_wait(struct works *works, double seconds)
{
    struct row_clock clock = *router_clock(works->router);
    for (double end = clock.now + seconds, now = clock.now; now < end;) {
        now = fmax(now, fmin(end, router_deadline(works->router)));
        router_set_clock(works->router, (struct row_clock){now, clock.calendar + now - clock.now});
        router_tick(works->router);
    }
}

void works_set_calendar(struct works *works, double calendar)
{
    router_set_clock(works->router, (struct row_clock){router_clock(works->router)->now, calendar});
}

const char *works_rows(struct works *works)
{
    buffer_free(&works->shown);
    works->shown = works->log;
    works->log = (struct buffer){0};
    return works->shown.length ? works->shown.data : "";
}

uint64_t works_rejected(const struct works *works, enum rejection kind)
{
    return router_tally(works->router)->kinds[kind].count;
}

void unit_add(Suite *suite)
{
    TCase *tests = tcase_create("row");
    tcase_set_timeout(tests, 120);
    derived_add(tests);
    periods_add_tests(tests);
    suite_add_tcase(suite, tests);
}
