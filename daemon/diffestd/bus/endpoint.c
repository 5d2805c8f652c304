#include "bus/endpoint.h"

#include "system/name_list.h"

#include <math.h>
#include <string.h>

enum { RETRY_FIRST_MS = 50, RETRY_LONGEST_MS = 5000 };

/* Seconds. Long enough for a lost SYN at first, and for a slow link in the end. A name is not left
 * so long with one address, since it may have another by then. */
static const double WAIT_FIRST = 2, WAIT_LONGEST = 60, WAIT_LONGEST_NAMED = 8;
/* Seconds. Between looks at a lookup, at least; and the time in which /etc/hosts would answer. */
static const double LOOKUP_GLANCE = 0.005, LOOKUP_LOCAL = 0.25;

static bool check_address(const char *address, const char *verb, struct error *error)
{
    nng_url *url;
    int failure = nng_url_parse(&url, address);
    if (failure)
        return error_set(error, "cannot %s %s: %s", verb, address, nng_strerror(failure));
    nng_url_free(url);
    return true;
}

/* Listens on the first address of its name that this machine has. Returns NNG's error. */
static int listen_by_name(struct listener *listener, nng_socket socket)
{
    double patience = listener->resolver ? 0 : LOOKUP_LOCAL;
    if (!listener->resolver)
        listener->resolver = resolver_start(listener->address);
    struct names numbers;
    int failure = NNG_EADDRINVAL;
    if (!resolver_wait(listener->resolver, patience, &numbers))
        return failure;
    resolver_free(listener->resolver);
    listener->resolver = NULL;
    for (size_t i = 0; i < numbers.count && failure && failure != NNG_EADDRINUSE; i++)
        failure = nng_listen(socket, numbers.items[i], &listener->handle, 0);
    name_list_free(&numbers);
    return failure;
}

enum listening listener_open(struct listener *listener, nng_socket socket, struct error *error)
{
    if (!check_address(listener->address, "listen on", error))
        return LISTENING_REFUSED;
    int failure = resolver_needed(listener->address)
                      ? listen_by_name(listener, socket)
                      : nng_listen(socket, listener->address, &listener->handle, 0);
    listener->open = !failure;
    listener->faults = 0;
    if (!failure)
        return LISTENING;
    bool later = strncmp(listener->address, "tcp", 3) == 0 && failure != NNG_EADDRINUSE &&
                 failure != NNG_EPERM;
    error_set(error, "cannot listen on %s: %s", listener->address,
              later ? "no interface has that address yet; still trying" : nng_strerror(failure));
    return later ? LISTENING_LATER : LISTENING_REFUSED;
}

void listener_close(struct listener *listener)
{
    if (listener->open)
        nng_listener_close(listener->handle);
    listener->open = false;
    resolver_free(listener->resolver);
    listener->resolver = NULL;
}

bool listener_suspect(struct listener *listener, bool deserted)
{
    /* Later releases mend the fault, and a new listener costs the old one's links. */
    nng_stat *statistics;
    if (NNG_MAJOR_VERSION > 1 || NNG_MINOR_VERSION > 5 || !listener->open ||
        nng_stats_get(&statistics) != 0)
        return false;
    nng_stat *own = nng_stat_find_listener(statistics, listener->handle);
    nng_stat *other = own ? nng_stat_find(own, "other") : NULL;
    uint64_t before = listener->faults;
    listener->faults = other ? nng_stat_value(other) : 0;
    nng_stats_free(statistics);
    return deserted || listener->faults > before;
}

bool dialer_check_address(const char *address, struct error *error)
{
    return check_address(address, "dial", error);
}

static void hang_up(struct dialer *dialer)
{
    if (dialer->open)
        nng_dialer_close(dialer->handle);
    dialer->open = false;
}

static void dial(struct dialer *dialer, nng_socket socket, const char *address)
{
    hang_up(dialer);
    dialer->open = nng_dialer_create(&dialer->handle, socket, address) == 0;
    if (!dialer->open)
        return;
    nng_dialer_set_ms(dialer->handle, NNG_OPT_RECONNMINT, RETRY_FIRST_MS);
    nng_dialer_set_ms(dialer->handle, NNG_OPT_RECONNMAXT, RETRY_LONGEST_MS);
    /* A blocking start would give up if the first attempt failed. */
    nng_dialer_start(dialer->handle, NNG_FLAG_NONBLOCK);
}

/* Whether the lookup has ended. While the name server is away, the last addresses serve. */
static bool take_lookup(struct dialer *dialer)
{
    struct names found;
    if (!resolver_wait(dialer->resolver, 0, &found))
        return false;
    resolver_free(dialer->resolver);
    dialer->resolver = NULL;
    if (found.count) {
        name_list_free(&dialer->numbers);
        dialer->numbers = found;
    }
    dialer->tried = 0;
    return true;
}

/* Each round looks the name up, and gives each of its addresses a turn. */
static bool advance_by_name(struct dialer *dialer, nng_socket socket, double now)
{
    bool round_over = !dialer->resolver && dialer->tried == dialer->numbers.count;
    if (round_over) {
        dialer->wait = fmin(fmax(2 * dialer->wait, WAIT_FIRST), WAIT_LONGEST_NAMED);
        dialer->resolver = resolver_start(dialer->address);
        dialer->began = now;
    }
    if (dialer->resolver && !take_lookup(dialer)) {
        double waited = now - dialer->began;
        dialer->due = now + fmin(fmax(waited / 4, LOOKUP_GLANCE), WAIT_FIRST);
        return round_over || waited > WAIT_FIRST;
    }
    if (dialer->numbers.count)
        dial(dialer, socket, dialer->numbers.items[dialer->tried++]);
    dialer->began = now;
    dialer->due = now + dialer->wait;
    return round_over;
}

bool dialer_advance(struct dialer *dialer, nng_socket socket, double now)
{
    if (resolver_needed(dialer->address))
        return advance_by_name(dialer, socket, now);
    dialer->wait = fmin(fmax(2 * dialer->wait, WAIT_FIRST), WAIT_LONGEST);
    dialer->due = now + dialer->wait;
    dial(dialer, socket, dialer->address);
    return true;
}

void dialer_connected(struct dialer *dialer)
{
    dialer->due = INFINITY;
    resolver_free(dialer->resolver);
    dialer->resolver = NULL;
}

void dialer_disconnected(struct dialer *dialer, bool proven, double heartbeat, double now)
{
    bool named = dialer->numbers.count > 0;
    /* An address where something else answers gets no more than its turn. */
    if (proven || !named) {
        dialer->wait = fmin(fmax(heartbeat, WAIT_FIRST), named ? WAIT_LONGEST_NAMED : WAIT_LONGEST);
        dialer->began = now;
    }
    dialer->due = dialer->began + dialer->wait;
    if (dialer->due <= now)
        hang_up(dialer);
}

void dialer_close(struct dialer *dialer)
{
    hang_up(dialer);
    resolver_free(dialer->resolver);
    name_list_free(&dialer->numbers);
}
