/* What `score` of one reading and of a stream have in common. */
#ifndef DIFFESTCTL_SCORE_H
#define DIFFESTCTL_SCORE_H

#include "client.h"

/* "ordinary", "unusual" or "anomalous". */
const char *score_verdict(double tail_probability);
/* Scores each reading of a file, or of standard input for "-". Returns the exit status. */
int score_stream(const struct client *client, const char *file);

#endif
