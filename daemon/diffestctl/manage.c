/* The commands of whoever runs the node: `save`, `reload`, `reset`, `accept`, `forget` and
 * `keygen`. */
#include "base/memory.h"
#include "client.h"
#include "gossip/keys.h"
#include "report/figure.h"
#include "report/reply.h"
#include "report/sheet.h"

#include <stdlib.h>

void render_manage(struct buffer *out, const cJSON *reply)
{
    if (json_get(reply, "reset"))
        sheet_line(out, "reset %s", reply_text(reply, "reset"));
    else if (json_get(reply, "accepted"))
        sheet_line(out, "accepted %s", reply_text(reply, "accepted"));
    else if (json_get(reply, "forgot"))
        sheet_line(out, "forgot %s", reply_text(reply, "forgot"));
    else
        sheet_line(out, "%s", json_get(reply, "saved") ? "saved" : "reloaded");
    const cJSON *afresh = json_get(reply, "afresh");
    for (const cJSON *model = afresh ? afresh->child : NULL; model; model = model->next)
        if (cJSON_IsString(model))
            sheet_line(out,
                       "model %s has a new definition, and starts afresh; `rebuild %s` reads the "
                       "followed files again",
                       model->valuestring, model->valuestring);
}

/* An alert's message has a space after the node, and people copy it from there. */
int command_accept(const struct client *client)
{
    bool apart = client->argument_count > 1;
    char *name = memory_format("%s%s%s", client->arguments[0], apart ? "/" : "",
                               apart ? client->arguments[1] : "");
    cJSON *request = cJSON_CreateObject();
    cJSON_AddStringToObject(request, "command", "accept");
    cJSON_AddStringToObject(request, "model", name);
    free(name);
    return client_ask(client, request, render_manage);
}

int command_forget(const struct client *client)
{
    cJSON *request = cJSON_CreateObject();
    cJSON_AddStringToObject(request, "command", "forget");
    cJSON_AddStringToObject(request, "node", client->arguments[0]);
    return client_ask(client, request, render_manage);
}

void render_rebuild(struct buffer *out, const cJSON *reply)
{
    double files = reply_number(reply, "files");
    sheet_line(out, "rebuilt %s from %s %s: %s accepted, %s rejected", reply_text(reply, "rebuilt"),
               figure_count(files).text, files == 1 ? "file" : "files",
               figure_count(reply_number(reply, "accepted")).text,
               figure_count(reply_number(reply, "rejected")).text);
    sheet_line(out, "It had %s observations before. No rebuild can bring back:",
               figure_count(reply_number(reply, "forgotten")).text);
    JSON_EACH (kind, json_get(reply, "left_out")) {
        if (cJSON_IsString(kind))
            sheet_line(out, "  %s", kind->valuestring);
    }
}

int command_keygen(const struct client *client)
{
    char key[KEY_TEXT];
    keys_generate(key);
    client_format(client->output == OUTPUT_JSON ? "{\"key\":\"%s\"}\n" : "%s\n", key);
    return EXIT_DONE;
}
