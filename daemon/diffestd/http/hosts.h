/* The names under which the web server answers. A web page can point a name of its author's at this
 * machine and then read whatever is served under that name, so only names of ours are served. */
#ifndef DIFFESTD_HTTP_HOSTS_H
#define DIFFESTD_HTTP_HOSTS_H

#include "config/config.h"

/* Whether a Host header holds an address, a name of this machine's or a configured one. */
bool hosts_allow(const struct config *config, const char *header);

#endif
