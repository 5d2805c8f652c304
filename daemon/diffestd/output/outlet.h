/* One entry of `outputs`: a bounded queue of rows, and the file or socket that they go to. No call
 * waits for a receiver. */
#ifndef DIFFESTD_OUTPUT_OUTLET_H
#define DIFFESTD_OUTPUT_OUTLET_H

#include "base/archive.h"
#include "config/config.h"
#include "result/output.h"
#include "result/status.h"

struct outlet;

/* Opens nothing yet. It borrows the entry. */
struct outlet *outlet_new(const struct output_config *config);
/* Takes NULL. */
void outlet_free(struct outlet *outlet);
/* Goes on under the new entry, if that has the same path and format. */
bool outlet_adopt(struct outlet *outlet, const struct output_config *config);

void outlet_add(struct outlet *outlet, const struct output_row *row);
/* Writes what it can. Returns when it wants another call even if no row comes, or INFINITY. */
double outlet_flush(struct outlet *outlet, double now);
void outlet_report(const struct outlet *outlet, struct node_status *status);

/* Saved state, which only a file has. */

/* Whether a crash would now double rows, or leave too many to check. */
bool outlet_wants_save(const struct outlet *outlet);
/* Loading also reads the rows that the file got since, and holds them back for `patience` seconds
 * if they come again. */
void outlet_archive(struct outlet *outlet, struct archive *archive, double patience);
/* After saving: appends descriptors, for the caller to sync and close. */
void outlet_take_unsynced(struct outlet *outlet, int **files, size_t *count);

#endif
