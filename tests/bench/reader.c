/* The least that a libuv program can do with lines from a socket: count them. It serves one client
 * at a time, and answers as an ingest socket does. */
#include <stdio.h>
#include <string.h>
#include <uv.h>

static char bytes[65536];
static size_t lines;
static uv_pipe_t client;

static void on_allocate(uv_handle_t *handle, size_t wanted, uv_buf_t *buffer)
{
    (void)handle;
    (void)wanted;
    *buffer = uv_buf_init(bytes, sizeof bytes);
}

static void on_read(uv_stream_t *stream, ssize_t got, const uv_buf_t *buffer)
{
    if (got < 0) {
        int length = snprintf(bytes, sizeof bytes, "{\"accepted\":%zu,\"rejected\":0}\n", lines);
        uv_buf_t reply = uv_buf_init(bytes, (unsigned)length);
        uv_try_write(stream, &reply, 1);
        uv_close((uv_handle_t *)stream, NULL);
        return;
    }
    const char *end = buffer->base + got;
    for (const char *at = buffer->base; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        lines++;
}

static void on_client(uv_stream_t *server, int status)
{
    lines = 0;
    if (!status && !uv_pipe_init(server->loop, &client, 0) &&
        !uv_accept(server, (uv_stream_t *)&client))
        uv_read_start((uv_stream_t *)&client, on_allocate, on_read);
}

int main(int count, char **arguments)
{
    uv_pipe_t server;
    if (count != 2 || uv_pipe_init(uv_default_loop(), &server, 0) ||
        uv_pipe_bind(&server, arguments[1]) || uv_listen((uv_stream_t *)&server, 1, on_client)) {
        fputs("usage: reader NEW-SOCKET\n", stderr);
        return 2;
    }
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
