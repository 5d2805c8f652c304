/* Rows that are old when they come, under a half-life in time. */
#ifndef COMBINE_LATE_H
#define COMBINE_LATE_H

#include "model/model.h"

/* They count as observations, weigh as rows taken `seconds` ago, and change no other weight. */
void model_observe_late(struct model *model, const double *rows, size_t count, double seconds);

#endif
