#include "check_files.h"

#include "base/limits.h"
#include "row/stream.h"
#include "system/disk.h"
#include "units/units.h"

#include <errno.h>
#include <fnmatch.h>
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

static struct file_check file_check_new(const struct config *config)
{
    struct file_check check = {.config = config, .router = router_new()};
    router_restart(check.router, config->fields, config->field_count);
    for (size_t i = 0; i < config->model_count; i++) {
        check.estimators[i] = estimator_new(&config->models[i], "check");
        check.tables[i] = units_new(&config->models[i], check.estimators[i], NULL, NULL);
        router_add(check.router, units_sink(check.tables[i]));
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

/* How well an input's settings suit the file: its pattern matches the path, or the name, or it is
 * some file input, or at least an input. */
static int suitability(const struct input_config *input, const char *path)
{
    if (input->kind != INPUT_FILE)
        return 1;
    char *whole = realpath(path, NULL);
    bool matches = !fnmatch(input->path, path, FNM_PATHNAME) ||
                   (whole && !fnmatch(input->path, whole, FNM_PATHNAME));
    free(whole);
    return matches ? 4 : fnmatch(disk_name_of(input->path), disk_name_of(path), 0) ? 2 : 3;
}

static const struct input_config *choose_input(const struct config *config, const char *path)
{
    const struct input_config *best = NULL;
    for (size_t i = 0; i < config->input_count; i++)
        if (!best || suitability(&config->inputs[i], path) > suitability(best, path))
            best = &config->inputs[i];
    return best;
}

static bool feed_file(struct stream *stream, const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    char bytes[65536];
    for (size_t length; (length = fread(bytes, 1, sizeof bytes, file));)
        stream_feed(stream, bytes, length);
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    stream_finish(stream);
    errno = failure;
    return !failure;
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
    print_kind("in part", "used by one model and bad for another", &tally->partly);
    for (size_t i = 0; i < check->config->model_count; i++)
        print_model(check, i);
}

static bool check_file(const struct config *config, const char *path)
{
    char name[PATH_MAX];
    span_show(name, sizeof name, span_of(path));
    struct file_check check = file_check_new(config);
    const struct input_config *input = choose_input(config, path);
    struct stream *stream = stream_new(check.router, input ? &input->reader : NULL, NULL);
    bool read = feed_file(stream, path), used = stream_counts(stream).accepted;
    if (read) {
        printf("%s\n", name);
        if (input && config->input_count > 1) {
            span_show(name, sizeof name, span_of(input->path));
            printf("  input      %s\n", name);
        }
        print_report(&check, stream);
    } else {
        fprintf(stderr, "diffestd: cannot read %s: %s\n", name, strerror(errno));
    }
    stream_free(stream);
    file_check_free(&check);
    return read && used;
}

int check_files(const struct config *config, char *const *paths, size_t count)
{
    bool good = true;
    for (size_t i = 0; i < count; i++) {
        if (i)
            putchar('\n');
        good &= check_file(config, paths[i]);
    }
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
