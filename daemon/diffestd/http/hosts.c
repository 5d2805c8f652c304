#include "http/hosts.h"

#include "base/memory.h"

#include <arpa/inet.h>
#include <limits.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What home routers and multicast DNS append. No stranger can own a name that ends so. */
static const char *const LOCAL_DOMAINS[] = {"",      ".local",     ".lan",     ".localdomain",
                                            ".home", ".home.arpa", ".internal"};

/* Whether the host is that name, or its first label alone or in a local domain. */
static bool is_form_of(const char *host, const char *name)
{
    size_t label = strcspn(name, ".");
    if (strncasecmp(host, name, label) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(LOCAL_DOMAINS); i++)
        if (strcasecmp(host + label, LOCAL_DOMAINS[i]) == 0)
            return true;
    return strcasecmp(host, name) == 0;
}

static bool entry_has(const struct hostent *entry, const char *name)
{
    for (char **alias = entry->h_aliases; *alias; alias++)
        if (strcasecmp(*alias, name) == 0)
            return true;
    return strcasecmp(entry->h_name, name) == 0;
}

/* /etc/hosts gives a machine its full name, on one line with the short. No name server is asked. */
static bool is_alias_of(const char *host, const char *name)
{
    bool found = false;
    sethostent(0);
    for (const struct hostent *entry; !found && (entry = gethostent());)
        found = entry_has(entry, name) && entry_has(entry, host);
    endhostent();
    return found;
}

static bool is_ours(const struct config *config, const char *host)
{
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1 || is_form_of(host, "localhost") ||
        is_form_of(host, config->node))
        return true;
    for (size_t i = 0; i < config->http_names.count; i++)
        if (strcasecmp(host, config->http_names.items[i]) == 0)
            return true;
    /* Asked each time, since DHCP may rename the machine. */
    char machine[HOST_NAME_MAX + 1];
    return gethostname(machine, sizeof machine) == 0 &&
           (is_form_of(host, machine) || is_alias_of(host, machine));
}

bool hosts_allow(const struct config *config, const char *header)
{
    /* A browser always sends a host, and only an IPv6 address has a bracket. */
    if (!header || !*header || *header == '[')
        return true;
    char *host = memory_text(header);
    size_t length = strcspn(host, ":");
    host[length - (length > 0 && host[length - 1] == '.')] = '\0';
    bool allowed = is_ours(config, host);
    free(host);
    return allowed;
}
