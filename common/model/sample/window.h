/* Recent rows, oldest first, stored by column. A copy of the struct is a view of the same rows. */
#ifndef MODEL_SAMPLE_WINDOW_H
#define MODEL_SAMPLE_WINDOW_H

#include "base/archive.h"
#include "base/work.h"

struct window {
    size_t width, count, stride;
    double *cells;       /* the columns, and after them each row's weight */
    const void *subject; /* for work_pause(); with NULL, work on the rows does not pause */
};

static inline double *window_column(const struct window *window, size_t column)
{
    return window->cells + column * window->stride;
}

static inline double *window_weights(const struct window *window)
{
    return window_column(window, window->width);
}

static inline struct window window_part(const struct window *window, size_t first, size_t count)
{
    return (struct window){window->width, count, window->stride, window->cells + first,
                           window->subject};
}

static inline void window_pause(const struct window *window)
{
    if (window->subject)
        work_pause(window->subject);
}

/* A window starts zeroed but for its width, and grows as needed. New rows weigh 1. */
void window_add(struct window *window, const double *rows, size_t count);
void window_drop(struct window *window, size_t oldest);
void window_fade(struct window *window, double factor);
void window_row(const struct window *window, size_t index, double *row);
void window_archive(struct window *window, struct archive *archive, size_t most);
/* See order.h. */
void window_reorder(struct window *window, const size_t *from);
/* A window with rows of its own. */
struct window window_copy(const struct window *window);
void window_free(struct window *window);

#endif
