#include "client.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "connection.h"
#include "report/reply.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

bool client_say(const char *format, ...)
{
    char text[2 * sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    client_flush();
    fprintf(stderr, "diffestctl: %s\n", text);
    return false;
}

void client_write(struct buffer *out)
{
    if (out->length)
        fwrite(out->data, out->length, 1, stdout);
    buffer_free(out);
}

void client_flush(void)
{
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "diffestctl: cannot write the output: %s\n", strerror(errno));
        exit(EXIT_FAILED);
    }
}

void client_print(struct buffer *out)
{
    client_write(out);
    client_flush();
}

void client_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vformat(format, arguments);
    va_end(arguments);
    client_print(&(struct buffer){.data = text, .length = strlen(text)});
}

bool client_accept(const cJSON *reply)
{
    return !json_get(reply, "error") || client_say("%s", reply_text(reply, "error"));
}

cJSON *client_request(const struct client *client, const char *command)
{
    cJSON *request = cJSON_CreateObject();
    cJSON_AddStringToObject(request, "command", command);
    if (client->argument_count)
        cJSON_AddStringToObject(request, "model", client->arguments[0]);
    return request;
}

cJSON *client_exchange(const struct client *client, cJSON *request, bool json)
{
    struct daemon_link connection;
    cJSON *reply = connection_ask(&connection, client, request, json);
    connection_close(&connection);
    return reply;
}

int client_ask(const struct client *client, cJSON *request, renderer *render)
{
    cJSON *reply = client_exchange(client, request, client->output == OUTPUT_JSON);
    if (!reply)
        return EXIT_FAILED;
    if (client->output != OUTPUT_JSON) {
        struct buffer out = {0};
        render(&out, reply);
        client_print(&out);
    }
    bool unhealthy = cJSON_IsFalse(json_get(reply, "healthy"));
    cJSON_Delete(reply);
    return unhealthy ? EXIT_FAILED : EXIT_DONE;
}

static bool add_values(const struct client *client, cJSON *request)
{
    cJSON *values = cJSON_AddObjectToObject(request, "values");
    for (size_t i = 1; i < client->argument_count; i++) {
        const char *argument = client->arguments[i], *equals = strchr(argument, '=');
        if (!equals || equals == argument || !equals[1])
            return client_say("expected FIELD=VALUE, with no spaces, not \"%s\"", argument);
        char *field = memory_format("%.*s", (int)(equals - argument), argument);
        bool repeated = json_get(values, field);
        cJSON_AddStringToObject(values, field, equals + 1);
        free(field);
        if (repeated)
            return client_say("\"%.*s\" is given twice", (int)(equals - argument), argument);
    }
    return true;
}

int client_ask_values(const struct client *client, renderer *render)
{
    cJSON *request = client_request(client, client->command);
    if (add_values(client, request))
        return client_ask(client, request, render);
    cJSON_Delete(request);
    return EXIT_USAGE;
}
