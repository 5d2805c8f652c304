#include "http/exchange.h"

#include "base/limits.h"
#include "base/memory.h"
#include "report/json.h"
#include "system/clock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { BLOCK_BYTES = 32768 };

struct exchange {
    struct exchanges *exchanges;
    struct MHD_Connection *connection;
    const char *path, *method; /* the library's, which last until the request is complete */
    struct http_reply reply;   /* its code is 0 until it is begun */
    size_t sent;               /* of its text */
    bool suspended, responding;
    struct job job;
    LIST_ENTRY(exchange) link;
};

static void reply_free(struct http_reply *reply)
{
    buffer_free(&reply->text);
    answer_free(reply->rest);
}

void http_reply_error(struct http_reply *reply, unsigned code, const char *text)
{
    reply_free(reply);
    *reply = (struct http_reply){code, .type = "application/json"};
    report_error(&reply->text, text);
}

/* The largest reply does not count, since it may be over the limit by itself. */
static bool is_crowded(const struct exchanges *exchanges)
{
    size_t total = 0, most = 0;
    const struct exchange *exchange;
    LIST_FOREACH(exchange, &exchanges->all, link)
    {
        const struct http_reply *reply = &exchange->reply;
        size_t held = reply->text.capacity + (reply->rest ? answer_held(reply->rest) : 0);
        total += held;
        most = MAX(most, held);
    }
    return total - most > LIMIT_HTTP_UNSENT;
}

static enum answer_state make_piece(struct exchange *exchange)
{
    struct exchanges *exchanges = exchange->exchanges;
    struct http_reply *reply = &exchange->reply;
    if (!reply->code && !exchanges->begin(exchanges->context, exchange->connection, exchange->path,
                                          exchange->method, reply))
        return ANSWER_WAITING;
    enum answer_state state =
        reply->rest ? answer_continue(reply->rest, clock_now(), &reply->text) : ANSWER_DONE;
    /* Clients that never read must not make us hold a large reply for each. */
    if (!exchange->responding && is_crowded(exchanges)) {
        http_reply_error(reply, MHD_HTTP_SERVICE_UNAVAILABLE,
                         "too many replies are waiting to be read");
        return ANSWER_DONE;
    }
    return state;
}

static void resume(struct exchange *exchange)
{
    exchange->suspended = false;
    MHD_resume_connection(exchange->connection);
}

static bool run(void *owner)
{
    struct exchange *exchange = owner;
    struct exchanges *exchanges = exchange->exchanges;
    enum answer_state state = make_piece(exchange);
    if (state == ANSWER_DONE) {
        answer_free(exchange->reply.rest);
        exchange->reply.rest = NULL;
    }
    if (state == ANSWER_DONE || exchange->reply.text.length) {
        resume(exchange);
        scheduler_add(exchanges->scheduler, exchanges->server);
        return false;
    }
    if (state == ANSWER_WAITING)
        scheduler_put_off(exchanges->scheduler, &exchange->job);
    return state == ANSWER_MORE;
}

static void await_piece(struct exchange *exchange)
{
    buffer_clear(&exchange->reply.text);
    exchange->sent = 0;
    exchange->suspended = true;
    MHD_suspend_connection(exchange->connection);
    scheduler_add(exchange->exchanges->scheduler, &exchange->job);
}

static ssize_t read_reply(void *context, uint64_t position, char *block, size_t room)
{
    (void)position;
    struct exchange *exchange = context;
    size_t length = MIN(room, exchange->reply.text.length - exchange->sent);
    if (length)
        memcpy(block, exchange->reply.text.data + exchange->sent, length);
    else if (exchange->reply.rest)
        await_piece(exchange);
    else
        return MHD_CONTENT_READER_END_OF_STREAM;
    exchange->sent += length;
    return (ssize_t)length;
}

static enum MHD_Result respond(struct exchange *exchange)
{
    const struct http_reply *reply = &exchange->reply;
    struct MHD_Response *response =
        MHD_create_response_from_callback(reply->rest ? MHD_SIZE_UNKNOWN : reply->text.length,
                                          BLOCK_BYTES, read_reply, exchange, NULL);
    if (!response)
        return MHD_NO;
    exchange->responding = true;
    MHD_add_response_header(response, "Content-Type", reply->type);
    MHD_add_response_header(response, "Connection", "close"); /* there are few places */
    MHD_add_response_header(response, "Allow", "GET, HEAD");
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Content-Security-Policy",
                            "default-src 'self'; img-src data:; base-uri 'none'");
    enum MHD_Result result = MHD_queue_response(exchange->connection, reply->code, response);
    MHD_destroy_response(response);
    return result;
}

/* It is called for the headers, for each part of a body, at the end, and again when resumed. */
enum MHD_Result exchange_handle(void *context, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *upload,
                                size_t *upload_length, void **request)
{
    (void)version, (void)upload;
    struct exchange *exchange = *request;
    if (!exchange) {
        *request = exchange = memory_new(1, sizeof *exchange);
        *exchange = (struct exchange){context, connection, path, method,
                                      .job = job_new(LANE_QUERIES, run, exchange)};
        LIST_INSERT_HEAD(&exchange->exchanges->all, exchange, link);
    } else if (*upload_length) {
        *upload_length = 0;
    } else if (exchange->reply.code) {
        return respond(exchange);
    } else {
        await_piece(exchange);
    }
    return MHD_YES;
}

void exchange_complete(void *context, struct MHD_Connection *connection, void **request,
                       enum MHD_RequestTerminationCode cause)
{
    (void)context, (void)connection, (void)cause;
    struct exchange *exchange = *request;
    if (!exchange)
        return;
    scheduler_cancel(exchange->exchanges->scheduler, &exchange->job);
    LIST_REMOVE(exchange, link);
    reply_free(&exchange->reply);
    free(exchange);
}

void exchanges_abandon(struct exchanges *exchanges)
{
    struct exchange *exchange;
    LIST_FOREACH(exchange, &exchanges->all, link)
    {
        if (exchange->suspended)
            resume(exchange);
    }
}
