/* The file of `replay --output`. */
#ifndef SIM_ROWS_FILE_H
#define SIM_ROWS_FILE_H

#include "base/buffer.h"
#include "base/error.h"
#include "result/output.h"

#include <stdio.h>

/* All zeros is no file, which takes rows and may be closed. */
struct rows_file {
    const char *path;
    FILE *file;
    struct buffer line;
};

/* Replaces only an empty file or an earlier output, never a log. */
bool rows_file_open(struct rows_file *rows, const char *path, struct error *error);
void rows_file_add(struct rows_file *rows, const struct output_row *row);
/* Fails if any row could not be written. */
bool rows_file_close(struct rows_file *rows, struct error *error);

#endif
