/* The state folder: a lock, the newest snapshot and the one before it. */
#ifndef DIFFESTD_STATE_STORE_H
#define DIFFESTD_STATE_STORE_H

#include "base/error.h"

enum snapshot_file { SLOT_NEWEST, SLOT_PREVIOUS, SLOTS };

struct state_folder {
    char *path;
    int folder; /* open and locked, or -1 while it cannot be made */
    /* If set, the next write keeps that file as state.LABEL.N in place of reusing its name. */
    const char *aside[SLOTS];
};

/* Makes and locks the folder. A full or read-only disk is no error: store_write() tries again. */
bool store_open(struct state_folder *store, const char *path, struct error *error);
void store_close(struct state_folder *store);

/* The caller frees it. */
char *store_file(const struct state_folder *store, enum snapshot_file slot);
/* Whether a write has any hope. */
bool store_is_writable(const struct state_folder *store, struct error *error);

/* Writes a snapshot into a file. Sets errno if it fails. */
typedef bool store_filler(void *context, int file);
/* Makes that the newest snapshot, durably. A crash at any moment leaves a whole one. It blocks, and
 * may run on another thread while nothing else uses the store. */
bool store_write(struct state_folder *store, store_filler *fill, void *context,
                 struct error *error);

#endif
