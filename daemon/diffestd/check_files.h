/* `diffestd --check FILE...`: how each file would be read, with nothing kept or sent. */
#ifndef DIFFESTD_CHECK_FILES_H
#define DIFFESTD_CHECK_FILES_H

#include "config/config.h"

/* Prints a report on each file, and returns the exit status: 1 if a file cannot be read or has no
 * row that a model takes. */
int check_files(const struct config *config, char *const *paths, size_t count);

#endif
