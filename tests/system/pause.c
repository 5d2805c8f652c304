/* Preloaded, it lets a test act just before one of the daemon's reads of a file. Each read takes a
 * byte off the file that $READS names, and at the one that finds none the daemon stops itself. */
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t pread(int file, void *bytes, size_t length, off_t offset)
{
    const char *path = getenv("READS");
    struct stat reads;
    if (path && stat(path, &reads) == 0 && truncate(path, reads.st_size - 1) != 0) {
        unlink(path);
        raise(SIGSTOP);
    }
    return preadv(file, &(struct iovec){bytes, length}, 1, offset);
}
