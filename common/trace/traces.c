#include "trace/traces.h"

#include "base/digest.h"
#include "base/limits.h"
#include "base/memory.h"
#include "input/lookup.h"

#include <stdlib.h>
#include <string.h>

struct unit_traces {
    char *name;
    struct trace *fields[TRACES_PER_UNIT];
};

struct model_traces {
    struct traces *traces;
    const struct model_spec *spec; /* as it was last opened */
    char *name, *fields;           /* the fields' names, a line each */
    size_t field_count, column;    /* of the first field in a row */
    struct lookup names;
    struct unit_traces *units; /* as many as `names`, in the same order */
    struct model_traces *next;
};

struct traces {
    struct trace_shape shape;
    struct model_traces *models;
    size_t count;
};

struct traces *traces_new(struct trace_shape shape)
{
    struct traces *traces = memory_new(1, sizeof *traces);
    traces->shape = shape;
    return traces;
}

/* With no filter, none is kept. */
static void keep_units(struct model_traces *model, traces_filter *wanted, const void *context)
{
    size_t count = model->names.count;
    lookup_clear(&model->names);
    for (size_t i = 0; i < count; i++) {
        struct unit_traces unit = model->units[i];
        if (wanted && wanted(context, model->name, unit.name)) {
            model->units[lookup_add(&model->names, span_of(unit.name))] = unit;
            continue;
        }
        for (size_t k = 0; k < model->field_count; k++)
            trace_free(unit.fields[k]);
        free(unit.name);
        model->traces->count -= model->field_count;
    }
}

void traces_keep(struct traces *traces, traces_filter *wanted, const void *context)
{
    for (struct model_traces *model = traces->models; model; model = model->next)
        keep_units(model, wanted, context);
}

void traces_free(struct traces *traces)
{
    for (struct model_traces *model; traces && (model = traces->models); free(model)) {
        traces->models = model->next;
        keep_units(model, NULL, NULL);
        lookup_free(&model->names);
        free(model->units);
        free(model->fields);
        free(model->name);
    }
    free(traces);
}

const char *traces_field(const struct model_spec *spec, size_t index)
{
    if (spec->response)
        return index ? NULL : spec->response;
    const struct names *names = spec->categories.count ? &spec->categories : &spec->fields;
    return index < names->count && index < TRACES_PER_UNIT ? names->items[index] : NULL;
}

static struct model_traces *find_model(const struct traces *traces, const char *name)
{
    struct model_traces *model = traces->models;
    while (model && strcmp(model->name, name) != 0)
        model = model->next;
    return model;
}

static struct unit_traces *find_unit(const struct model_traces *model, struct span name)
{
    size_t index = model ? lookup_find(&model->names, name) : LOOKUP_NONE;
    return index == LOOKUP_NONE ? NULL : &model->units[index];
}

const struct trace *traces_find(const struct traces *traces, const char *model, const char *unit,
                                size_t index)
{
    const struct unit_traces *found = find_unit(find_model(traces, model), span_of(unit));
    return found ? found->fields[index] : NULL;
}

void traces_gather(const struct traces *traces, const char *model, size_t index,
                   const struct trace ***list, size_t *count)
{
    const struct model_traces *found = find_model(traces, model);
    if (!found || index >= found->field_count || !found->names.count)
        return;
    *list = memory_resize(*list, *count + found->names.count, sizeof(struct trace *));
    for (size_t i = 0; i < found->names.count; i++)
        (*list)[(*count)++] = found->units[i].fields[index];
}

static struct model_traces *admit_model(struct traces *traces, const char *name, const char *fields,
                                        size_t field_count)
{
    struct model_traces *model = find_model(traces, name);
    if (model && model->field_count == field_count && strcmp(model->fields, fields) == 0)
        return model;
    if (!model) {
        model = memory_new(1, sizeof *model);
        *model = (struct model_traces){traces, .name = memory_text(name), .next = traces->models};
        traces->models = model;
    }
    keep_units(model, NULL, NULL);
    free(model->fields);
    model->fields = memory_text(fields);
    model->field_count = field_count;
    return model;
}

struct model_traces *traces_open(struct traces *traces, const struct model_spec *spec)
{
    struct buffer fields = {0};
    size_t count = 0;
    buffer_text(&fields, "");
    for (const char *field; (field = traces_field(spec, count)); count++)
        buffer_format(&fields, "%s\n", field);
    struct model_traces *model = admit_model(traces, spec->name, fields.data, count);
    buffer_free(&fields);
    model->spec = spec;
    model->column = spec->response ? spec->fields.count : 0;
    return model;
}

