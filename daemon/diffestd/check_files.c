#include "check_files.h"

#include "base/limits.h"
#include "base/memory.h"
#include "first_rows.h"
#include "output/output.h"
#include "row/stream.h"
#include "system/clock.h"
#include "units/units.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* The configuration's models, new for each file. */
struct file_check {
    const struct config *config;
    struct estimator *estimators[LIMIT_MODELS];
    struct units *tables[LIMIT_MODELS];
    struct router *router;
};

/* As in the daemon, a line with no response is of use if its row goes somewhere. */
static const struct refusal *answer(void *table, const struct row *row, double time)
{
    (void)time;
    return units_sight(table, row->unit, 0);
}

static struct file_check file_check_new(const struct config *config)
{
    struct file_check check = {.config = config, .router = router_new()};
    router_restart(check.router, config->fields, config->field_count);
    for (size_t i = 0; i < config->model_count; i++) {
        check.estimators[i] = estimator_new(&config->models[i], "check");
        check.tables[i] = units_new(&config->models[i], check.estimators[i], NULL, NULL);
        struct row_sink sink = units_sink(check.tables[i]);
        router_add(check.router, sink);
        if (sink.spec->response && outputs_listen(config, sink.spec)) {
            sink.answer = answer;
            sink.onlooker = check.tables[i];
            router_connect(check.router, i, sink);
        }
    }
    return check;
}

static void file_check_free(struct file_check *check)
{
    router_free(check->router);
    for (size_t i = 0; i < check->config->model_count; i++) {
        units_free(check->tables[i]);
        estimator_free(check->estimators[i]);
    }
}

/* Each file is read twice over: by itself, and joined with the others. */
struct data_file {
    const char *path;
    const struct input_config *input; /* or NULL */
    struct file_check check;
    struct stream *own, *joined;
    FILE *file;
    bool ended;
    int failure;
};

static void data_file_start(struct data_file *data, const struct config *config, const char *path,
                            struct router *joint)
{
    char *whole = realpath(path, NULL), *alias;
    *data = (struct data_file){path, config_choose_input(config, path, whole, &alias),
                               .check = file_check_new(config)};
    router_set_clock(data->check.router, *router_clock(joint));
    const struct line_settings *settings = data->input ? &data->input->reader : NULL;
    data->own = stream_new(data->check.router, settings, NULL);
    data->joined = stream_new(joint, settings, NULL);
    stream_set_path(data->own, alias);
    stream_set_path(data->joined, alias);
    stream_set_backlog(data->joined, true);
    free(alias);
    free(whole);
}

static void read_portion(struct data_file *data)
{
    char bytes[65536];
    if (!data->file)
        data->file = fopen(data->path, "rb");
    size_t portion = stream_portion(data->joined, sizeof bytes);
    size_t length = data->file ? fread(bytes, 1, portion, data->file) : 0;
    data->failure = !data->file || ferror(data->file) ? errno : 0;
    stream_feed(data->own, bytes, length);
    stream_feed(data->joined, bytes, length);
    data->ended = length < portion;
    if (!data->ended)
        return;
    if (data->file)
        fclose(data->file);
    if (data->input && data->input->kind == INPUT_FILE) {
        stream_leave_waiting(data->own);
        stream_leave_waiting(data->joined);
    }
    stream_finish(data->own);
    stream_finish(data->joined);
    router_finish(data->check.router);
}

/* NULL when all have ended. */
static struct data_file *furthest_behind(struct data_file *files, size_t count)
{
    struct data_file *found = NULL;
    for (struct data_file *data = files; data < files + count; data++)
        if (!data->ended &&
            (!found || stream_reached(data->joined) < stream_reached(found->joined)))
            found = data;
    return found;
}

static void print_kind(const char *label, const char *reason, const struct rejected *kind)
{
    if (kind->count)
        printf("  %-10s %" PRIu64 " %s (%s)\n             last at line %" PRIu64 ": %s\n", label,
               kind->count, reason, kind->cause, kind->line_number, kind->line);
}

static void print_model(const struct file_check *check, size_t index)
{
    const struct model_spec *spec = &check->config->models[index];
    uint64_t rows = 0, set_aside = 0;
    size_t count = 0;
    for (const struct unit *unit; (unit = units_at(check->tables[index], count)); count++) {
        rows += instance_rows(unit->instance);
        set_aside += instance_set_aside(unit->instance, NULL);
    }
    printf("  model      %s: %" PRIu64 " row%s", spec->name, rows, rows == 1 ? "" : "s");
    if (spec->by)
        printf(" in %zu instance%s", count, count == 1 ? "" : "s");
    for (size_t i = 0; !rows && i < model_row_width(spec); i++)
        printf("%s%s", i ? " | " : "; it needs ", model_row_field(spec, i));
    if (set_aside)
        printf(", %" PRIu64 " set aside as wild", set_aside);
    const struct refusal *refusal = router_refusal(check->router, index);
    if (refusal && rows < router_tally(check->router)->lines.accepted) {
        char cause[TALLY_TEXT];
        refusal_show(cause, refusal);
        printf("; last passed over (%s)", cause);
    }
    putchar('\n');
}

static void print_report(const struct file_check *check, struct stream *stream)
{
    struct buffer form = {0};
    stream_describe(stream, &form);
    fputs(form.data, stdout);
    buffer_free(&form);
    const struct tally *tally = router_tally(check->router);
    printf("  rows       %" PRIu64 " used, %" PRIu64 " rejected\n", tally->lines.accepted,
           tally->lines.rejected);
    for (enum rejection kind = 0; kind < REJECTION_KINDS; kind++)
        print_kind("rejected", rejection_name(kind), &tally->kinds[kind]);
    /* A period may take several files to fill, so only the files together can tell of those. */
    if (tally->partly.line_number)
        print_kind("in part", "used by one model and bad for another", &tally->partly);
    for (size_t i = 0; i < check->config->model_count; i++)
        if (!(check->config->models[i].period > 0))
            print_model(check, i);
}

static bool print_file(const struct data_file *data)
{
    char name[PATH_MAX];
    span_show(name, sizeof name, span_of(data->path));
    if (data->failure) {
        fprintf(stderr, "diffestd: cannot read %s: %s\n", name, strerror(data->failure));
        return false;
    }
    printf("%s\n", name);
    if (data->input && data->check.config->input_count > 1) {
        span_show(name, sizeof name, span_of(data->input->path));
        printf("  input      %s\n", name);
    }
    print_report(&data->check, data->own);
    return stream_counts(data->own).accepted;
}

int check_files(const struct config *config, char *const *paths, size_t count)
{
    struct router *joint = router_new();
    router_set_clock(joint, (struct row_clock){.calendar = clock_calendar()});
    struct first_rows *rows = first_rows_new(config, joint);
    struct data_file *files = memory_new(count, sizeof *files);
    for (size_t i = 0; i < count; i++)
        data_file_start(&files[i], config, paths[i], joint);
    for (struct data_file *next; (next = furthest_behind(files, count));)
        read_portion(next);
    router_finish(joint);

    bool good = true;
    for (size_t i = 0; i < count; i++) {
        if (i)
            putchar('\n');
        good &= print_file(&files[i]);
        stream_free(files[i].own);
        stream_free(files[i].joined);
        file_check_free(&files[i].check);
    }
    struct buffer shown = {0};
    first_rows_show(rows, &shown);
    fputs(shown.length ? shown.data : "", stdout);
    buffer_free(&shown);
    free(files);
    router_free(joint);
    first_rows_free(rows);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
