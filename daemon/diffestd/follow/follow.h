/* The `file` inputs. All share one list of files, so a file counts once however many patterns,
 * links or later configurations name it. */
#ifndef DIFFESTD_FOLLOW_H
#define DIFFESTD_FOLLOW_H

#include "base/archive.h"
#include "daemon.h"
#include "result/status.h"

struct follow *follow_new(struct daemon *daemon);
void follow_close(struct follow *follow);
/* Takes the inputs of the daemon's configuration, whose text has that digest, and looks for their
 * files. Reading starts when the loop runs. */
void follow_configure(struct follow *follow, uint64_t digest);

/* Forgets a model's evidence, and starts to read the files again for it alone. The reply goes to
 * server_rebuilt() when they have been read. On error nothing has changed. */
bool follow_rebuild(struct follow *follow, const char *model, struct error *error);

/* Saves the offsets, or loads them before the first follow_configure(). */
void follow_archive(struct follow *follow, struct archive *archive);
/* Grows whenever the archive would differ in a way that matters. */
uint64_t follow_revision(const struct follow *follow);
/* New descriptors of the open files that were read since the last call. The caller closes them and
 * frees the array. */
int *follow_take_unsynced(struct follow *follow, size_t *count);

/* Appends an entry for each input to the array. */
void follow_report(struct follow *follow, struct node_status *status);

#endif
