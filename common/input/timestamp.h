/* The time that a line gives for itself. */
#ifndef INPUT_TIMESTAMP_H
#define INPUT_TIMESTAMP_H

#include "input/span.h"

/* Reads a time as seconds since 1970; one with no zone is taken as UTC. With a NULL format the text
 * is ISO 8601, or Unix time in seconds, milli-, micro- or nanoseconds, told apart by size.
 * Otherwise the format is that of strptime(), with ".%f" for a fraction of a second, or
 * "spreadsheet" for the days since 30 December 1899. */
bool timestamp_parse(struct span text, const char *format, double *time);
/* For a number that may not be Unix time, such as 45351.5 or 20240229: why. Otherwise NULL. */
const char *timestamp_doubt(struct span text);

#endif