static struct unit_traces *admit_unit(struct model_traces *model, struct span name, double period)
{
    size_t index = lookup_follow(&model->names, name);
    struct unit_traces *unit = index == LOOKUP_NONE ? NULL : &model->units[index];
    if (unit || model->traces->count + model->field_count > TRACES_MOST)
        return unit;
    char *text = memory_format("%.*s", (int)name.length, name.length ? name.at : "");
    model->units = memory_resize(model->units, model->names.count + 1, sizeof *model->units);
    unit = &model->units[lookup_add(&model->names, span_of(text))];
    *unit = (struct unit_traces){.name = text};
    for (size_t i = 0; i < model->field_count; i++)
        unit->fields[i] = trace_new(model->traces->shape, period);
    model->traces->count += model->field_count;
    return unit;
}

void traces_read(struct model_traces *model, struct span unit, const double *numbers, double time,
                 double calendar)
{
    bool sole = !unit.length && model->names.count == 1 && !*model->units->name;
    const struct unit_traces *found =
        sole ? model->units : admit_unit(model, unit, model->spec->period);
    bool shares = model->spec->categories.count && !model->spec->response;
    for (size_t i = 0; found && i < model->field_count; i++)
        trace_read(found->fields[i], time,
                   shares ? *numbers == (double)i : numbers[model->column + i], calendar);
}

struct trace *traces_first(struct model_traces *model, struct span unit)
{
    const struct unit_traces *found = find_unit(model, unit);
    return found ? found->fields[0] : NULL;
}

/* Saving. */

/* A save is a row of records, each with its digest, so that none need be long. */
enum { RECORD_BYTES = 1 << 16 };

static void end_record(struct buffer *body, struct archive *archive)
{
    uint64_t digest = digest_of(body->data, body->length);
    archive_buffer(archive, body);
    archive_integer(archive, &digest);
    buffer_clear(body);
}

static void save_model(struct model_traces *model, bool whole, struct archive *archive)
{
    struct buffer body = {0};
    struct archive record = {.out = &body};
    for (size_t i = 0; i < model->names.count; i++) {
        struct unit_traces *unit = &model->units[i];
        bool due = whole, named = body.length;
        for (size_t k = 0; k < model->field_count; k++)
            due |= trace_is_unsaved(unit->fields[k]);
        if (!due)
            continue;
        archive_flag(&record, &named);
        if (!named) {
            archive_text(&record, &model->name);
            archive_text(&record, &model->fields);
            archive_size(&record, &model->field_count, TRACES_PER_UNIT);
        }
        archive_text(&record, &unit->name);
        for (size_t k = 0; k < model->field_count; k++)
            trace_archive(unit->fields[k], &record, whole);
        if (body.length >= RECORD_BYTES)
            end_record(&body, archive);
    }
    if (body.length)
        end_record(&body, archive);
    buffer_free(&body);
}

void traces_save(struct traces *traces, bool whole, struct archive *archive)
{
    for (struct model_traces *model = traces->models; model; model = model->next)
        save_model(model, whole, archive);
}

static bool load_body(struct traces *traces, struct archive archive)
{
    struct model_traces *model = NULL;
    char *name = NULL, *fields = NULL;
    while (archive.left && !archive.failed) {
        bool named;
        archive_flag(&archive, &named);
        if (!named) {
            size_t count = 0;
            archive_text(&archive, &name);
            archive_text(&archive, &fields);
            archive_size(&archive, &count, TRACES_PER_UNIT);
            model = admit_model(traces, name, fields, count);
        }
        archive_text(&archive, &name);
        const struct unit_traces *unit = model ? admit_unit(model, span_of(name), 0) : NULL;
        archive.failed |= !unit;
        for (size_t i = 0; unit && i < model->field_count; i++)
            trace_archive(unit->fields[i], &archive, false);
    }
    free(name);
    free(fields);
    return !archive.failed;
}

bool traces_load(struct traces *traces, struct archive *archive)
{
    struct buffer body = {0};
    while (archive->left && !archive->failed) {
        uint64_t digest;
        archive_buffer(archive, &body);
        archive_integer(archive, &digest);
        archive->failed |=
            archive->failed || digest != digest_of(body.data, body.length) ||
            !load_body(traces, (struct archive){.in = body.data, .left = body.length});
    }
    buffer_free(&body);
    return !archive->failed;
}

size_t traces_bytes(const struct traces *traces)
{
    return traces->count * (sizeof(struct trace) + traces->shape.cells * sizeof(struct trace_cell));
}
