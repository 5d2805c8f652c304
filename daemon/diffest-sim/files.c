#include "files.h"

#include "base/memory.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 4096 };

static bool fail(const char *path, int cause, struct error *error)
{
    return error_set(error, "%s: %s", path, strerror(cause));
}

bool files_read(const char *path, size_t most, struct buffer *out, struct error *error)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return fail(path, errno, error);
    size_t got = CHUNK;
    while (got == CHUNK && out->length <= most) {
        char chunk[CHUNK];
        got = fread(chunk, 1, CHUNK, file);
        buffer_append(out, chunk, got);
    }
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause)
        return fail(path, cause, error);
    return out->length <= most || error_set(error, "%s: longer than %zu bytes", path, most);
}

bool files_write(const char *path, const struct buffer *content, struct error *error)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return fail(path, errno, error);
    bool written = fwrite(content->data, 1, content->length, file) == content->length;
    return (fclose(file) == 0 && written) || fail(path, errno, error);
}

static bool check_replaceable(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return fail(path, errno, error);
    if (S_ISDIR(status.st_mode))
        return fail(path, EISDIR, error);
    const char *ending = strrchr(path, '.');
    bool page = ending && (strcasecmp(ending, ".html") == 0 || strcasecmp(ending, ".htm") == 0);
    return page || !S_ISREG(status.st_mode) || status.st_size == 0 ||
           error_set(error, "%s: exists and is not named .html, so the page will not replace it",
                     path);
}

bool files_check_page(const char *path, struct error *error)
{
    if (access(path, W_OK) == 0)
        return check_replaceable(path, error);
    if (errno != ENOENT)
        return fail(path, errno, error);
    char *copy = memory_text(path);
    bool writable = access(dirname(copy), W_OK) == 0 || fail(path, errno, error);
    free(copy);
    return writable;
}
