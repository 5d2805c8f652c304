/* The traces of all of a node's units. A unit has one for each of the first few things that its
 * model measures: the response, or else the fields, or the share of each category. */
#ifndef TRACE_TRACES_H
#define TRACE_TRACES_H

#include "input/span.h"
#include "model/spec.h"
#include "trace/trace.h"

enum { TRACES_PER_UNIT = 4, TRACES_MOST = 8192 };

struct traces;
struct model_traces;

/* It holds at most TRACES_MOST; later units have none. */
struct traces *traces_new(struct trace_shape shape);
/* Takes NULL. */
void traces_free(struct traces *traces);

/* What trace number `index` of each unit follows; NULL past the last. */
const char *traces_field(const struct model_spec *spec, size_t index);
/* NULL if there is none. A unit is named by its value of `by`, or "". */
const struct trace *traces_find(const struct traces *traces, const char *model, const char *unit,
                                size_t index);
/* Appends that trace of each of the model's units to a list that the caller frees. */
void traces_gather(const struct traces *traces, const char *model, size_t index,
                   const struct trace ***list, size_t *count);

/* Where a model's readings go, for as long as the spec and the traces last. It starts afresh if the
 * model of that name followed other fields. */
struct model_traces *traces_open(struct traces *traces, const struct model_spec *spec);
/* Takes a row of the model, with NAN for any number that it lacks. */
void traces_read(struct model_traces *model, struct span unit, const double *numbers, double time,
                 double calendar);
/* The unit's first trace, which is that of what a model expects; NULL if it has had no reading. */
struct trace *traces_first(struct model_traces *model, struct span unit);

typedef bool traces_filter(const void *context, const char *model, const char *unit);
/* Forgets the other units. */
void traces_keep(struct traces *traces, traces_filter *wanted, const void *context);

/* Appends what changed since the last save, if anything, or with `whole` everything. */
void traces_save(struct traces *traces, bool whole, struct archive *archive);
/* Loads saves that lie end to end. Returns false if it had to stop at a damaged one. */
bool traces_load(struct traces *traces, struct archive *archive);
/* About the length of a whole save, at most. */
size_t traces_bytes(const struct traces *traces);

#endif
