#include "mqtt/link.h"

#include "base/memory.h"
#include "mqtt/library.h"
#include "mqtt/topic.h"
#include "system/name_list.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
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
    PARTING_MILLISECONDS = 2000,
    SESSION_PRESENT = 1, /* a flag of CONNACK */
    /* Under QoS 2 the library holds a message that it has acknowledged where no snapshot can reach
     * it, and holds a resent one twice. QoS 1 with the session's receipts has neither fault. */
    MOST_QOS = 1,
};

/* The lookup and the TCP handshake block, so a thread of their own does them. The client is that
 * thread's until it signals `dialled`, and the loop's from then on. */
struct mqtt_link {
    struct mosquitto *client;
    char *host;
    char *will_topic, *will_payload; /* or NULL */
    int port, qos;
    struct names topics, filters; /* as configured, and as subscribed to */
    struct mqtt_session *session;
    int awaited;    /* replies to changes of the subscriptions */
    bool resent;    /* the message that is being read has the DUP flag */
    bool receipted; /* the broker has been sent an acknowledgement */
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
    mosquitto.destroy(link->client);
    pthread_mutex_destroy(&link->lock);
    name_list_free(&link->topics);
    name_list_free(&link->filters);
    free(link->host);
    free(link->will_topic);
    free(link->will_payload);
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
    if (result == MOSQ_ERR_KEEPALIVE || (result == MOSQ_ERR_ERRNO && errno == EINTR))
        fail(link, MQTT_NO_ANSWER);
    else if (result == MOSQ_ERR_EAI)
        fail(link, "the broker's name does not resolve");
    else if (result != MOSQ_ERR_SUCCESS)
        fail(link, mosquitto.strerror(result));
    return !failed(link);
}

/* The library's callbacks. */

/* Only the log says what was wrong with a certificate, and whether a message has the DUP flag. */
static void on_log(struct mosquitto *client, void *context, int level, const char *text)
{
    (void)client;
    static const char PUBLISH[] = " received PUBLISH (d";
    struct mqtt_link *link = context;
    const char *publish = level == MOSQ_LOG_DEBUG ? strstr(text, PUBLISH) : NULL;
    if (publish)
        link->resent = publish[strlen(PUBLISH)] == '1';
    if (level == MOSQ_LOG_ERR)
        fail(link, text);
}

/* Without this, OpenSSL asks on the terminal. It fixes the parameters. */
// NOLINTNEXTLINE(readability-non-const-parameter)
static int on_passphrase_wanted(char *passphrase, int size, int writing, void *client)
{
    (void)passphrase, (void)size, (void)writing;
    fail(mosquitto.userdata(client),
         "key_file is encrypted; make a plain copy with: openssl pkey -in KEY -out COPY");
    return -1;
}

/* Ends the subscriptions that the broker remembers from other settings. */
static void unsubscribe_others(struct mqtt_link *link)
{
    const struct names *known = mqtt_session_filters(link->session);
    char **others = memory_new(known->count, sizeof *others);
    int count = 0;
    for (size_t i = 0; i < known->count; i++)
        if (names_find(&link->filters, known->items[i]) == link->filters.count)
            others[count++] = known->items[i];
    if (count)
        link->awaited +=
            check(link, mosquitto.unsubscribe_multiple(link->client, NULL, count, others, NULL));
    free(others);
}

static void note_reply(struct mqtt_link *link)
{
    if (--link->awaited > 0 || failed(link))
        return;
    mqtt_session_set_filters(link->session, &link->filters);
    link->outputs.up(link->outputs.context);
}

static void on_connect(struct mosquitto *client, void *context, int refusal, int flags)
{
    struct mqtt_link *link = context;
    if (refusal) {
        fail(link, mosquitto.connack_string(refusal));
        return;
    }
    if (!(flags & SESSION_PRESENT))
        mqtt_session_restart(link->session);
    else if (!mqtt_session_filters(link->session)->count) /* as after an upgrade: the best guess */
        mqtt_session_add_filters(link->session, &link->topics);
    mqtt_session_add_filters(link->session, &link->filters);
    link->awaited = 1;
    if (link->filters.count)
        link->awaited +=
            check(link, mosquitto.subscribe_multiple(client, NULL, (int)link->filters.count,
                                                     link->filters.items, link->qos, 0, NULL));
    unsubscribe_others(link);
    note_reply(link);
}

