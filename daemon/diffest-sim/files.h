/* Whole files. Errors name the path. */
#ifndef SIM_FILES_H
#define SIM_FILES_H

#include "base/buffer.h"
#include "base/error.h"

/* Appends the file to `out`, whose data is then never NULL. A file above `most` bytes fails. */
bool files_read(const char *path, size_t most, struct buffer *out, struct error *error);
bool files_write(const char *path, const struct buffer *content, struct error *error);
/* Fails if files_write() would, so that a long simulation is not lost to a mistyped folder, or
 * if it would replace anything but a page, such as a log. */
bool files_check_page(const char *path, struct error *error);

#endif
