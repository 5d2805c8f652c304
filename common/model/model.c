#include "model/model.h"

#include "base/work.h"

#include <math.h>

/* A query replays no more of the rows set aside than this. */
static const double MOST_REPLAYED = 2048;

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

static void scale_learned(struct model *model, double factor)
{
    model->revision++;
    sample_fade(&model->sample, factor);
    if (model->state)
        memory_of(model)->fade(model->state, factor);
    if (model->listener.fade)
        model->listener.fade(model->listener.context, factor);
}

void model_scale(struct model *model, double factor)
{
    scale_learned(model, factor);
    screen_fade(&model->screen, factor);
    /* Time passes whatever becomes of a trial, but rows that are taken back age nothing. */
    if (model->spec->half_life_seconds > 0)
        model->mark_fading *= model->screen.trial ? factor : 1;
}

/* After a long silence the last estimate is still there, worth next to nothing. */
static double bounded(const struct model *model, double factor)
{
    return fmax(factor, fmin(MODEL_NEGLIGIBLE / model->sample.weight, 1));
}

static void fade(struct model *model, double half_lives)
{
    model->unfaded += half_lives;
    if (model->unfaded < MODEL_FADE_STEP * (1 - 1e-9))
        return;
    double factor = bounded(model, exp2(-model->unfaded));
    model->unfaded = 0;
    if (factor < 1)
        model_scale(model, factor);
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

static void take_pile(void *context, const struct pile *pile)
{
    struct model *model = context;
    uint64_t taken = model->taken + pile->rows;
    /* Stand-ins are not rounded as readings are. */
    struct resolution rounded;
    resolution_init(&rounded, model->resolution.width);
    resolution_copy(&rounded, &model->resolution);
    pile_replay(pile, 1, take, model);
    resolution_copy(&model->resolution, &rounded);
    resolution_free(&rounded);
    resolution_add(&model->resolution, pile->first, pile_kept(pile));
    model->taken = taken;
}

static void restart(void *context)
{
    struct model *model = context;
    end(model);
    begin(model);
    if (model->listener.restart)
        model->listener.restart(model->listener.context);
}

static void archive_memory(struct model *model, struct archive *archive)
{
    if (model->state)
        memory_of(model)->archive(model->state, archive);
    if (model->listener.archive)
        model->listener.archive(model->listener.context, archive);
    model->revision += archive_loading(archive);
}

static void archive_sums(struct model *model, struct archive *archive)
{
    archive_integer(archive, &model->taken);
    archive_numbers(archive, &model->unfaded, 1);
    sample_archive(&model->sample, archive);
    resolution_archive(&model->resolution, archive);
}

static void save_learned(struct model *model, struct buffer *out)
{
    struct archive archive = {.out = out, .subject = model->spec};
    archive_sums(model, &archive);
    archive_memory(model, &archive);
}

/* Empties the buffer. Returns whether it was whole. */
static bool load_learned(struct model *model, struct buffer *saved)
{
    struct archive archive = {.in = saved->data, .left = saved->length, .subject = model->spec};
    restart(model);
    archive_sums(model, &archive);
    archive_memory(model, &archive);
    buffer_free(saved);
    return !archive.failed;
}

static void mark(void *context)
{
    struct model *model = context;
    save_learned(model, &model->mark);
    model->mark_fading = 1;
}

static void unmark(void *context, bool undo)
{
    struct model *model = context;
    if (!undo)
        buffer_free(&model->mark);
    else if (!load_learned(model, &model->mark))
        restart(model);
    else if (model->mark_fading != 1)
        scale_learned(model, bounded(model, model->mark_fading));
}

void model_init(struct model *model, const struct model_spec *spec,
                const struct model_listener *listener)
{
    *model = (struct model){.spec = spec};
    if (listener)
        model->listener = *listener;
    begin(model);
    screen_init(&model->screen, spec,
                (struct screen_target){&model->sample, &model->resolution, take, take_pile, restart,
                                       mark, unmark, model});
}

void model_free(struct model *model)
{
    end(model);
    screen_free(&model->screen);
    buffer_free(&model->mark);
}

void model_count(struct model *model, size_t count)
{
    model->rows += count;
    model->taken = model->rows - screen_set_aside(&model->screen);
}

void model_observe(struct model *model, const double *rows, size_t count)
{
    if (model->spec->keep_outliers || model->spec->type->screening == SCREEN_NOTHING) {
        screen_bypass(&model->screen);
        take(model, rows, count);
    } else {
        screen_pass(&model->screen, rows, count);
    }
    model_count(model, count);
}

void model_age(struct model *model, double seconds)
{
    if (model->spec->half_life_seconds > 0 && seconds > 0 && model->taken)
        fade(model, seconds / model->spec->half_life_seconds);
}

void model_archive(struct model *model, struct archive *archive)
{
    const void *subject = archive->subject;
    archive->subject = archive_loading(archive) ? model->spec : subject;
    archive_integer(archive, &model->rows);
    archive_sums(model, archive);
    screen_archive(&model->screen, archive, model->rows);
    if (model->screen.trial) {
        archive_buffer(archive, &model->mark);
        archive_numbers(archive, &model->mark_fading, 1);
    }
    archive_memory(model, archive);
    /* Not before, since `status` counts the rows of a model that is in hand. */
    work_pause(archive->subject);
    archive->subject = subject;
}

static void reorder_learned(struct model *model, const size_t *from)
{
    sample_reorder(&model->sample, from);
    if (!model->spec->categories.count)
        resolution_reorder(&model->resolution, from);
    if (model->state)
        memory_of(model)->reorder(model->state, from);
    if (model->listener.reorder)
        model->listener.reorder(model->listener.context, from);
}

void model_reorder(struct model *model, const size_t *from)
{
    size_t same = 0;
    while (same < model->sample.width && from[same] == same)
        same++;
    if (same == model->sample.width)
        return;
    if (model->screen.trial) {
        struct buffer present = {0};
        save_learned(model, &present);
        if (load_learned(model, &model->mark)) {
            reorder_learned(model, from);
            save_learned(model, &model->mark);
        }
        load_learned(model, &present);
    }
    reorder_learned(model, from);
    if (!model->spec->categories.count)
        screen_reorder(&model->screen, from);
}

static void take_as_is(void *context, const double *rows, size_t count)
{
    take_unfaded(context, rows, count);
}

bool model_with_set_aside(const struct model *model, struct model *whole)
{
    const struct screen *screen = &model->screen;
    const struct model_memory *memory = model->spec->type->memory;
    double weight = 0;
    for (size_t i = 0; i < screen->pile_count; i++)
        weight += screen->piles[i] == screen->trial ? 0 : pile_weight(screen->piles[i]);
    if (weight == 0 || (memory && !model->state))
        return false;
    model_init(whole, model->spec, NULL);
    whole->taken = model->taken;
    sample_copy(&whole->sample, &model->sample);
    resolution_copy(&whole->resolution, &model->resolution);
    if (memory) {
        memory->destroy(whole->state);
        whole->state = memory->copy(model->state);
    }
    double part = fmin(MOST_REPLAYED / weight, 1);
    scale_learned(whole, part);
    for (size_t i = 0; i < screen->pile_count; i++)
        if (screen->piles[i] != screen->trial)
            pile_replay(screen->piles[i], part, take_as_is, whole);
    return true;
}

void model_floor(const struct model *model, double *floor)
{
    resolution_floor(&model->resolution, model->spec->response ? NULL : &model->sample, floor);
}
