#include "settings.h"

#include "base/digest.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "config/recipe.h"
#include "input/capture.h"
#include "input/lookup.h"
#include "mqtt/mqtt.h"
#include "output/command.h"
#include "output/output.h"
#include "socket/acceptor.h"
#include "system/disk.h"
#include "system/log.h"
#include "system/service.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { MOST_WARNINGS = 8 };

static bool name_by_host(struct config *config, struct error *error)
{
    struct utsname host;
    uname(&host);
    config->node = arena_text(&config->arena, host.nodename);
    return config_name_check(config->node, error) ||
           error_prefix(error, "set `node`, since the host's name will not do");
}

static bool check_input(const struct config *config, const struct input_config *input,
                        struct error *error)
{
    if (input->kind != INPUT_SOCKET)
        return true;
    if (strcmp(input->path, config->control) == 0)
        return error_set(error, "%s is both the control socket and an input", input->path);
    return acceptor_check(input->path, input->group, error);
}

static bool check_machine(struct config *config, struct error *error)
{
#ifndef HAVE_MICROHTTPD
    if (config->http_host)
        return error_set(error,
                         "this build has no `http`; install libmicrohttpd-dev and build again");
#endif
    for (size_t i = 0; i < config->input_count; i++) {
        if (!check_input(config, &config->inputs[i], error))
            return false;
    }
    return acceptor_check(config->control, NULL, error) && outputs_check(config, error) &&
           (config->node || name_by_host(config, error));
}

static struct lookup used_fields(const struct config *config)
{
    struct lookup used = {0};
    for (const struct model_spec *spec = config->models;
         spec < config->models + config->model_count; spec++) {
        for (size_t i = 0; i < model_row_width(spec); i++)
            lookup_add(&used, span_of(model_row_field(spec, i)));
        for (size_t i = 0; i < spec->by_fields.count; i++)
            lookup_add(&used, span_of(spec->by_fields.items[i]));
        for (size_t i = 0; i < spec->where_count; i++)
            lookup_add(&used, span_of(spec->where[i].field));
        for (size_t i = 0; spec->recipe && i < spec->recipe->count; i++)
            if (spec->recipe->terms[i].derived || spec->recipe->terms[i].kind == TERM_FIELD)
                lookup_add(&used, span_of(spec->recipe->terms[i].name));
    }
    for (size_t i = 0; i < config->input_count; i++) {
        const struct line_settings *lines = &config->inputs[i].reader;
        for (size_t j = 0; j < lines->time.count; j++)
            lookup_add(&used, span_of(lines->time.items[j]));
    }
    return used;
}

/* Not an error, since one file may serve nodes with different models. */
static void warn_of_unused_fields(const struct config *config, const char *file)
{
    struct lookup used = used_fields(config);
    const char **names = memory_new(used.count + 1, sizeof *names);
    for (size_t i = 0; i < used.count; i++)
        names[i] = used.names[i].at;
    for (size_t i = 0, told = 0; i < config->field_count && told < MOST_WARNINGS; i++) {
        if (lookup_find(&used, span_of(config->fields[i].name)) != LOOKUP_NONE)
            continue;
        struct error hint;
        suggest_unknown(&hint, "field", config->fields[i].name, names, used.count);
        log_warning("%s: an entry under `fields` applies to no model: %s", file, hint.text);
        told++;
    }
    free(names);
    lookup_free(&used);
}

/* The first {name} in an input's path or topics that nothing reads, or an empty span. */
static struct span unused_capture(const struct input_config *input, const struct lookup *used)
{
    bool topics = input->kind == INPUT_MQTT;
    for (size_t i = 0; !input->reader.narrow_field && i < input->reader.sources.count; i++) {
        struct captures captures;
        /* A pattern matches itself with wildcards for its names. */
        if (!capture_match(input->reader.sources.items[i], topics ? CAPTURE_TOPIC : CAPTURE_PATH,
                           span_of(topics ? input->mqtt.topics.items[i] : input->path), &captures))
            continue;
        for (size_t k = 0; k < captures.count; k++)
            if (!span_equal(captures.names[k], span_of("field")) &&
                lookup_find(used, captures.names[k]) == LOOKUP_NONE)
                return captures.names[k];
    }
    return (struct span){0};
}