static void on_subscribe(struct mosquitto *client, void *context, int id, int count,
                         const int *granted)
{
    (void)client, (void)id;
    struct mqtt_link *link = context;
    for (size_t i = 0; i < (size_t)count && i < link->filters.count; i++) {
        const char *filter = link->filters.items[i];
        bool widened = names_find(&link->topics, filter) == link->topics.count;
        if (granted[i] == SUBSCRIPTION_REFUSED)
            error_set(&link->failure, "the broker refuses the topic %s%s", filter,
                      widened ? ", which stands for topics that overlap" : "");
    }
    note_reply(link);
}

static void on_unsubscribe(struct mosquitto *client, void *context, int id)
{
    (void)client, (void)id;
    note_reply(context);
}

static void on_message(struct mosquitto *client, void *context,
                       const struct mosquitto_message *message)
{
    (void)client;
    struct mqtt_link *link = context;
    const char *payload = message->payload ? message->payload : "";
    size_t length = (size_t)message->payloadlen;
    link->receipted |= message->qos > 0;
    /* A broker that missed an acknowledgement sends the message again, flagged and under the same
     * identifier. The flag alone may mean that we missed the message; the identifier, its reuse. */
    bool known = message->qos == 1 && mqtt_session_receive(link->session, (unsigned)message->mid,
                                                           message->topic, payload, length);
    if (!(known && link->resent) && topic_matches(&link->topics, message->topic))
        link->outputs.message(link->outputs.context, message->topic, payload, length,
                              message->retain);
}

/* The loop's side. */

static void on_socket(uv_poll_t *poll, int status, int events);

static void watch_socket(struct mqtt_link *link)
{
    bool writing = mosquitto.want_write(link->client);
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
        readable = check(link, mosquitto.loop_read(link->client, 1)) && errno != EAGAIN;
    }
    if (!failed(link) && mosquitto.want_write(link->client))
        check(link, mosquitto.loop_write(link->client, 1));
    carry_on(link);
}

static void on_upkeep(uv_timer_t *timer)
{
    struct mqtt_link *link = timer->data;
    /* The library tries a name's addresses in turn, but would wait two minutes for each that is
     * silent. A signal ends that wait. */
    if (link->dialling) {
        pthread_kill(link->dialler, SIGURG);
        return;
    }
    check(link, mosquitto.loop_misc(link->client));
    carry_on(link);
}

static void start_polling(struct mqtt_link *link)
{
    link->socket = fcntl(mosquitto.socket(link->client), F_DUPFD_CLOEXEC, 0);
    if (link->socket < 0) {
        fail(link, strerror(errno));
        return;
    }
    hold(link);
    uv_poll_init(link->dialled.loop, &link->poll, link->socket);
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
    check(link, mosquitto.connect(link->client, link->host, link->port, KEEPALIVE_SECONDS));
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
    int result = mosquitto.tls_set(link->client, config->ca_file, authorities, config->cert_file,
                                   config->key_file, on_passphrase_wanted);
    if (result == MOSQ_ERR_INVAL)
        fail(link, "cannot read ca_file, cert_file or key_file");
    return check(link, result);
}

static bool make_client(struct mqtt_link *link, const struct mqtt_link_setup *setup)
{
    const struct mqtt_config *config = setup->config;
    mosquitto.lib_init(); /* does its work only the first time */
    link->client = mosquitto.new(setup->client_id, !setup->client_id, link);
    if (!link->client)
        return check(link, MOSQ_ERR_ERRNO);
    mosquitto.log_callback_set(link->client, on_log);
    mosquitto.connect_with_flags_callback_set(link->client, on_connect);
    mosquitto.subscribe_callback_set(link->client, on_subscribe);
    mosquitto.unsubscribe_callback_set(link->client, on_unsubscribe);
    mosquitto.message_callback_set(link->client, on_message);
    if (setup->will.topic) {
        link->will_topic = memory_text(setup->will.topic);
        link->will_payload = memory_text(setup->will.payload);
        check(link,
              mosquitto.will_set(link->client, link->will_topic, (int)strlen(link->will_payload),
                                 link->will_payload, 0, true));
    }
    return check(link,
                 mosquitto.username_pw_set(link->client, config->username, setup->password)) &&
           (!config->tls || use_tls(link, config));
}

