#include "mqtt/link.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <mosquitto.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    KEEPALIVE_SECONDS = 30,
    UPKEEP_MILLISECONDS = 5000,
    PACKETS_PER_TURN = 256, /* so that a flood leaves the loop time for everything else */
    MOST_BACKLOG = 4 << 20, /* bytes published since the socket last took everything */
    SUBSCRIPTION_REFUSED = 0x80,
    DIALLER_GRACE_SECONDS = 1,
};

/* The lookup and the TCP handshake block, so a thread of their own does them. The client is that
 * thread's until it signals `dialled`, and the loop's from then on. */
struct mqtt_link {
    struct mosquitto *client;
    char *host;
    int port, qos;
    char **topics;
    int topic_count;
    struct mqtt_link_outputs outputs;
    struct error failure; /* the first reason for the link to end, or empty */
    size_t backlog;

    pthread_t dialler;
    bool dialling;
    pthread_mutex_t lock; /* guards `holders` and `closed` */
    int holders;          /* the dialler and each open handle */
    bool closed;

    uv_async_t dialled;
    uv_timer_t upkeep;
    uv_poll_t poll;
    int socket; /* a duplicate, or -1: the library closes its own while it is still polled */
};

static void hold(struct mqtt_link *link)
{
    pthread_mutex_lock(&link->lock);
    link->holders++;
    pthread_mutex_unlock(&link->lock);
}

static void release(struct mqtt_link *link)
{
    pthread_mutex_lock(&link->lock);
    int holders = --link->holders;
    pthread_mutex_unlock(&link->lock);
    if (holders > 0)
        return;
    mosquitto_destroy(link->client);
    pthread_mutex_destroy(&link->lock);
    for (int i = 0; i < link->topic_count; i++)
        free(link->topics[i]);
    free(link->topics);
    free(link->host);
    free(link);
}

static bool failed(const struct mqtt_link *link)
{
    return link->failure.text[0] != '\0';
}

static void fail(struct mqtt_link *link, const char *reason)
{
    if (!failed(link))
        error_set(&link->failure, "%s", reason);
}

/* Notes a result of the library's, and returns whether the link still stands. */
static bool check(struct mqtt_link *link, int result)
{
    if (result == MOSQ_ERR_KEEPALIVE)
        fail(link, "the broker does not answer");
    else if (result == MOSQ_ERR_EAI)
        fail(link, "the broker's name does not resolve");
    else if (result != MOSQ_ERR_SUCCESS)
        fail(link, mosquitto_strerror(result));
    return !failed(link);
}

/* The library's callbacks. */

/* Only the log says what was wrong with a certificate. */
static void on_log(struct mosquitto *client, void *context, int level, const char *text)
{
    (void)client;
    if (level == MOSQ_LOG_ERR)
        fail(context, text);
}

static void on_connect(struct mosquitto *client, void *context, int refusal)
{
    struct mqtt_link *link = context;
    if (refusal)
        fail(link, mosquitto_connack_string(refusal));
    else if (link->topic_count == 0)
        link->outputs.up(link->outputs.context);
    else
        check(link, mosquitto_subscribe_multiple(client, NULL, link->topic_count, link->topics,
                                                 link->qos, 0, NULL));
}

static void on_subscribe(struct mosquitto *client, void *context, int id, int count,
                         const int *granted)
{
    (void)client, (void)id;
    struct mqtt_link *link = context;
    for (int i = 0; i < count && i < link->topic_count; i++)
        if (granted[i] == SUBSCRIPTION_REFUSED)
            error_set(&link->failure, "the broker refuses the topic %s", link->topics[i]);
    if (!failed(link))
        link->outputs.up(link->outputs.context);
}

static void on_message(struct mosquitto *client, void *context,
                       const struct mosquitto_message *message)
{
    (void)client;
    struct mqtt_link *link = context;
    link->outputs.message(link->outputs.context, message->topic,
                          message->payload ? message->payload : "", (size_t)message->payloadlen,
                          message->retain);
}

/* The loop's side. */

static void on_socket(uv_poll_t *poll, int status, int events);

static void watch_socket(struct mqtt_link *link)
{
    bool writing = mosquitto_want_write(link->client);
    if (!writing)
        link->backlog = 0;
    uv_poll_start(&link->poll, UV_READABLE | (writing ? UV_WRITABLE : 0), on_socket);
}

static void carry_on(struct mqtt_link *link)
{
    if (failed(link))
        link->outputs.down(link->outputs.context, link->failure.text);
    else
        watch_socket(link);
}

static void on_socket(uv_poll_t *poll, int status, int events)
{
    struct mqtt_link *link = poll->data;
    /* After a reset, reading yields what had arrived and then the reason. */
    bool readable = status < 0 || events & UV_READABLE;
    for (int i = 0; readable && i < PACKETS_PER_TURN; i++) {
        errno = 0;
        readable = check(link, mosquitto_loop_read(link->client, 1)) && errno != EAGAIN;
    }
    if (!failed(link) && mosquitto_want_write(link->client))
        check(link, mosquitto_loop_write(link->client, 1));
    carry_on(link);
}

static void on_upkeep(uv_timer_t *timer)
{
    struct mqtt_link *link = timer->data;
    check(link, mosquitto_loop_misc(link->client));
    carry_on(link);
}

