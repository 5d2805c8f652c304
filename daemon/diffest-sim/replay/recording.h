/* One of a node's files in a replay, read an observation at a time. Where periods need it, a file
 * that is sorted by unit is read in order of time. */
#ifndef SIM_RECORDING_H
#define SIM_RECORDING_H

#include "config/config.h"
#include "node/node.h"

struct recording;

/* Reads as the `file` input that suits it best would. The path and the node outlive the
 * recording. NULL on error. */
struct recording *recording_open(const char *path, const struct config *config, struct node *node,
                                 struct error *error);
void recording_close(struct recording *recording);

/* Whether an observation is left, and its Unix time or NAN. */
bool recording_peek(struct recording *recording, double *time);
/* Gives the node the observation that recording_peek() found. */
void recording_take(struct recording *recording);
/* From 0 to 1; 0 for a pipe until it ends. */
double recording_progress(const struct recording *recording);

enum reading { READING_CLEAN, READING_FLAWED, READING_FAILED };

/* FLAWED: some lines were rejected. FAILED: all were, or the file could not be read. Either sets
 * `message` to "FILE:LINE: cause". */
enum reading recording_verdict(const struct recording *recording, struct error *message);
/* Whether a line that one model took was lost to another. Sets `message` likewise. */
bool recording_partly_used(const struct recording *recording, struct error *message);

#endif
