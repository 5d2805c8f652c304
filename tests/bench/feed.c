/* Gives standard input to a node as a socket would, with no clock and no loop, so that the work
 * is the same at any speed. The node goes on from the state in one file, and saves it in another.
 */
#include "config/config.h"
#include "node/node.h"
#include "row/stream.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { READ_BYTES = 64 * 1024 };

static struct buffer read_all(FILE *file)
{
    struct buffer bytes = {0};
    while (file && !feof(file) && !ferror(file))
        bytes.length += fread(buffer_reserve(&bytes, READ_BYTES), 1, READ_BYTES, file);
    return bytes;
}

int main(int count, char **arguments)
{
    if (count != 4) {
        fputs("usage: feed CONFIGURATION_TEXT OLD_STATE NEW_STATE < LINES\n", stderr);
        return 2;
    }
    struct error error;
    struct config *config = config_parse(arguments[1], strlen(arguments[1]), "feed", &error);
    if (!config) {
        puts(error.text);
        return 2;
    }
    struct node *node = node_new(&(struct node_setup){.config = config, .calendar = 1.7e9}, 0);
    struct buffer state = read_all(fopen(arguments[2], "rb")), lines = read_all(stdin);
    if (state.length && node_restore(node, state.data, state.length, NULL, 0, &error))
        return 1;
    struct stream *stream = stream_new(node_router(node), NULL, NULL);
    for (size_t at = 0; at < lines.length; at += READ_BYTES)
        stream_feed(stream, lines.data + at, MIN(lines.length - at, READ_BYTES));
    buffer_clear(&state);
    node_save(node, NULL, &state);
    FILE *out = fopen(arguments[3], "wb");
    return !out || !fwrite(state.data, state.length, 1, out) || fclose(out) ||
           stream_counts(stream).rejected;
}
