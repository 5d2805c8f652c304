/* Messages on standard error, one line each, with a priority when that is the journal. Control
 * characters and broken UTF-8 are replaced. Each format string has its own allowance, so a message
 * that repeats without end is held back and hides no other. For the loop's thread only. */
#ifndef DIFFESTD_SYSTEM_LOG_H
#define DIFFESTD_SYSTEM_LOG_H

/* The priorities of syslog(3). */
enum log_level { LEVEL_ERROR = 3, LEVEL_WARNING = 4, LEVEL_INFO = 6 };

/* `format` must be a string literal. */
void log_write(enum log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define log_error(...) log_write(LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_write(LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_write(LEVEL_INFO, __VA_ARGS__)

#endif
