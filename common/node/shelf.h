/* Models' evidence as bytes, each under its model's name and fingerprint. All evidence passes
 * through here to be saved or restored. What no configured model takes stays, within limits, so
 * that a slip in the configuration costs nothing once it is undone. */
#ifndef NODE_SHELF_H
#define NODE_SHELF_H

#include "units/units.h"

struct shelved {
    char *model;
    char *owner; /* the node's present name, or a former one */
    struct buffer fingerprint, bytes;
    struct buffer watch; /* its entry among the saved watches, which alerts.c keeps and saves */
    size_t format;       /* of the snapshots at the time that the bytes were written */
    bool in_use;         /* when it was put here, its model was configured */

    /* Until shelf_settle() an entry may have no `bytes`, and only point to its evidence. */
    struct archive saved; /* in a snapshot that is being read */
    struct units *units;  /* in a running model */
    archive_writer *held;
    const void *context;
};

/* Oldest first. All zeros is empty. */
struct shelf {
    struct shelved *items;
    size_t count;
};

void shelf_free(struct shelf *shelf);
/* Adds a table's evidence, if it has any. For a model with a recipe, what `held` saves follows it:
 * the counters and open periods. It is NULL if there are none. */
void shelf_put(struct shelf *shelf, struct units *units, const char *owner, archive_writer *held,
               const void *context);
/* Gives each entry its own bytes. */
void shelf_settle(struct shelf *shelf);
/* To load the evidence of an entry that is settled, or in a snapshot. */
struct archive shelved_open(const struct shelved *item);
/* Adds all the entries of another shelf, and leaves it empty. */
void shelf_move(struct shelf *shelf, struct shelf *from);
/* The entry that fits the spec and the owner, or NULL. */
struct shelved *shelf_find(const struct shelf *shelf, const struct model_spec *spec,
                           const char *owner);
void shelf_remove(struct shelf *shelf, struct shelved *item);
/* Removes every entry under a name. */
void shelf_discard(struct shelf *shelf, const char *model);
/* Removes the oldest settled entries until the rest are within LIMIT_SHELVED and
 * LIMIT_SHELVED_BYTES. */
void shelf_trim(struct shelf *shelf);
/* Saves, or loads into an empty shelf. `node` is the name under which it is or was saved. */
void shelf_archive(struct shelf *shelf, const char *node, struct archive *archive);

#endif
