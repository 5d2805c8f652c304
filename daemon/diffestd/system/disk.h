/* Files and folders. Each function sets errno when it fails. */
#ifndef DIFFESTD_SYSTEM_DISK_H
#define DIFFESTD_SYSTEM_DISK_H

#include "base/archive.h"
#include "base/error.h"

#include <stdio.h>
#include <sys/types.h>

/* Appends the file, but no more than one byte past `most`, so that the caller can tell. */
bool disk_read(const char *path, size_t most, struct buffer *out, struct error *error);

/* A file that is loaded in pieces, through `archive`. It must not move while it is open. */
struct disk_reader {
    struct archive archive;
    struct archive_source source;
    const char *path;
    FILE *file;
    size_t at;
    int failure; /* an errno, or 0 */
};

/* Returns whether there is anything to load from. Call disk_close() either way. */
bool disk_open(struct disk_reader *reader, const char *path);
/* Returns false if the file could not be opened, or any part of it read. */
bool disk_close(struct disk_reader *reader, struct error *error);
/* Writes all the bytes. */
bool disk_write(int file, const void *bytes, size_t length);

/* Names the folder whose files systemd has copied, each as the credential of its own name. */
#define DISK_CREDENTIALS_SOURCE "DIFFESTD_CREDENTIALS_FROM"

/* The same for a key or a password, which other users must not be able to read. If we may not
 * read it either, systemd's copy of that very file stands in, unless it is out of date. */
bool disk_read_secret(const char *path, size_t most, struct buffer *out, struct error *error);

/* Makes a folder with `mode`, and any missing ones above it. One that exists is left as it is. */
bool disk_make_folder(const char *path, mode_t mode);
/* The folder that holds a path. The caller frees it. */
char *disk_folder_of(const char *path);
/* The path from the root, with links unresolved. The caller frees it. */
char *disk_absolute(const char *path);
/* The last part of a path. */
const char *disk_name_of(const char *path);

#endif
