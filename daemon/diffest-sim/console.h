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
/* For a worker process, which leaves the terminal to its parent. */
void console_hide_progress(void);
/* Frees the text. Fails if it cannot be written. */
enum status console_print(struct buffer *text);

#endif
