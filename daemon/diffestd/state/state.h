/* When to save, and what to start from. A snapshot is taken on the loop, with the models and the
 * file offsets in step, and written meanwhile by a thread, so a slow disk holds up no query. */
#ifndef DIFFESTD_STATE_H
#define DIFFESTD_STATE_H

#include "daemon.h"
#include "result/status.h"

/* Locks the folder and restores the node and the followed files, which have had no event yet. */
struct state *state_open(struct daemon *daemon, struct error *error);
void state_close(struct state *state);
/* Takes the daemon's `save_interval`. */
void state_configure(struct state *state);

/* Asks for a save of things as they are now. Returns the ticket that server_saved() will get. */
uint64_t state_save(struct state *state);
/* The same, but only if anything has changed. */
void state_save_changes(struct state *state);
/* The same for lines that have just come all at once, and that their sender will not bring again.
 * Returns the ticket that ingest_saved() will get, or 0 if they must wait for the next save. */
uint64_t state_save_backlog(struct state *state, uint64_t lines);
/* Saves any changes and blocks until they are on disk. False if they are not. */
bool state_flush(struct state *state);

/* Adds "state", and any problem, to a status. */
void state_report(struct state *state, struct node_status *status);

#endif
