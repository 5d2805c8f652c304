#include "system/process.h"

#include "base/limits.h"
#include "base/memory.h"

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
#ifdef __SANITIZE_THREAD__
    THREAD_STACK_BYTES = 4096 * 1024, /* the sanitizer keeps a megabyte of its own there */
#else
    THREAD_STACK_BYTES = 256 * 1024,
#endif
    OWN_MAPPING_BYTES = 128 * 1024,
    SPARE_HEAP_BYTES = 16 * 1024,
    DESCRIPTORS = 2 * LIMIT_CLIENTS + 4096,
    CLOSING_SECONDS = 10,
};

static const int SIGNALS[] = {SIGTERM, SIGINT, SIGHUP};

static uv_signal_t handles[COUNT_OF(SIGNALS)];
static volatile sig_atomic_t exit_status;

static void limit_memory(void)
{
    /* NNG starts a dozen threads or more, and 8 MB for each would break any cap on memory. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
    mallopt(M_ARENA_MAX, 1);
    /* A fixed threshold returns a snapshot or a long reply to the system once it is freed. */
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
    /* By default 128 kB of freed heap stays resident. */
    mallopt(M_TOP_PAD, SPARE_HEAP_BYTES);
}

void process_return_memory(void)
{
    malloc_trim(SPARE_HEAP_BYTES);
}

static void allow_clients(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= DESCRIPTORS)
        return;
    limit.rlim_cur = limit.rlim_max < DESCRIPTORS ? limit.rlim_max : DESCRIPTORS;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct daemon *daemon = handle->data;
    struct error error;
    if (number == SIGHUP)
        daemon_reload(daemon, &error);
    else
        uv_stop(daemon->loop);
}

void process_start(struct daemon *daemon)
{
    limit_memory();
    allow_clients();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        handles[i].data = daemon;
        uv_signal_init(daemon->loop, &handles[i]);
        uv_signal_start(&handles[i], on_signal, SIGNALS[i]);
    }
}

static void give_up(int number)
{
    (void)number;
    _exit(exit_status);
}

void process_wind_down(int status)
{
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        uv_close((uv_handle_t *)&handles[i], NULL);
        signal(SIGNALS[i], SIG_IGN);
    }
    exit_status = status;
    signal(SIGALRM, give_up);
    alarm(CLOSING_SECONDS);
}
