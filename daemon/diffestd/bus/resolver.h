/* The addresses of a host's name. NNG would try only the first, and make every other connection
 * wait behind a slow name server, so it is given numbers alone. Each lookup has its own thread. */
#ifndef DIFFESTD_BUS_RESOLVER_H
#define DIFFESTD_BUS_RESOLVER_H

#include "model/spec.h"

struct resolver;

/* Whether an NNG address has a name where it could have a number. */
bool resolver_needed(const char *address);
/* For such an address. */
struct resolver *resolver_start(const char *address);
/* Waits that long at most. Once it has ended, adds the numeric NNG addresses, of which there may be
 * none, to the empty `found` and returns true. */
bool resolver_wait(struct resolver *resolver, double seconds, struct names *found);
/* Does not wait. Takes NULL. */
void resolver_free(struct resolver *resolver);

#endif
