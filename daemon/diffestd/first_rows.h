/* For `--check`: the first rows that each model gets, from all the files together. */
#ifndef DIFFESTD_FIRST_ROWS_H
#define DIFFESTD_FIRST_ROWS_H

#include "config/config.h"
#include "row/router.h"

struct first_rows;

/* Adds the configuration's models to a new router. Free the router first. */
struct first_rows *first_rows_new(const struct config *config, struct router *router);
void first_rows_free(struct first_rows *rows);
/* Appends a small table for each model that has rows or a period. */
void first_rows_show(const struct first_rows *rows, struct buffer *out);

#endif
