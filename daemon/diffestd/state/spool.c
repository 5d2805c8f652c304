#include "state/spool.h"

#include "base/memory.h"
#include "system/disk.h"

#include <errno.h>
#include <stdlib.h>
#include <uv.h>

enum {
    ROOM_BYTES = 1 << 18,
    /* Enough for the thread to get its turn on a single core, and well under a request's 50 ms. */
    PATIENCE_NANOSECONDS = 20 * 1000 * 1000,
};

struct spool {
    uv_mutex_t lock;
    uv_cond_t changed;
    struct buffer waiting;
    bool ended;
    bool stalled; /* the loop has waited in vain for the thread to take these */
};

struct spool *spool_new(void)
{
    struct spool *spool = memory_new(1, sizeof *spool);
    uv_mutex_init(&spool->lock);
    uv_cond_init(&spool->changed);
    return spool;
}

void spool_free(struct spool *spool)
{
    uv_mutex_destroy(&spool->lock);
    uv_cond_destroy(&spool->changed);
    buffer_free(&spool->waiting);
    free(spool);
}

void spool_put(void *context, const void *bytes, size_t length)
{
    struct spool *spool = context;
    uv_mutex_lock(&spool->lock);
    while (spool->waiting.length >= ROOM_BYTES && !spool->stalled)
        spool->stalled = uv_cond_timedwait(&spool->changed, &spool->lock, PATIENCE_NANOSECONDS);
    buffer_append(&spool->waiting, bytes, length);
    uv_cond_signal(&spool->changed);
    uv_mutex_unlock(&spool->lock);
}

void spool_end(struct spool *spool)
{
    uv_mutex_lock(&spool->lock);
    spool->ended = true;
    uv_cond_signal(&spool->changed);
    uv_mutex_unlock(&spool->lock);
}

/* Trades an empty buffer for what waits. Returns false at the end. */
static bool take(struct spool *spool, struct buffer *empty)
{
    uv_mutex_lock(&spool->lock);
    while (!spool->waiting.length && !spool->ended)
        uv_cond_wait(&spool->changed, &spool->lock);
    struct buffer taken = spool->waiting;
    spool->waiting = *empty;
    *empty = taken;
    spool->stalled = false;
    uv_cond_signal(&spool->changed);
    uv_mutex_unlock(&spool->lock);
    return taken.length;
}

bool spool_drain(struct spool *spool, int file)
{
    struct buffer bytes = {0};
    int failure = file < 0 ? EBADF : 0;
    for (; take(spool, &bytes); buffer_clear(&bytes))
        if (!failure && !disk_write(file, bytes.data, bytes.length))
            failure = errno;
    buffer_free(&bytes);
    errno = failure;
    return !failure;
}
