/* Preloaded, it lets a test act just before the daemon opens or reads a followed file. Each of
 * those takes a byte off the file that $READS names, and at the one that finds none it stops. */
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static void count_read(void)
{
    const char *path = getenv("READS");
    struct stat reads;
    if (path && stat(path, &reads) == 0 && truncate(path, reads.st_size - 1) != 0) {
        unlink(path);
        raise(SIGSTOP);
    }
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (flags & O_NOCTTY)
        count_read();
    return openat(AT_FDCWD, path, flags, mode);
}

ssize_t pread(int file, void *bytes, size_t length, off_t offset)
{
    count_read();
    return preadv(file, &(struct iovec){bytes, length}, 1, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
