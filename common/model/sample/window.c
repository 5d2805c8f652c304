#include "model/sample/window.h"

#include "base/memory.h"
#include "math/vector.h"

#include <stdlib.h>

static void reserve(struct window *window, size_t rows)
{
    if (window->cells && rows <= window->stride)
        return;
    struct window larger = *window;
    /* The odd 8 keeps the columns in different cache sets. */
    for (larger.stride = 16; larger.stride + 8 < rows;)
        larger.stride *= 2;
    larger.stride += 8;
    larger.cells = memory_resize(NULL, (window->width + 1) * larger.stride, sizeof(double));
    for (size_t k = 0; window->cells && k <= window->width; k++)
        vector_copy(window_column(&larger, k), window_column(window, k), window->count);
    free(window->cells);
    window->cells = larger.cells;
    window->stride = larger.stride;
}

void window_add(struct window *window, const double *rows, size_t count)
{
    size_t d = window->width;
    reserve(window, window->count + count);
    for (size_t k = 0; k <= d; k++) {
        double *column = window_column(window, k) + window->count;
        for (size_t i = 0; i < count; i++)
            column[i] = k < d ? rows[i * d + k] : 1;
    }
    window->count += count;
}

void window_drop(struct window *window, size_t oldest)
{
    window->count -= oldest;
    for (size_t k = 0; oldest && k <= window->width; k++)
        memmove(window_column(window, k), window_column(window, k) + oldest,
                window->count * sizeof(double));
}

void window_fade(struct window *window, double factor)
{
    for (size_t i = 0; i < window->count; i++) {
        double *weight = window_weights(window) + i;
        *weight = *weight * factor > 1e-60 ? *weight * factor : 1e-60;
    }
}

void window_row(const struct window *window, size_t index, double *row)
{
    for (size_t k = 0; k < window->width; k++)
        row[k] = window_column(window, k)[index];
}

void window_archive(struct window *window, struct archive *archive, size_t most)
{
    size_t count = window->count;
    archive_size(archive, &count, most);
    if (!count)
        return;
    reserve(window, count);
    window->count = count;
    for (size_t k = 0; k <= window->width; k++)
        archive_numbers(archive, window_column(window, k), count);
}

void window_reorder(struct window *window, const size_t *from)
{
    if (!window->count)
        return;
    struct window old = window_copy(window);
    for (size_t k = 0; k < window->width; k++)
        vector_copy(window_column(window, k), window_column(&old, from[k]), window->count);
    window_free(&old);
}

struct window window_copy(const struct window *window)
{
    struct window copy = *window;
    copy.cells = memory_copy(window->cells, (window->width + 1) * window->stride, sizeof(double));
    return copy;
}

void window_free(struct window *window)
{
    free(window->cells);
}
