/* libuv handles with memory of their own, so that an owner can be freed as soon as it closes them.
 */
#ifndef DIFFESTD_SYSTEM_HANDLE_H
#define DIFFESTD_SYSTEM_HANDLE_H

#include "base/memory.h"

#include <stdlib.h>
#include <uv.h>

/* Room for a handle whose `data` is the owner. Initialise it next. */
static inline void *handle_new(uv_handle_type type, void *owner)
{
    uv_handle_t *handle = memory_new(1, uv_handle_size(type));
    handle->data = owner;
    return handle;
}

static inline uv_timer_t *handle_new_timer(uv_loop_t *loop, void *owner)
{
    uv_timer_t *timer = handle_new(UV_TIMER, owner);
    uv_timer_init(loop, timer);
    return timer;
}

static inline void handle_free(uv_handle_t *handle)
{
    free(handle);
}

/* No callback follows. Takes NULL. */
static inline void handle_close(void *handle)
{
    if (handle)
        uv_close(handle, handle_free);
}

#endif
