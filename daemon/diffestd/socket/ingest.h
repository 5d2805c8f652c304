/* The ingest sockets. A client is read no faster than the models take its lines, so the kernel
 * holds a fast one back. */
#ifndef DIFFESTD_SOCKET_INGEST_H
#define DIFFESTD_SOCKET_INGEST_H

#include "daemon.h"
#include "result/status.h"

struct ingest *ingest_new(struct daemon *daemon);
void ingest_close(struct ingest *ingest);

/* A change of configuration has two steps. ingest_prepare() opens the sockets that are new.
 * ingest_settle() then closes those that the configuration in force, old or new, does not name;
 * with NULL, all. The models first get all that their clients have written. */
bool ingest_prepare(struct ingest *ingest, const struct config *config, struct error *error);
void ingest_settle(struct ingest *ingest, const struct config *config);

/* Gives the models all that clients have written so far. */
void ingest_catch_up(struct ingest *ingest);
/* Answers the clients that were waiting for that save, or an earlier one, to end. `failure` is NULL
 * if it is on disk. */
void ingest_saved(struct ingest *ingest, uint64_t ticket, const char *failure);
/* Appends an entry for each socket to the array. */
void ingest_report(struct ingest *ingest, struct node_status *status);

#endif
