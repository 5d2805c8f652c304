#include "parts.h"

#include "connection.h"

#include <errno.h>
#include <string.h>

enum { PART_BYTES = 1 << 16, ENTRY_DEPTH = 2 };
static const char OPENING[] = "\"models\":{";

struct cutter {
    struct buffer text;
    size_t head; /* the length of the text before the first entry, which stays; 0 until known */
    int depth;
    bool quoted, escaped, listing;
};

/* Takes the next byte, and returns whether it is a comma at which to end a part. */
static bool cuts(struct cutter *cutter, char byte)
{
    struct buffer *text = &cutter->text;
    buffer_append(text, &byte, 1);
    if (cutter->quoted || byte == '"') {
        cutter->quoted ^= byte == '"' && !cutter->escaped;
        cutter->escaped = byte == '\\' && !cutter->escaped;
        return false;
    }
    cutter->depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
    cutter->listing &= cutter->depth >= ENTRY_DEPTH;
    if (!cutter->head && cutter->depth == ENTRY_DEPTH && text->length > strlen(OPENING) &&
        strcmp(text->data + text->length - strlen(OPENING), OPENING) == 0) {
        cutter->head = text->length;
        cutter->listing = true;
    }
    return cutter->listing && cutter->depth == ENTRY_DEPTH && byte == ',' &&
           text->length > cutter->head + PART_BYTES;
}

/* Adds the next part's entries to the text. */
static bool read_part(struct daemon_link *connection, struct cutter *cutter, bool *last)
{
    errno = 0;
    for (int byte; (byte = getc_unlocked(connection->replies)) != EOF;) {
        *last = byte == '\n';
        if (cuts(cutter, (char)byte) || *last)
            return true;
    }
    return connection_fail(connection, errno);
}

static bool show_part(const struct client *client, struct daemon_link *connection,
                      struct cutter *cutter, part_renderer *render, struct reply_part part)
{
    struct buffer *text = &cutter->text, out = {0};
    if (client->output == OUTPUT_JSON)
        buffer_text(&out, text->data + (part.first ? 0 : cutter->head));
    if (!part.last) {
        text->length--; /* the comma */
        buffer_text(text, "}}");
    }
    cJSON *json = connection_parse(connection, text->data);
    bool sound = json && client_accept(json);
    part.json = json;
    if (sound && client->output != OUTPUT_JSON)
        render(&out, &part);
    if (json)
        client_print(&out);
    buffer_free(&out);
    cJSON_Delete(json);
    text->length = cutter->head;
    return sound;
}

int parts_ask(const struct client *client, cJSON *request, part_renderer *render, void *context)
{
    struct daemon_link connection;
    struct cutter cutter = {0};
    bool sound = connection_send(&connection, client, request);
    for (struct reply_part part = {.first = true, .context = context}; sound && !part.last;
         part.first = false)
        sound = read_part(&connection, &cutter, &part.last) &&
                show_part(client, &connection, &cutter, render, part);
    buffer_free(&cutter.text);
    connection_close(&connection);
    return sound ? EXIT_DONE : EXIT_FAILED;
}
