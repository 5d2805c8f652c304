/* All the entries of `outputs`. */
#ifndef DIFFESTD_OUTPUT_H
#define DIFFESTD_OUTPUT_H

#include "base/archive.h"
#include "config/config.h"
#include "result/output.h"
#include "result/status.h"

#include <uv.h>

struct outputs;

/* Opens nothing before the first flush, so that saved state can be loaded first. It borrows the
 * configuration until the next outputs_configure() has returned. */
struct outputs *outputs_new(uv_loop_t *loop, const struct config *config);
void outputs_configure(struct outputs *outputs, const struct config *config);
void outputs_free(struct outputs *outputs);

/* Whether an output or an MQTT input takes this model's rows. */
bool outputs_listen(const struct config *config, const struct model_spec *model);
void outputs_add(struct outputs *outputs, const struct output_row *row);
/* Call it on each turn of the loop, which it wakes when there is more to do. */
void outputs_flush(struct outputs *outputs);
void outputs_report(const struct outputs *outputs, struct node_status *status);

/* Whether the state should be saved without waiting for `save_interval`. */
bool outputs_want_save(const struct outputs *outputs);
void outputs_archive(struct outputs *outputs, struct archive *archive);
/* After saving: appends descriptors, to be synced and closed before the snapshot is written. */
void outputs_take_unsynced(struct outputs *outputs, int **files, size_t *count);

/* circuit.c: fails if the daemon would read an output back, or could never reach it. */
bool outputs_check(const struct config *config, struct error *error);

#endif
