#include "system/disk.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { CHUNK = 16384 };

static bool read_all(int file, size_t most, struct buffer *out)
{
    size_t left = most + 1;
    ssize_t got = 0;
    do {
        size_t want = left < CHUNK ? left : CHUNK;
        got = read(file, buffer_reserve(out, want), want);
        if (got > 0) {
            out->length += (size_t)got;
            left -= (size_t)got;
        }
        out->data[out->length] = '\0';
    } while (got > 0 && left);
    return got >= 0;
}

bool disk_read(const char *path, size_t most, struct buffer *out, struct error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    bool done = file >= 0 && read_all(file, most, out);
    int cause = errno;
    if (file >= 0)
        close(file);
    if (!done)
        error_set(error, "cannot read %s: %s", path, strerror(cause));
    errno = cause;
    return done;
}

static bool read_piece(void *context, size_t offset, void *bytes, size_t length)
{
    struct disk_reader *reader = context;
    errno = EIO; /* if the file ends early */
    if ((offset != reader->at && fseeko(reader->file, (off_t)offset, SEEK_SET) != 0) ||
        fread_unlocked(bytes, 1, length, reader->file) != length)
        reader->failure = errno;
    reader->at = offset + length;
    return !reader->failure;
}

bool disk_open(struct disk_reader *reader, const char *path)
{
    struct stat file;
    *reader = (struct disk_reader){.source = {read_piece, reader}, .path = path};
    reader->file = fopen(path, "re");
    if (reader->file && fstat(fileno(reader->file), &file) == 0)
        reader->archive = (struct archive){.source = &reader->source, .left = (size_t)file.st_size};
    else
        reader->failure = errno;
    return reader->archive.source;
}

bool disk_close(struct disk_reader *reader, struct error *error)
{
    if (reader->file)
        fclose(reader->file);
    if (reader->failure)
        error_set(error, "cannot read %s: %s", reader->path, strerror(reader->failure));
    errno = reader->failure;
    return !reader->failure;
}

bool disk_write(int file, const void *bytes, size_t length)
{
    size_t done = 0;
    for (ssize_t wrote;
         done < length && (wrote = write(file, (const char *)bytes + done, length - done)) > 0;)
        done += (size_t)wrote;
    return done == length;
}

/* The group may read it: that is how root lends a key to the daemon's user, and how systemd
 * presents a credential. */
static bool read_private(const char *path, size_t most, struct buffer *out, struct error *error)
{
    struct stat file;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode)) {
        bool lent = file.st_uid != geteuid();
        if (file.st_mode & (S_IROTH | S_IWOTH | S_IWGRP | (lent ? 0 : S_IRGRP))) {
            error_set(error, "other users can read or change %s (mode %04o); run: chmod 600 %s",
                      path, (unsigned)file.st_mode & 07777, path);
            errno = EPERM;
            return false;
        }
    }
    return disk_read(path, most, out, error);
}

/* systemd copies a credential once, at the start. A file from the future means only that the clock
 * has not been set yet. */
static bool changed_since(const struct stat *file, const struct stat *copy)
{
    double changed = (double)file->st_ctim.tv_sec + 1e-9 * (double)file->st_ctim.tv_nsec;
    double copied = (double)copy->st_mtim.tv_sec + 1e-9 * (double)copy->st_mtim.tv_nsec;
    return changed > copied && file->st_ctim.tv_sec <= time(NULL);
}

/* A file of the same name in another folder is another secret. */
static bool is_credential_source(const char *path)
{
    const char *source = getenv(DISK_CREDENTIALS_SOURCE);
    char *folder = disk_folder_of(path);
    struct stat ours, theirs;
    bool same = source && stat(folder, &ours) == 0 && stat(source, &theirs) == 0 &&
                ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
    free(folder);
    return same;
}

bool disk_read_secret(const char *path, size_t most, struct buffer *out, struct error *error)
{
    const char *folder = getenv("CREDENTIALS_DIRECTORY");
    if (read_private(path, most, out, error))
        return true;
    if (errno != EACCES || !folder || !is_credential_source(path))
        return false;
    char *credential = memory_format("%s/%s", folder, disk_name_of(path));
    struct stat file, copy;
    bool done = stat(credential, &copy) == 0;
    if (done && stat(path, &file) == 0 && changed_since(&file, &copy))
        done = error_set(error,
                         "%s has changed since the start, and the daemon may not read it; "
                         "run: systemctl restart diffestd",
                         path);
    done = done && disk_read(credential, most, out, error);
    free(credential);
    return done;
}

bool disk_make_folder(const char *path, mode_t mode)
{
    if (access(path, F_OK) == 0)
        return true;
    if (errno != ENOENT)
        return false;
    char *parent = disk_folder_of(path);
    bool made = strcmp(parent, path) != 0 && disk_make_folder(parent, 0755);
    free(parent);
    return made && (mkdir(path, mode) == 0 || errno == EEXIST);
}

char *disk_folder_of(const char *path)
{
    char *copy = memory_text(path), *folder = memory_text(dirname(copy));
    free(copy);
    return folder;
}

char *disk_absolute(const char *path)
{
    while (strncmp(path, "./", 2) == 0)
        path += 1 + strspn(path + 1, "/");
    char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    char *whole = here ? memory_format("%s/%s", here[1] ? here : "", path) : memory_text(path);
    free(here);
    return whole;
}

const char *disk_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
