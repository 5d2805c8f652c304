/* What outlet.c, which queues and writes rows, shares with file.c, which keeps a file whole across
 * rotations and crashes. */
#ifndef DIFFESTD_OUTPUT_OUTLET_STATE_H
#define DIFFESTD_OUTPUT_OUTLET_STATE_H

#include "output/losses.h"
#include "output/outlet.h"
#include "output/written.h"

struct outlet {
    const struct output_config *config;
    int descriptor;     /* or -1 */
    const char *header; /* what is left to write of it */
    struct buffer queue;
    size_t first;     /* where the first row that has not gone whole starts */
    size_t sent;      /* and how far it has gone */
    size_t tried;     /* the length of the queue at the last attempt */
    double due, wait; /* of the next attempt after one that got nowhere; 0 if the last went well */
    struct error problem;
    uint64_t rows; /* that were queued */
    struct losses losses;

    /* Of a regular file. */
    uint64_t inode;   /* 0 if there is none */
    uint64_t length;  /* that it should have */
    uint64_t unsaved; /* rows since the last snapshot */
    bool moved;       /* the last snapshot names another file */
    int rotated;      /* the file before, until it is synced; or -1 */
    struct written written;
    double written_until;
};

/* outlet.c */

/* The row that was cut short goes whole to whatever opens next. */
void outlet_disconnect(struct outlet *outlet);

/* file.c */

/* Opens the file, unless it is open and has not been rotated. Sets errno if it fails. */
bool outlet_open_file(struct outlet *outlet);

#endif
