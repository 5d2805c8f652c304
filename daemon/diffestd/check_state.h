/* `--check`: what a configuration would make of the saved state. */
#ifndef DIFFESTD_CHECK_STATE_H
#define DIFFESTD_CHECK_STATE_H

#include "config/config.h"

/* Names the models that would start afresh. It only reads, so the daemon may be running. */
void check_state(const struct config *config);

#endif