static void on_interruption(int number)
{
    (void)number;
}

static bool start_dialler(struct mqtt_link *link)
{
    sigaction(SIGURG, &(struct sigaction){.sa_handler = on_interruption}, NULL);
    hold(link);
    int result = pthread_create(&link->dialler, NULL, dial, link);
    link->dialling = result == 0;
    if (result) {
        fail(link, strerror(result));
        link->holders--;
    } else {
        uv_timer_start(&link->upkeep, on_upkeep, UPKEEP_MILLISECONDS, UPKEEP_MILLISECONDS);
    }
    return result == 0;
}

struct mqtt_link *mqtt_link_open(uv_loop_t *loop, const struct mqtt_link_setup *setup)
{
    const struct mqtt_config *config = setup->config;
    struct mqtt_link *link = memory_new(1, sizeof *link);
    link->host = memory_text(config->host);
    link->port = (int)config->port;
    link->qos = config->qos < MOST_QOS ? config->qos : MOST_QOS;
    for (size_t i = 0; i < config->topics.count; i++)
        name_list_add(&link->topics, memory_text(config->topics.items[i]));
    link->filters = topic_disjoint_filters(&config->topics);
    link->session = setup->session;
    link->outputs = setup->outputs;
    link->socket = -1;
    pthread_mutex_init(&link->lock, NULL);

    uv_async_init(loop, &link->dialled, on_dialled);
    uv_timer_init(loop, &link->upkeep);
    link->holders = 2;
    link->dialled.data = link->upkeep.data = link->poll.data = link;
    if (!make_client(link, setup) || !start_dialler(link))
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

/* Closing a socket with messages unread resets it, and the broker then throws away the
 * acknowledgements that it has not read yet. So the broker closes first. What it sends meanwhile is
 * not acknowledged, and comes again. */
static void part(struct mqtt_link *link)
{
    /* A broker discards the will of a client that takes its leave. */
    if (link->will_topic)
        mosquitto.publish(link->client, NULL, link->will_topic, (int)strlen(link->will_payload),
                          link->will_payload, 0, true);
    mosquitto.disconnect(link->client);
    uint64_t deadline = uv_hrtime() / 1000000 + PARTING_MILLISECONDS;
    for (uint64_t now;
         (link->receipted || link->will_topic) && (now = uv_hrtime() / 1000000) < deadline;) {
        bool writing = mosquitto.socket(link->client) >= 0 && mosquitto.want_write(link->client);
        struct pollfd wanted = {link->socket, writing ? POLLIN | POLLOUT : POLLIN, 0};
        poll(&wanted, 1, (int)(deadline - now));
        if (wanted.revents & POLLOUT)
            mosquitto.loop_write(link->client, 1);
        char unread[16384];
        ssize_t got = recv(link->socket, unread, sizeof unread, MSG_DONTWAIT);
        if (got == 0 || (got < 0 && errno != EAGAIN))
            return;
    }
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
            part(link);
        uv_close((uv_handle_t *)&link->poll, on_closed);
        close(link->socket);
    }
    uv_close((uv_handle_t *)&link->upkeep, on_closed);
    uv_close((uv_handle_t *)&link->dialled, on_closed);
}

bool mqtt_link_publish(struct mqtt_link *link, const char *topic, const char *payload,
                       bool retained)
{
    if (link->backlog > MOST_BACKLOG)
        return false;
    size_t length = strlen(payload);
    link->backlog += strlen(topic) + length;
    /* If the socket has broken, the next poll says so. */
    int result = mosquitto.publish(link->client, NULL, topic, (int)length, payload, 0, retained);
    watch_socket(link);
    return result == MOSQ_ERR_SUCCESS;
}
