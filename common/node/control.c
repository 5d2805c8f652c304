#include "node/control.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "base/work.h"
#include "node/internal.h"
#include "node/query.h"
#include "report/json.h"

#include <string.h>

enum key { KEY_COMMAND, KEY_MODEL, KEY_NODE, KEY_VALUES, KEY_HISTORY, KEY_FILE, KEY_COUNT };
static const char *const key_names[KEY_COUNT] = {"command", "model",   "node",
                                                 "values",  "history", "file"};

struct request {
    struct node *node;
    struct span line;
    const cJSON *items[KEY_COUNT];
    double now;
    struct buffer *out;
    struct answer **answer;
};

static const char *request_text(const struct request *request, enum key key)
{
    return cJSON_GetStringValue(request->items[key]);
}

static bool run_get(const struct request *request, struct error *error)
{
    struct query query = {request->node, .now = request->now};
    return (*request->answer = answer_estimates(query, request_text(request, KEY_MODEL), error));
}

static bool run_why(const struct request *request, struct error *error)
{
    struct query query = {request->node, .now = request->now, .explain = true,
                          .other = request_text(request, KEY_NODE)};
    return (*request->answer = answer_estimates(query, request_text(request, KEY_MODEL), error));
}

static bool run_predict(const struct request *request, struct error *error)
{
    return reading_answer(request->node, request_text(request, KEY_MODEL), ROW_PREDICT,
                          request->line, request->out, error);
}

static bool run_score(const struct request *request, struct error *error)
{
    return reading_answer(request->node, request_text(request, KEY_MODEL), ROW_SCORE, request->line,
                          request->out, error);
}

/* An instance that is missing now may come. */
static bool find_model(const struct request *request, struct error *error)
{
    struct selection selection;
    query_select(request->node, request_text(request, KEY_MODEL), &selection, error);
    return selection.model;
}

static bool run_reset(const struct request *request, struct error *error)
{
    const char *name = request_text(request, KEY_MODEL);
    json_open(request->out, NULL, '{');
    json_put_text(request->out, "reset", name);
    buffer_text(request->out, "}");
    if (!node_reset(request->node, name, request->now, error))
        return false;
    /* Not in node_reset(), since a rebuild starts with that and could not bring these back. */
    const struct configured *model = node_model(request->node, name);
    if (model)
        borrowed_reset(model);
    return true;
}

static bool run_alerts(const struct request *request, struct error *error)
{
    (void)error;
    *request->answer = answer_alerts(request->node, cJSON_IsTrue(request->items[KEY_HISTORY]));
    return true;
}

/* For a command whose reply only repeats the name that it was given. */
static const char *confirm(const struct request *request, const char *done, enum key key)
{
    request->node->now = request->now;
    json_open(request->out, NULL, '{');
    json_put_text(request->out, done, request_text(request, key));
    buffer_text(request->out, "}");
    return request_text(request, key);
}

static bool run_accept(const struct request *request, struct error *error)
{
    return fleet_accept(request->node, confirm(request, "accepted", KEY_MODEL), error);
}

static bool run_forget(const struct request *request, struct error *error)
{
    return fleet_forget(request->node, confirm(request, "forgot", KEY_NODE), error);
}

static bool name_model(const struct request *request, struct error *error)
{
    const char *name = request_text(request, KEY_MODEL);
    buffer_text(request->out, name);
    return !strchr(name, '/') || error_set(error, "only a whole model can be rebuilt");
}

enum need { REFUSED, OPTIONAL, REQUIRED };

static const struct command {
    const char *name;
    bool (*run)(const struct request *request, struct error *error);
    const char *done; /* the key of a reply that only says so */
    enum need needs[KEY_COUNT];
    enum control_action action;
    bool privileged;
} commands[] = {
    {"get", run_get, .needs = {[KEY_MODEL] = OPTIONAL}, .action = CONTROL_ANSWER},
    {"alerts", run_alerts, .needs = {[KEY_HISTORY] = OPTIONAL}, .action = CONTROL_ANSWER},
    {"accept", run_accept, .needs = {[KEY_MODEL] = REQUIRED}, .action = CONTROL_SAVE,
     .privileged = true},
    {"forget", run_forget, .needs = {[KEY_NODE] = REQUIRED}, .action = CONTROL_SAVE,
     .privileged = true},
    {"status", .action = CONTROL_STATUS},
    {"peers", .action = CONTROL_PEERS},
    {"why", run_why, .needs = {[KEY_MODEL] = OPTIONAL, [KEY_NODE] = OPTIONAL},
     .action = CONTROL_ANSWER},
    {"predict", run_predict, .needs = {[KEY_MODEL] = REQUIRED, [KEY_VALUES] = OPTIONAL}},
    {"score", run_score, .needs = {[KEY_MODEL] = REQUIRED, [KEY_VALUES] = REQUIRED}},
    {"score_lines", find_model, .done = "scoring",
     .needs = {[KEY_MODEL] = REQUIRED, [KEY_FILE] = OPTIONAL}, .action = CONTROL_SCORE},
    {"predict_lines", find_model, .done = "predicting",
     .needs = {[KEY_MODEL] = REQUIRED, [KEY_FILE] = OPTIONAL}, .action = CONTROL_SCORE},
    {"watch", .done = "watching", .action = CONTROL_WATCH},
    {"save", .done = "saved", .action = CONTROL_SAVE, .privileged = true},
    {"reload", .done = "reloaded", .action = CONTROL_RELOAD, .privileged = true},
    {"rebuild", name_model, .needs = {[KEY_MODEL] = REQUIRED}, .action = CONTROL_REBUILD,
     .privileged = true},
    {"reset", run_reset, .needs = {[KEY_MODEL] = REQUIRED}, .action = CONTROL_SAVE,
     .privileged = true},
};

