/* Fields from where a line came: {name} in the pattern of a path or a topic matches as a wildcard
 * does, and what it matched is the value of that field. */
#ifndef INPUT_CAPTURE_H
#define INPUT_CAPTURE_H

#include "base/error.h"
#include "input/span.h"

/* A path has the shell's wildcards, and a topic has + and #. */
enum capture_kind { CAPTURE_PATH, CAPTURE_TOPIC };

enum { CAPTURES = 16 }; /* in one pattern */

/* The names point into the pattern, and the values into what it matched. */
struct captures {
    size_t count;
    struct span names[CAPTURES], values[CAPTURES];
};

/* Returns the pattern with * or + for each {name}, which the caller frees, or NULL on error. */
char *capture_wildcards(const char *pattern, enum capture_kind kind, struct error *error);
/* Where a name could match more or less, as in {site}_{probe}, the earlier takes the least. */
bool capture_match(const char *pattern, enum capture_kind kind, struct span source,
                   struct captures *captures);

#endif
