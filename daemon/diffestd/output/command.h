/* One run of a user's program, with no shell and a time limit. Its errors go to the log. */
#ifndef DIFFESTD_OUTPUT_COMMAND_H
#define DIFFESTD_OUTPUT_COMMAND_H

#include "base/buffer.h"
#include "base/error.h"

#include <uv.h>

struct command_run;

/* `failure` is NULL if it exited with 0. The run is gone afterwards. */
typedef void command_finished(void *context, const char *failure);

/* Whether there is such a program, by its path or in PATH, which this user may run. */
bool command_check(const char *program, struct error *error);
/* `words` ends with NULL, and `input` is its standard input. NULL if it cannot be started. */
struct command_run *command_start(uv_loop_t *loop, char **words, const struct buffer *input,
                                  command_finished *finished, void *context, struct error *error);
/* Kills it, with no callback. Takes NULL. */
void command_abandon(struct command_run *run);

#endif
