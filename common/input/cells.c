#include "input/cells.h"

#include "base/limits.h"
#include "base/memory.h"

#include <stdlib.h>

static inline const char *skip_padding(const char *at, const char *end, char separator)
{
    while (at < end && is_blank(*at) && (*at == ' ' || separator != '\t'))
        at++;
    return at;
}

static inline const char *find_separator(struct span row, const char *at, char separator)
{
    if (separator != SEPARATOR_BLANKS)
        return scan_for(row, at, separator);
    while (at < span_end(row) && !is_blank(*at))
        at++;
    return at;
}

/* Rewrites a cell in which "" stands for a quote. */
static struct span undouble(struct cells *cells, struct span row, struct span cell)
{
    /* Room for the whole row at once, so that earlier cells do not move. */
    char *start = buffer_reserve(&cells->scratch, row.length - cells->scratch.length), *out = start;
    for (size_t i = 0; i < cell.length; i += 1 + (cell.at[i] == '"'))
        *out++ = cell.at[i];
    cells->scratch.length += (size_t)(out - start);
    return span_between(start, out);
}

/* From an opening quote; returns what follows the closing one, or NULL if there is none. */
static const char *read_quoted(struct cells *cells, struct span row, const char *opening,
                               struct span *cell)
{
    const char *end = span_end(row), *quote = scan_for(row, opening + 1, '"');
    bool doubled = false;
    for (; end - quote > 1 && quote[1] == '"'; doubled = true)
        quote = scan_for(row, quote + 2, '"');
    if (quote == end)
        return NULL;
    *cell = span_between(opening + 1, quote);
    if (doubled)
        *cell = undouble(cells, row, *cell);
    return quote + 1;
}

static bool grow(struct cells *cells)
{
    if (cells->capacity >= LIMIT_COLUMNS)
        return false;
    cells->capacity = cells->capacity ? 2 * cells->capacity : 8;
    cells->items = memory_resize(cells->items, cells->capacity, sizeof *cells->items);
    return true;
}

enum split cells_split(struct cells *cells, struct span row, char separator)
{
    cells->count = cells->scratch.length = 0;
    if (separator == SEPARATOR_BLANKS)
        row = span_trim(row);
    const char *at = row.at, *end = span_end(row);
    for (size_t count = 0;; at++) {
        if (count == cells->capacity && !grow(cells))
            return SPLIT_TOO_WIDE;
        struct span cell;
        const char *start = skip_padding(at, end, separator);
        if (start == end || *start != '"') {
            at = find_separator(row, start, separator);
            cell = span_between(start, at);
            while (cell.length && is_blank(cell.at[cell.length - 1]))
                cell.length--;
        } else {
            const char *after = read_quoted(cells, row, start, &cell);
            if (!after)
                return SPLIT_OPEN_QUOTE;
            at = find_separator(row, after, separator);
            if (span_trim(span_between(after, at)).length)
                return SPLIT_STRAY_QUOTE;
            cell = span_trim(cell);
        }
        cells->items[count++] = cell;
        if (at == end) {
            cells->count = count;
            return SPLIT_DONE;
        }
    }
}

size_t cells_filled(const struct cells *cells)
{
    size_t count = cells->count;
    while (count && !cells->items[count - 1].length)
        count--;
    return count;
}

void cells_free(struct cells *cells)
{
    free(cells->items);
    buffer_free(&cells->scratch);
    *cells = (struct cells){0};
}
