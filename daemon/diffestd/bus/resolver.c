#include "bus/resolver.h"

#include "base/memory.h"
#include "system/name_list.h"

#include <netdb.h>
#include <nng/nng.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

struct resolver {
    nng_url *url;
    uv_mutex_t lock; /* over the rest */
    uv_cond_t ending;
    bool ended, abandoned;
    struct names found;
};

bool resolver_needed(const char *address)
{
    nng_url *url;
    if (strncmp(address, "tcp", 3) != 0 || nng_url_parse(&url, address) != 0)
        return false;
    struct in_addr number;
    const char *host = url->u_hostname;
    bool named = *host && !strpbrk(host, ":*") && inet_pton(AF_INET, host, &number) != 1;
    nng_url_free(url);
    return named;
}

static struct names resolve(const nng_url *url)
{
    char version = url->u_scheme[3];
    struct addrinfo *list, hints = {.ai_socktype = SOCK_STREAM};
    hints.ai_family = version == '4' ? AF_INET : version == '6' ? AF_INET6 : AF_UNSPEC;
    struct names found = {0};
    if (getaddrinfo(url->u_hostname, NULL, &hints, &list) != 0)
        return found;
    for (const struct addrinfo *at = list; at; at = at->ai_next) {
        char host[NI_MAXHOST];
        if (getnameinfo(at->ai_addr, at->ai_addrlen, host, sizeof host, NULL, 0, NI_NUMERICHOST))
            continue;
        name_list_add(&found,
                      memory_format(at->ai_family == AF_INET6 ? "tcp://[%s]:%s" : "tcp://%s:%s",
                                    host, url->u_port));
    }
    freeaddrinfo(list);
    return found;
}

static void destroy(struct resolver *resolver)
{
    name_list_free(&resolver->found);
    nng_url_free(resolver->url);
    uv_cond_destroy(&resolver->ending);
    uv_mutex_destroy(&resolver->lock);
    free(resolver);
}

static void *run(void *context)
{
    struct resolver *resolver = context;
    struct names found = resolve(resolver->url);
    uv_mutex_lock(&resolver->lock);
    resolver->found = found;
    resolver->ended = true;
    bool abandoned = resolver->abandoned;
    uv_cond_signal(&resolver->ending);
    uv_mutex_unlock(&resolver->lock);
    if (abandoned)
        destroy(resolver);
    return NULL;
}

struct resolver *resolver_start(const char *address)
{
    struct resolver *resolver = memory_new(1, sizeof *resolver);
    if (nng_url_parse(&resolver->url, address) != 0 || uv_mutex_init(&resolver->lock) != 0 ||
        uv_cond_init(&resolver->ending) != 0)
        abort();
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, resolver) == 0)
        pthread_detach(thread);
    else
        resolver->ended = true;
    return resolver;
}

bool resolver_wait(struct resolver *resolver, double seconds, struct names *found)
{
    uv_mutex_lock(&resolver->lock);
    if (!resolver->ended && seconds > 0)
        (void)uv_cond_timedwait(&resolver->ending, &resolver->lock, (uint64_t)(seconds * 1e9));
    bool ended = resolver->ended;
    *found = resolver->found;
    resolver->found = (struct names){0};
    uv_mutex_unlock(&resolver->lock);
    return ended;
}

void resolver_free(struct resolver *resolver)
{
    if (!resolver)
        return;
    uv_mutex_lock(&resolver->lock);
    resolver->abandoned = true;
    bool ended = resolver->ended;
    uv_mutex_unlock(&resolver->lock);
    if (ended)
        destroy(resolver);
}
