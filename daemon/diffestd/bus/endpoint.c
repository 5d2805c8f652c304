#include "bus/endpoint.h"

#include "base/memory.h"

#include <arpa/inet.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RETRY_FIRST_MS = 50, RETRY_LONGEST_MS = 5000 };

/* Seconds. Long enough for a lost SYN at first, and for a slow resolver in the end. */
static const double WAIT_FIRST = 2, WAIT_OTHER_FAMILY = 5, WAIT_LONGEST = 60;

static bool check_address(const char *address, const char *verb, struct error *error)
{
    nng_url *url;
    int failure = nng_url_parse(&url, address);
    if (failure)
        return error_set(error, "cannot %s %s: %s", verb, address, nng_strerror(failure));
    nng_url_free(url);
    return true;
}

enum listening listener_open(struct listener *listener, nng_socket socket, struct error *error)
{
    if (!check_address(listener->address, "listen on", error))
        return LISTENING_REFUSED;
    int failure = nng_listen(socket, listener->address, &listener->handle, 0);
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

/* Whether the address leaves open the choice between IPv4 and IPv6. */
static bool names_host(const char *address)
{
    nng_url *url;
    if (nng_url_parse(&url, address) != 0)
        return false;
    struct in_addr number;
    bool named = strcmp(url->u_scheme, "tcp") == 0 && !strchr(url->u_hostname, ':') &&
                 inet_pton(AF_INET, url->u_hostname, &number) != 1;
    nng_url_free(url);
    return named;
}

void dialer_restart(struct dialer *dialer, nng_socket socket, double now)
{
    /* NNG tries only a name's first address, which may be of a family that nothing listens on. */
    bool named = names_host(dialer->address);
    dialer->six = named && dialer->wait > 0 && !dialer->six;
    if (dialer->six == dialer->prefers_six)
        dialer->wait = fmin(fmax(2 * dialer->wait, WAIT_FIRST), WAIT_LONGEST);
    dialer->due = now + (dialer->six == dialer->prefers_six ? dialer->wait : WAIT_OTHER_FAMILY);
    char *address = named ? memory_format("tcp%d%s", dialer->six ? 6 : 4, dialer->address + 3)
                          : memory_text(dialer->address);
    dialer_close(dialer);
    dialer->open = nng_dialer_create(&dialer->handle, socket, address) == 0;
    free(address);
    if (!dialer->open)
        return;
    nng_dialer_set_ms(dialer->handle, NNG_OPT_RECONNMINT, RETRY_FIRST_MS);
    nng_dialer_set_ms(dialer->handle, NNG_OPT_RECONNMAXT, RETRY_LONGEST_MS);
    /* A blocking start would give up if the first attempt failed. */
    nng_dialer_start(dialer->handle, NNG_FLAG_NONBLOCK);
}

void dialer_connected(struct dialer *dialer)
{
    dialer->prefers_six = dialer->six;
    dialer->due = INFINITY;
}

void dialer_disconnected(struct dialer *dialer, double heartbeat, double now)
{
    dialer->wait = fmin(fmax(heartbeat, WAIT_FIRST), WAIT_LONGEST);
    dialer->due = now + dialer->wait;
}

void dialer_close(struct dialer *dialer)
{
    if (dialer->open)
        nng_dialer_close(dialer->handle);
    dialer->open = false;
}
