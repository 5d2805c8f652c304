/* The bus's listener and dialers. NNG retries a refused connection by itself; these start afresh
 * when it has stopped trying, which 1.5.2 does after a reset during the handshake. */
#ifndef DIFFESTD_BUS_ENDPOINT_H
#define DIFFESTD_BUS_ENDPOINT_H

#include "base/error.h"
#include "bus/resolver.h"

#include <nng/nng.h>

/* Zeroed is closed. The owner sets and frees `address`. */
struct listener {
    char *address;
    struct resolver *resolver; /* of its name, while that lasts */
    nng_listener handle;
    bool open;
    uint64_t faults; /* NNG's count of odd errors, when last seen */
};

enum listening { LISTENING, LISTENING_LATER, LISTENING_REFUSED };

/* Sets the error unless LISTENING. LATER means that the address is not this machine's yet. */
enum listening listener_open(struct listener *listener, nng_socket socket, struct error *error);
void listener_close(struct listener *listener);
/* Whether it may have stopped accepting since the last call. `deserted` is ground enough. */
bool listener_suspect(struct listener *listener, bool deserted);

/* Zeroed is closed. The owner sets and frees `address`. */
struct dialer {
    char *address;
    nng_dialer handle;
    bool open;
    double wait, due; /* for a connection, before starting afresh */
    /* Of a name: its addresses, how many of them this round has tried, and when the present attempt
     * or lookup began. */
    struct names numbers;
    size_t tried;
    double began;
    struct resolver *resolver;
};

bool dialer_check_address(const char *address, struct error *error);
/* Makes the next attempt, in place of any earlier one; call it again at `due`. Returns whether
 * every address has now been tried, or is long in being found. */
bool dialer_advance(struct dialer *dialer, nng_socket socket, double now);
/* Its connection came up, or went down and will be retried. `proven`: it had led to a peer. */
void dialer_connected(struct dialer *dialer);
void dialer_disconnected(struct dialer *dialer, bool proven, double heartbeat, double now);
void dialer_close(struct dialer *dialer);

#endif
