/* The commands of whoever runs the node: `save`, `reload`, `reset` and `keygen`. */
#include "client.h"
#include "gossip/keys.h"
#include "report/reply.h"
#include "report/sheet.h"

static void render(struct buffer *out, const cJSON *reply)
{
    if (reply_item(reply, "reset"))
        sheet_line(out, "reset %s", reply_text(reply, "reset"));
    else
        sheet_line(out, "%s", reply_item(reply, "saved") ? "saved" : "reloaded");
}

int command_save(const struct client *client)
{
    return client_ask(client, client_request(client, "save"), render);
}

int command_reload(const struct client *client)
{
    return client_ask(client, client_request(client, "reload"), render);
}

int command_reset(const struct client *client)
{
    return client_ask(client, client_request(client, "reset"), render);
}

int command_keygen(const struct client *client)
{
    char key[KEY_TEXT];
    keys_generate(key);
    struct buffer out = {0};
    buffer_format(&out, client->output == OUTPUT_JSON ? "{\"key\":\"%s\"}\n" : "%s\n", key);
    client_print(&out);
    buffer_free(&out);
    return EXIT_DONE;
}