static void start_polling(struct mqtt_link *link)
{
    link->socket = fcntl(mosquitto_socket(link->client), F_DUPFD_CLOEXEC, 0);
    if (link->socket < 0) {
        fail(link, strerror(errno));
        return;
    }
    hold(link);
    uv_poll_init(link->dialled.loop, &link->poll, link->socket);
    uv_timer_start(&link->upkeep, on_upkeep, UPKEEP_MILLISECONDS, UPKEEP_MILLISECONDS);
}

static void on_dialled(uv_async_t *async)
{
    struct mqtt_link *link = async->data;
    if (link->dialling)
        pthread_join(link->dialler, NULL);
    link->dialling = false;
    if (!failed(link))
        start_polling(link);
    carry_on(link);
}

static void *dial(void *context)
{
    struct mqtt_link *link = context;
    check(link, mosquitto_connect(link->client, link->host, link->port, KEEPALIVE_SECONDS));
    pthread_mutex_lock(&link->lock);
    if (!link->closed)
        uv_async_send(&link->dialled);
    pthread_mutex_unlock(&link->lock);
    release(link);
    return NULL;
}

static bool use_tls(struct mqtt_link *link, const struct mqtt_config *config)
{
    /* The library takes a client's certificate only together with a file or folder to trust. */
    const char *authorities = config->ca_file ? NULL : "/etc/ssl/certs";
    int result = mosquitto_tls_set(link->client, config->ca_file, authorities, config->cert_file,
                                   config->key_file, NULL);
    if (result == MOSQ_ERR_INVAL)
        fail(link, "cannot read ca_file, cert_file or key_file");
    return check(link, result);
}

static bool make_client(struct mqtt_link *link, const struct mqtt_config *config,
                        const char *password)
{
    mosquitto_lib_init(); /* does its work only the first time */
    link->client = mosquitto_new(config->client_id, !config->client_id, link);
    if (!link->client)
        return check(link, MOSQ_ERR_ERRNO);
    mosquitto_log_callback_set(link->client, on_log);
    mosquitto_connect_callback_set(link->client, on_connect);
    mosquitto_subscribe_callback_set(link->client, on_subscribe);
    mosquitto_message_callback_set(link->client, on_message);
    return check(link, mosquitto_username_pw_set(link->client, config->username, password)) &&
           (!config->tls || use_tls(link, config));
}

static bool start_dialler(struct mqtt_link *link)
{
    hold(link);
    int result = pthread_create(&link->dialler, NULL, dial, link);
    link->dialling = result == 0;
    if (result) {
        fail(link, strerror(result));
        release(link);
    }
    return result == 0;
}

struct mqtt_link *mqtt_link_open(uv_loop_t *loop, const struct mqtt_config *config,
                                 const char *password, const struct mqtt_link_outputs *outputs)
{
    struct mqtt_link *link = memory_new(1, sizeof *link);
    link->host = memory_text(config->host);
    link->port = (int)config->port;
    link->qos = config->qos;
    link->topic_count = (int)config->topics.count;
    link->topics = memory_new(config->topics.count, sizeof *link->topics);
    for (int i = 0; i < link->topic_count; i++)
        link->topics[i] = memory_text(config->topics.items[i]);
    link->outputs = *outputs;
    link->socket = -1;
    pthread_mutex_init(&link->lock, NULL);

    uv_async_init(loop, &link->dialled, on_dialled);
    uv_timer_init(loop, &link->upkeep);
    link->holders = 2;
    link->dialled.data = link->upkeep.data = link->poll.data = link;
    if (!make_client(link, config, password) || !start_dialler(link))
        uv_async_send(&link->dialled);
    return link;
}

static void on_closed(uv_handle_t *handle)
{
    release(handle->data);
}

/* A dialler that is inside OpenSSL must not meet the process's exit, and ends in a moment. One that
 * waits for the network may take minutes, and is left to clean up after itself. */
static void leave_dialler(struct mqtt_link *link)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += DIALLER_GRACE_SECONDS;
    if (pthread_timedjoin_np(link->dialler, NULL, &deadline) != 0)
        pthread_detach(link->dialler);
}

void mqtt_link_close(struct mqtt_link *link)
{
    pthread_mutex_lock(&link->lock);
    link->closed = true;
    pthread_mutex_unlock(&link->lock);
    if (link->dialling)
        leave_dialler(link);
    if (link->socket >= 0) {
        if (!failed(link))
            mosquitto_disconnect(link->client);
        uv_close((uv_handle_t *)&link->poll, on_closed);
        close(link->socket);
    }
    uv_close((uv_handle_t *)&link->upkeep, on_closed);
    uv_close((uv_handle_t *)&link->dialled, on_closed);
}

bool mqtt_link_publish(struct mqtt_link *link, const char *topic, const char *payload)
{
    if (link->backlog > MOST_BACKLOG)
        return false;
    size_t length = strlen(payload);
    link->backlog += strlen(topic) + length;
    /* If the socket has broken, the next poll says so. */
    int result = mosquitto_publish(link->client, NULL, topic, (int)length, payload, 0, false);
    watch_socket(link);
    return result == MOSQ_ERR_SUCCESS;
}
