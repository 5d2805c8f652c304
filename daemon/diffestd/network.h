/* Connects the node to the bus and to the web server. */
#ifndef DIFFESTD_NETWORK_H
#define DIFFESTD_NETWORK_H

#include "daemon.h"

/* Each opens, changes or closes its part to suit the configuration; NULL closes it. */
bool network_set_bus(struct daemon *daemon, const struct config *config, struct error *error);
/* `old` is the configuration that the server runs under, if it runs. */
bool network_set_http(struct daemon *daemon, const struct config *old, const struct config *config,
                      struct error *error);

#endif
