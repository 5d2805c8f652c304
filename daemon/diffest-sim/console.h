/* What the user sees: results on standard output, messages and progress on standard error. */
#ifndef SIM_CONSOLE_H
#define SIM_CONSOLE_H

#include "base/buffer.h"

#include <stdbool.h>

enum status { STATUS_DONE, STATUS_FAILED, STATUS_USAGE };

/* Prints the message on a line of its own, with control characters replaced. */
void console_message(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* On a terminal, and only once the work has proved long, shows how much of it is done. */
void console_progress(double fraction);
/* Fails if the output cannot be written. */
enum status console_print(const struct buffer *text);

#endif
