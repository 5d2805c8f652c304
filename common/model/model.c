#include "model/model.h"

#include <math.h>

static const struct model_memory *memory_of(const struct model *model)
{
    return model->listener.observe ? NULL : model->spec->type->memory;
}

static void begin(struct model *model)
{
    const struct model_spec *spec = model->spec;
    size_t width = model_row_width(spec);
    sample_init(&model->sample, spec->categories.count ? spec->categories.count : width,
                spec->type->detail);
    resolution_init(&model->resolution, width);
    model->state = memory_of(model) ? memory_of(model)->create(spec) : NULL;
    model->taken = 0;
    model->unfaded = 0;
}

static void end(struct model *model)
{
    sample_free(&model->sample);
    resolution_free(&model->resolution);
    if (model->state)
        memory_of(model)->destroy(model->state);
}

static void fade(struct model *model, double half_lives)
{
    model->unfaded += half_lives;
    if (model->unfaded < MODEL_FADE_STEP * (1 - 1e-9))
        return;
    /* After a long silence the last estimate is still there, worth next to nothing. */
    double factor = fmin(fmax(exp2(-model->unfaded), 1e-6 / model->sample.weight), 1);
    model->unfaded = 0;
    if (factor == 1)
        return;
    model->revision++;
    sample_fade(&model->sample, factor);
    if (model->state)
        memory_of(model)->fade(model->state, factor);
    if (model->listener.fade)
        model->listener.fade(model->listener.context, factor);
}

static void take_unfaded(struct model *model, const double *rows, size_t count)
{
    model->taken += count;
    model->revision++;
    if (model->spec->categories.count)
        sample_add_labels(&model->sample, rows, count);
    else
        sample_add(&model->sample, rows, count);
    if (model->spec->type->screening != SCREEN_NOTHING)
        resolution_add(&model->resolution, rows, count);
    if (model->state)
        memory_of(model)->observe(model, rows, count);
    if (model->listener.observe)
        model->listener.observe(model->listener.context, rows, count);
}

static void take(void *context, const double *rows, size_t count)
{
    struct model *model = context;
    double half_life = model->spec->half_life_observations;
    uint64_t stride =
        half_life > 0 ? (uint64_t)fmin(ceil(half_life * MODEL_FADE_STEP), 1e15) : UINT64_MAX;
    while (count) {
        uint64_t into = model->taken % stride;
        size_t part = stride - into < count ? (size_t)(stride - into) : count;
        if (half_life > 0 && !into && model->taken)
            fade(model, (double)stride / half_life);
        take_unfaded(model, rows, part);
        rows += part * model->resolution.width;
        count -= part;
    }
}

static void restart(void *context)
{
    struct model *model = context;
    end(model);
    begin(model);
    if (model->listener.restart)
        model->listener.restart(model->listener.context);
}

void model_init(struct model *model, const struct model_spec *spec,
                const struct model_listener *listener)
{
    *model = (struct model){.spec = spec};
    if (listener)
        model->listener = *listener;
    begin(model);
    screen_init(&model->screen, spec,
                (struct screen_target){&model->sample, &model->resolution, take, restart, model});
}

void model_free(struct model *model)
{
    end(model);
    screen_free(&model->screen);
}

void model_observe(struct model *model, const double *rows, size_t count)
{
    if (model->spec->keep_outliers || model->spec->type->screening == SCREEN_NOTHING)
        take(model, rows, count);
    else
        screen_pass(&model->screen, rows, count, model->rows);
    model->rows += count;
}

void model_age(struct model *model, double seconds)
{
    if (model->spec->half_life_seconds > 0 && seconds > 0 && model->taken)
        fade(model, seconds / model->spec->half_life_seconds);
}

void model_archive(struct model *model, struct archive *archive)
{
    archive_integer(archive, &model->rows);
    archive_integer(archive, &model->taken);
    archive_numbers(archive, &model->unfaded, 1);
    sample_archive(&model->sample, archive);
    resolution_archive(&model->resolution, archive);
    screen_archive(&model->screen, archive);
    if (model->state)
        memory_of(model)->archive(model->state, archive);
    model->revision += archive_loading(archive);
}

void model_floor(const struct model *model, double *floor)
{
    resolution_floor(&model->resolution, model->spec->response ? NULL : &model->sample, floor);
}