/* With no `by`, all sensors would pass for one healthy unit. */
static void warn_of_lumped_units(const struct config *config, const char *file)
{
    const struct model_spec *spec = config->models, *end = spec + config->model_count;
    while (spec < end && spec->by)
        spec++;
    struct lookup used = used_fields(config);
    struct span name = {0};
    for (size_t i = 0; spec < end && !name.length && i < config->input_count; i++)
        name = unused_capture(&config->inputs[i], &used);
    if (name.length)
        log_warning("%s: model %s takes every {%.*s} for one unit; to tell them apart, give it "
                    "`by: %.*s`",
                    file, spec->name, (int)name.length, name.at, (int)name.length, name.at);
    lookup_free(&used);
}

bool settings_load(struct settings *settings, const char *file, struct error *error)
{
    *settings = (struct settings){0};
    struct buffer text = {0};
    if (disk_read(file, LIMIT_CONFIG_BYTES, &text, error)) {
        settings->config = config_parse(text.data, text.length, file, error);
        settings->digest = digest_of(text.data, text.length);
    }
    buffer_free(&text);
    if (!settings->config ||
        !config_load_zones(settings->config, disk_read, &settings->config->arena, error))
        return false;
    warn_of_unused_fields(settings->config, file);
    warn_of_lumped_units(settings->config, file);
    if (settings->config->notify.count && !command_check(*settings->config->notify.items, error))
        log_warning("%s: notify: %s", file, error->text);
    settings->named_by_host = !settings->config->node;
    return check_machine(settings->config, error) || error_prefix(error, "%s", file);
}

static bool load_keys(struct settings *settings, struct error *error)
{
    const char *file = settings->config->gossip.key_file;
    if (!file)
        return true;
    struct buffer text = {0};
    bool loaded = disk_read_secret(file, KEYS_FILE_BYTES, &text, error);
    if (!loaded && errno == ENOENT)
        error_set(error,
                  "there is no key file %s; copy the network's, or start a network with: "
                  "(umask 077; diffestctl keygen > %s)",
                  file, file);
    if (loaded)
        loaded = keys_parse(&settings->keys, text.data, text.length, error) ||
                 error_prefix(error, "%s", file);
    if (text.data)
        sodium_memzero(text.data, text.capacity);
    buffer_free(&text);
    return loaded;
}

bool settings_load_secrets(struct settings *settings, struct error *error)
{
    if (load_keys(settings, error))
        settings->mqtt = mqtt_new(settings->config, error);
    return settings->mqtt != NULL;
}

void settings_free(struct settings *settings)
{
    mqtt_free(settings->mqtt);
    config_free(settings->config);
    sodium_memzero(settings, sizeof *settings);
}

/* Whether this user may not write in the folder or, if it is missing, make it. */
static bool is_denied(const char *folder)
{
    if (access(folder, W_OK) == 0)
        return false;
    if (errno != ENOENT)
        return errno == EACCES;
    char *parent = disk_folder_of(folder);
    bool denied = is_denied(parent);
    free(parent);
    return denied;
}

static bool is_denied_socket(const char *path, const char *usual, struct service *service)
{
    if (strcmp(path, usual) != 0 || service_socket(service, path) >= 0)
        return false;
    char *folder = disk_folder_of(path);
    bool denied = is_denied(folder);
    free(folder);
    return denied;
}

bool settings_check_defaults(const struct config *config, const char *file, struct service *service,
                             struct error *error)
{
    bool state = strcmp(config->state, CONFIG_DEFAULT_STATE) == 0 && is_denied(config->state);
    bool control = is_denied_socket(config->control, CONFIG_DEFAULT_CONTROL, service);
    bool ingest = false;
    for (size_t i = 0; i < config->input_count; i++)
        ingest |= is_denied_socket(config->inputs[i].path, CONFIG_DEFAULT_INGEST, service);
    if (!state && !control && !ingest)
        return true;
    return error_set(error,
                     "%s: this user cannot write to the default paths in /var/lib and /run. Give "
                     "your own, which may be relative to the file:%s%s%s",
                     file, state ? " `state: state`" : "",
                     control ? " `control: control.sock`" : "",
                     ingest ? " `inputs: [{socket: ingest.sock}]`" : "");
}
