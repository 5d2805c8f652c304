#include "rig.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* What the rig keeps in the place of an instance. */
struct stand_in {
    size_t width;
    struct buffer log; /* "1 2|" for a row, "1 2@60|" for a late one, "+60|" for ageing */
};

static struct stand_in *stand_in(struct instance *instance)
{
    return (struct stand_in *)instance;
}

/* The rig passes each model's spec as its estimator. */
struct instance *instance_new(struct estimator *estimator, const char *value)
{
    (void)value;
    struct instance *instance = memory_new(1, sizeof(struct stand_in));
    stand_in(instance)->width = model_row_width((const struct model_spec *)estimator);
    buffer_text(&stand_in(instance)->log, "");
    return instance;
}

void instance_free(struct instance *instance)
{
    buffer_free(&stand_in(instance)->log);
    free(instance);
}

void instance_observe_late(struct instance *instance, const double *rows, size_t count,
                           double seconds)
{
    for (size_t i = 0; i < count * stand_in(instance)->width; i++) {
        bool last = (i + 1) % stand_in(instance)->width == 0;
        buffer_format(&stand_in(instance)->log, "%g", rows[i]);
        if (last && seconds > 0)
            buffer_format(&stand_in(instance)->log, "@%g", seconds);
        buffer_text(&stand_in(instance)->log, last ? "|" : " ");
    }
}

void instance_stamp(struct instance *instance, double first, double last)
{
    (void)instance, (void)first, (void)last;
}

void instance_age(struct instance *instance, double seconds)
{
    if (seconds > 0)
        buffer_format(&stand_in(instance)->log, "+%g|", seconds);
}

void instance_archive(struct instance *instance, struct archive *archive)
{
    archive_buffer(archive, &stand_in(instance)->log);
}

static void note_retired(void *context, const struct unit *unit)
{
    buffer_format(context, "%s|", unit->value);
}

static struct units *new_units(struct rig *rig, size_t index)
{
    struct model_spec *spec = &rig->config->models[index];
    return units_new(spec, (struct estimator *)spec, note_retired, &rig->retired);
}

static void configure(struct rig *rig)
{
    const struct config *config = rig->config;
    router_restart(rig->router, config->fields, config->field_count);
    for (size_t i = 0; i < config->model_count; i++)
        router_add(rig->router, units_sink(rig->tables[i]));
}

static void unload(struct rig *rig)
{
    for (size_t i = 0; rig->config && i < rig->config->model_count; i++)
        units_free(rig->tables[i]);
    if (rig->config)
        config_free(rig->config);
}

void rig_reload(struct rig *rig, const char *yaml)
{
    unload(rig);
    struct error error;
    rig->config = config_parse(yaml, strlen(yaml), "test", &error);
    ck_assert_msg(rig->config, "%s", error.text);
    for (size_t i = 0; i < rig->config->model_count; i++)
        rig->tables[i] = new_units(rig, i);
    configure(rig);
}

void rig_start(struct rig *rig, const char *yaml)
{
    *rig = (struct rig){.router = router_new()};
    buffer_text(&rig->retired, "");
    rig_reload(rig, yaml);
    rig->stream = stream_new(rig->router, &rig->config->inputs[0].reader, NULL);
}

void rig_restart(struct rig *rig)
{
    struct buffer saved = {0};
    units_archive(rig->tables[0], &(struct archive){.out = &saved});
    units_free(rig->tables[0]);
    rig->tables[0] = new_units(rig, 0);
    struct archive archive = {.in = saved.data, .left = saved.length};
    units_archive(rig->tables[0], &archive);
    ck_assert(!archive.failed && !archive.left);
    buffer_free(&saved);
    configure(rig);
}

void rig_feed(struct rig *rig, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    stream_feed(rig->stream, text, strlen(text));
}

const char *rig_log(const struct rig *rig, size_t model, const char *value)
{
    const struct unit *unit = units_find(rig->tables[model], value);
    return unit ? stand_in(unit->instance)->log.data : "absent";
}

void rig_stop(struct rig *rig)
{
    stream_free(rig->stream);
    router_free(rig->router);
    unload(rig);
    buffer_free(&rig->retired);
}
