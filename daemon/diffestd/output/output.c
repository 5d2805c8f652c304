#include "output/output.h"

#include "base/limits.h"
#include "output/outlet.h"
#include "system/clock.h"
#include "system/handle.h"

/* Seconds after a start within which the lines since the last save have been read again. */
static const double REREADING = 600;

struct outputs {
    const struct config *config;
    struct outlet *outlets[LIMIT_OUTPUTS]; /* one for each entry */
    uv_timer_t *timer;
    double due;
};

struct outputs *outputs_new(uv_loop_t *loop, const struct config *config)
{
    static const struct config none;
    struct outputs *outputs = memory_new(1, sizeof *outputs);
    *outputs = (struct outputs){&none, .timer = handle_new_timer(loop, outputs), .due = INFINITY};
    outputs_configure(outputs, config);
    return outputs;
}

void outputs_configure(struct outputs *outputs, const struct config *config)
{
    struct outputs old = *outputs;
    outputs->config = config;
    for (size_t i = 0; i < config->output_count; i++) {
        size_t k = 0;
        while (k < old.config->output_count &&
               !(old.outlets[k] && outlet_adopt(old.outlets[k], &config->outputs[i])))
            k++;
        bool kept = k < old.config->output_count;
        outputs->outlets[i] = kept ? old.outlets[k] : outlet_new(&config->outputs[i]);
        if (kept)
            old.outlets[k] = NULL;
    }
    for (size_t k = 0; k < old.config->output_count; k++) {
        if (old.outlets[k])
            outlet_flush(old.outlets[k], INFINITY);
        outlet_free(old.outlets[k]);
    }
}

void outputs_free(struct outputs *outputs)
{
    for (size_t i = 0; i < outputs->config->output_count; i++)
        outlet_free(outputs->outlets[i]);
    handle_close(outputs->timer);
    free(outputs);
}

static bool takes(const struct output_config *output, const char *model)
{
    return !output->models.count || names_find(&output->models, model) < output->models.count;
}

bool outputs_listen(const struct config *config, const struct model_spec *model)
{
    bool heard = false;
    for (size_t i = 0; i < config->output_count; i++)
        heard |= takes(&config->outputs[i], model->name);
    for (size_t i = 0; i < config->input_count; i++)
        heard |= config->inputs[i].mqtt.publish != NULL;
    return heard;
}

void outputs_add(struct outputs *outputs, const struct output_row *row)
{
    for (size_t i = 0; i < outputs->config->output_count; i++)
        if (takes(&outputs->config->outputs[i], row->model))
            outlet_add(outputs->outlets[i], row);
}

static void on_due(uv_timer_t *timer)
{
    ((struct outputs *)timer->data)->due = INFINITY;
}

void outputs_flush(struct outputs *outputs)
{
    double now = outputs->config->output_count ? clock_now() : 0, due = INFINITY;
    for (size_t i = 0; i < outputs->config->output_count; i++)
        due = fmin(due, outlet_flush(outputs->outlets[i], now));
    if (due >= outputs->due)
        return;
    outputs->due = due;
    uv_timer_start(outputs->timer, on_due, clock_milliseconds(due - now), 0);
}

void outputs_report(const struct outputs *outputs, struct node_status *status)
{
    for (size_t i = 0; i < outputs->config->output_count; i++)
        outlet_report(outputs->outlets[i], status);
}

bool outputs_want_save(const struct outputs *outputs)
{
    for (size_t i = 0; i < outputs->config->output_count; i++)
        if (outlet_wants_save(outputs->outlets[i]))
            return true;
    return false;
}

/* A period that was open at the last save gives its row again only when its grace has run out. */
static double patience(const struct config *config)
{
    double longest = 0;
    for (size_t i = 0; i < config->model_count; i++)
        if (config->models[i].period > 0)
            longest = fmax(longest, config->models[i].period + config->models[i].grace);
    return REREADING + 2 * longest;
}

/* NULL for a socket, which keeps nothing. */
static char *saved_name(const struct output_config *output)
{
    return output->socket ? NULL : memory_format("%d %s", output->format, output->path);
}

static void load(struct outputs *outputs, const char *name, const struct buffer *bytes)
{
    for (size_t i = 0; i < outputs->config->output_count; i++) {
        char *own = saved_name(&outputs->config->outputs[i]);
        if (own && strcmp(own, name) == 0)
            outlet_archive(outputs->outlets[i],
                           &(struct archive){.in = bytes->data, .left = bytes->length},
                           patience(outputs->config));
        free(own);
    }
}

void outputs_archive(struct outputs *outputs, struct archive *archive)
{
    bool loading = archive_loading(archive);
    size_t count = outputs->config->output_count;
    archive_size(archive, &count, LIMIT_OUTPUTS);
    for (size_t i = 0; i < count && !archive->failed; i++) {
        char *name = loading ? NULL : saved_name(&outputs->config->outputs[i]);
        struct buffer bytes = {0};
        if (name)
            outlet_archive(outputs->outlets[i], &(struct archive){.out = &bytes}, 0);
        archive_text(archive, &name);
        archive_buffer(archive, &bytes);
        if (loading)
            load(outputs, name, &bytes);
        buffer_free(&bytes);
        free(name);
    }
}

void outputs_take_unsynced(struct outputs *outputs, int **files, size_t *count)
{
    for (size_t i = 0; i < outputs->config->output_count; i++)
        outlet_take_unsynced(outputs->outlets[i], files, count);
}
