#include "state/store.h"

#include "base/memory.h"
#include "system/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const NAMES[SLOTS] = {"state", "state.previous"};
static const char TEMPORARY[] = "state.new";

/* Locking the folder itself needs no write, so it works on a read-only disk too. */
static bool lock_folder(struct state_folder *store)
{
    if (!disk_make_folder(store->path, 0700))
        return false;
    int folder = open(store->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    if (flock(folder, LOCK_EX | LOCK_NB) != 0) {
        int cause = errno;
        close(folder);
        errno = cause;
        return false;
    }
    store->folder = folder;
    return true;
}

static bool fail(const struct state_folder *store, struct error *error)
{
    if (errno == EWOULDBLOCK)
        return error_set(error,
                         "another diffestd is using the state folder %s; stop it, or give "
                         "this one its own `state`",
                         store->path);
    char text[128];
    return error_set(error, "cannot save the state in %s: %s", store->path,
                     strerror_r(errno, text, sizeof text));
}

bool store_open(struct state_folder *store, const char *path, struct error *error)
{
    *store = (struct state_folder){.path = memory_text(path), .folder = -1};
    return lock_folder(store) || errno == EROFS || errno == ENOSPC || errno == EDQUOT ||
           fail(store, error);
}

void store_close(struct state_folder *store)
{
    if (store->folder >= 0)
        close(store->folder);
    free(store->path);
}

char *store_file(const struct state_folder *store, enum snapshot_file slot)
{
    return memory_format("%s/%s", store->path, NAMES[slot]);
}

bool store_is_writable(const struct state_folder *store, struct error *error)
{
    return (disk_make_folder(store->path, 0700) && access(store->path, W_OK) == 0) ||
           fail(store, error);
}

/* Follows the path if the folder was removed, or a disk mounted over it. */
static bool ensure_folder(struct state_folder *store)
{
    struct stat held, named;
    if (store->folder >= 0) {
        if (fstat(store->folder, &held) == 0 && stat(store->path, &named) == 0 &&
            held.st_dev == named.st_dev && held.st_ino == named.st_ino)
            return true;
        close(store->folder);
        store->folder = -1;
    }
    if (!lock_folder(store))
        return false;
    /* Whatever is there was never loaded, so it must not be overwritten. */
    store->aside[SLOT_NEWEST] = store->aside[SLOT_PREVIOUS] = "found";
    return true;
}

static bool write_temporary(int folder, store_filler *fill, void *context)
{
    int file =
        openat(folder, TEMPORARY, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    bool whole = fill(context, file) && fsync(file) == 0;
    int cause = errno;
    close(file);
    if (!whole)
        unlinkat(folder, TEMPORARY, 0);
    errno = cause;
    return whole;
}

static bool move_if_there(int folder, const char *from, const char *to)
{
    return renameat(folder, from, folder, to) == 0 || errno == ENOENT;
}

static bool set_aside(struct state_folder *store, enum snapshot_file slot)
{
    if (!store->aside[slot])
        return true;
    char name[64];
    unsigned number = 0;
    do
        snprintf(name, sizeof name, "state.%s.%u", store->aside[slot], ++number);
    while (faccessat(store->folder, name, F_OK, 0) == 0);
    if (!move_if_there(store->folder, NAMES[slot], name))
        return false;
    store->aside[slot] = NULL;
    return true;
}

bool store_write(struct state_folder *store, store_filler *fill, void *context, struct error *error)
{
    if (ensure_folder(store) && write_temporary(store->folder, fill, context) &&
        set_aside(store, SLOT_PREVIOUS) && set_aside(store, SLOT_NEWEST) &&
        move_if_there(store->folder, NAMES[SLOT_NEWEST], NAMES[SLOT_PREVIOUS]) &&
        renameat(store->folder, TEMPORARY, store->folder, NAMES[SLOT_NEWEST]) == 0 &&
        fsync(store->folder) == 0)
        return true;
    return fail(store, error);
}
