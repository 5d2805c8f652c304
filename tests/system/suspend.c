/* Preloaded, it moves the clocks as a suspend does: the date and the time since boot leap, and the
 * monotonic clock does not. The length of the file that $SLEPT names gives the seconds. */
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    const char *path = getenv("SLEPT");
    struct stat slept;
    if ((clock == CLOCK_REALTIME || clock == CLOCK_BOOTTIME) && path && stat(path, &slept) == 0)
        time->tv_sec += slept.st_size;
    return result;
}