static cJSON *parse_line(const char *line, size_t length, struct error *error)
{
    if (length > LIMIT_REQUEST) {
        error_set(error, "the request is longer than the limit of %d bytes", LIMIT_REQUEST);
        return NULL;
    }
    const char *end = line;
    cJSON *json = length ? cJSON_ParseWithLengthOpts(line, length, &end, false) : NULL;
    while (json && end < line + length && *end && strchr(" \t\r\n", *end))
        end++;
    if (cJSON_IsObject(json) && end == line + length)
        return json;
    cJSON_Delete(json);
    error_set(error, "a request is one JSON object on a line, such as {\"command\":\"get\"}");
    return NULL;
}

static bool read_keys(struct request *request, const cJSON *json, struct error *error)
{
    JSON_EACH (item, json) {
        enum key key = 0;
        while (key < KEY_COUNT && strcmp(key_names[key], item->string) != 0)
            key++;
        if (key == KEY_COUNT)
            return suggest_unknown(error, "key", item->string, key_names, KEY_COUNT);
        if (request->items[key])
            return error_set(error, "\"%s\" is given twice", item->string);
        if (cJSON_IsNull(item))
            continue;
        if (key == KEY_HISTORY && !cJSON_IsBool(item))
            return error_set(error, "\"history\" must be true or false");
        if (key != KEY_HISTORY &&
            (key == KEY_VALUES ? !cJSON_IsObject(item) : !cJSON_IsString(item)))
            return error_set(error, "\"%s\" must be %s", item->string,
                             key == KEY_VALUES ? "an object" : "a string");
        request->items[key] = item;
    }
    return request->items[KEY_COMMAND] || error_set(error, "the request has no \"command\"");
}

static const struct command *find_command(const char *name, struct error *error)
{
    const char *names[COUNT_OF(commands)];
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        names[i] = commands[i].name;
        if (strcmp(names[i], name) == 0)
            return &commands[i];
    }
    suggest_unknown(error, "command", name, names, COUNT_OF(names));
    return NULL;
}

static bool check_request(const struct command *command, const struct request *request,
                          bool privileged, struct error *error)
{
    if (command->privileged && !privileged)
        return error_set(error, "%s is for root and the daemon's own user only", command->name);
    for (enum key key = KEY_MODEL; key < KEY_COUNT; key++) {
        if (command->needs[key] == REQUIRED && !request->items[key])
            return error_set(error, "%s needs \"%s\"", command->name, key_names[key]);
        if (command->needs[key] == REFUSED && request->items[key])
            return error_set(error, "%s takes no \"%s\"", command->name, key_names[key]);
    }
    return true;
}

/* The privileged commands are those that change something. */
static bool must_wait(const struct command *command, const struct request *request)
{
    return command->privileged
               ? work_paused()
               : command->run && query_waits(request->node, request_text(request, KEY_MODEL));
}

enum control_action control_answer(struct node *node, const char *line, size_t length,
                                   bool privileged, double now, struct buffer *reply,
                                   struct answer **answer)
{
    struct error error;
    struct request request = {
        .node = node, .line = {line, length}, .now = now, .out = reply, .answer = answer};
    const struct command *command = NULL;
    cJSON *json = parse_line(line, length, &error);
    if (json && read_keys(&request, json, &error))
        command = find_command(request_text(&request, KEY_COMMAND), &error);
    bool valid = command && check_request(command, &request, privileged, &error);
    bool later = valid && must_wait(command, &request);
    bool done = valid && !later && (!command->run || command->run(&request, &error));
    cJSON_Delete(json);
    if (later)
        return CONTROL_LATER;
    if (!done) {
        buffer_free(reply);
        report_error(reply, error.text);
        return CONTROL_REPLY;
    }
    if (command->done)
        buffer_format(reply, "{\"%s\":true}", command->done);
    return command->action;
}

struct scorer *control_scorer(const struct node *node, const char *line, size_t length,
                              struct buffer *out)
{
    cJSON *json = cJSON_ParseWithLength(line, length);
    bool scoring = !strcmp(cJSON_GetStringValue(json_get(json, "command")), "score_lines");
    struct scorer *scorer = scorer_new(node, cJSON_GetStringValue(json_get(json, "model")),
                                       scoring ? ROW_SCORE : ROW_PREDICT, out);
    const char *file = cJSON_GetStringValue(json_get(json, "file"));
    if (file)
        scorer_name_file(scorer, file);
    cJSON_Delete(json);
    return scorer;
}
