/* An output file across rotations and crashes. A snapshot notes the file and its length, and the
 * file reaches the disk first. Whatever lies past that length at the next start was written since.
 */
#include "output/outlet_state.h"

#include "base/limits.h"
#include "base/memory.h"
#include "report/rows.h"
#include "system/disk.h"
#include "system/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Rows are written for another program to read, which may be given the daemon's group. */
enum { FILE_MODE = 0640 };

static int open_for_rows(const char *path)
{
    const int flags = O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    int file = open(path, flags | O_CREAT | O_EXCL, FILE_MODE);
    if (file >= 0)
        fchmod(file, FILE_MODE);
    return file < 0 && errno == EEXIST ? open(path, flags) : file;
}

static bool ends_a_line(const char *path, off_t length)
{
    char last = '\n';
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool known = file >= 0 && pread(file, &last, 1, length - 1) == 1;
    if (file >= 0)
        close(file);
    return !known || last == '\n';
}

static bool is_in_place(struct outlet *outlet)
{
    struct stat status;
    if (!outlet->inode)
        return true;
    if (stat(outlet->config->path, &status) != 0 || status.st_ino != outlet->inode ||
        (uint64_t)status.st_size < outlet->length)
        return false;
    outlet->length = (uint64_t)status.st_size;
    return true;
}

bool outlet_open_file(struct outlet *outlet)
{
    if (outlet->descriptor >= 0 && is_in_place(outlet))
        return true;
    if (outlet->descriptor >= 0 && outlet->rotated < 0)
        outlet->rotated = fcntl(outlet->descriptor, F_DUPFD_CLOEXEC, 0);
    outlet->moved |= outlet->descriptor >= 0;
    outlet_disconnect(outlet);
    struct stat status;
    outlet->inode = outlet->length = 0;
    outlet->descriptor = open_for_rows(outlet->config->path);
    if (outlet->descriptor < 0 || fstat(outlet->descriptor, &status) != 0)
        return false;
    if (S_ISREG(status.st_mode)) {
        outlet->inode = status.st_ino;
        outlet->length = (uint64_t)status.st_size;
        outlet->moved = true;
    }
    outlet->header = !outlet->length ? report_row_header(outlet->config->format)
                     : ends_a_line(outlet->config->path, status.st_size) ? ""
                                                                         : "\n";
    return true;
}

bool outlet_wants_save(const struct outlet *outlet)
{
    return outlet->moved || (outlet->inode && outlet->unsaved >= LIMIT_UNSAVED_ROWS);
}

/* A row that was cut short is taken off, since it will come again. */
static void recall(struct outlet *outlet, const char *path, uint64_t offset)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (file < 0)
        return;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(file);
        return;
    }
    uint64_t size = (uint64_t)status.st_size;
    /* In a file that has been cut or trimmed since, no row can be told to be one that will come
     * again, and to hold back new ones for them would lose those. */
    struct written unknown = {0};
    uint64_t end = written_read(offset <= size ? &outlet->written : &unknown, file,
                                offset <= size ? offset : 0, outlet->config->format);
    written_free(&unknown);
    if (end < size && truncate(path, (off_t)end) != 0)
        log_warning("output %s: cannot remove its unfinished last row: %s", path, strerror(errno));
}

/* Rotation renames a file within its folder. */
static void recall_rotated(struct outlet *outlet, uint64_t inode, uint64_t offset)
{
    const char *name = disk_name_of(outlet->config->path);
    char *folder = disk_folder_of(outlet->config->path);
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        /* A file that has only inherited the inode is someone else's. */
        if (entry->d_ino != inode || strncmp(entry->d_name, name, strcspn(name, ".")) != 0)
            continue;
        char *path = memory_format("%s/%s", folder, entry->d_name);
        recall(outlet, path, offset);
        free(path);
        break;
    }
    if (listing)
        closedir(listing);
    free(folder);
}

static void recover(struct outlet *outlet, uint64_t inode, uint64_t length, struct span waiting)
{
    struct stat status;
    bool same = stat(outlet->config->path, &status) == 0 && status.st_ino == inode;
    if (inode && !same)
        recall_rotated(outlet, inode, length);
    if (inode)
        recall(outlet, outlet->config->path, same ? length : 0);
    for (const char *end; waiting.length && (end = memchr(waiting.at, '\n', waiting.length));) {
        struct span line = {waiting.at, (size_t)(end + 1 - waiting.at)};
        waiting = (struct span){end + 1, waiting.length - line.length};
        if (written_take(&outlet->written, line, outlet->config->format, false))
            continue;
        buffer_append(&outlet->queue, line.at, line.length);
        outlet->rows++;
        outlet->unsaved++;
    }
}

void outlet_archive(struct outlet *outlet, struct archive *archive, double patience)
{
    uint64_t inode = outlet->inode, length = outlet->length - (outlet->sent - outlet->first);
    struct buffer waiting = {0};
    if (outlet->queue.length)
        buffer_append(&waiting, outlet->queue.data + outlet->first,
                      outlet->queue.length - outlet->first);
    archive_integer(archive, &inode);
    archive_integer(archive, &length);
    archive_buffer(archive, &waiting);
    written_archive(&outlet->written, archive);
    if (archive_loading(archive) && !archive->failed) {
        outlet->written_until = clock_now() + patience;
        recover(outlet, inode, length, (struct span){waiting.data, waiting.length});
    }
    buffer_free(&waiting);
}

void outlet_take_unsynced(struct outlet *outlet, int **files, size_t *count)
{
    *files = memory_resize(*files, *count + 2, sizeof **files);
    if (outlet->rotated >= 0)
        (*files)[(*count)++] = outlet->rotated;
    int copy = outlet->inode ? fcntl(outlet->descriptor, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy >= 0)
        (*files)[(*count)++] = copy;
    outlet->rotated = -1;
    outlet->unsaved = 0;
    outlet->moved = false;
}
