/* The configuration file, with what it needs from the machine: the host's name and the keys. */
#ifndef DIFFESTD_SETTINGS_H
#define DIFFESTD_SETTINGS_H

#include "config/config.h"
#include "gossip/keys.h"

#include <stdint.h>

struct service;

struct settings {
    struct config *config; /* its `node` is always set */
    struct keys keys;
    struct mqtt *mqtt; /* not yet started */
    bool named_by_host;
    uint64_t digest; /* of the file's text */
};

/* Reads and checks the file, and changes nothing on the machine. */
bool settings_load(struct settings *settings, const char *file, struct error *error);
/* Reads the keys and passwords that it names. */
bool settings_load_secrets(struct settings *settings, struct error *error);
/* Also after an error. Set to NULL whatever has been taken over. */
void settings_free(struct settings *settings);

/* Fails, saying what to write, if this user cannot use a default path that the file relies on. */
bool settings_check_defaults(const struct config *config, const char *file, struct service *service,
                             struct error *error);

#endif
