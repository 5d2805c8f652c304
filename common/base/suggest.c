#include "base/suggest.h"

#include "base/buffer.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

enum { LONGEST = 64, MOST_LISTED = 24 };

static size_t least_of(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edit distance between the first LONGEST letters, with a swap of neighbours as one edit. */
size_t suggest_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
    uint8_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j) {
                best = least_of(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = least_of(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = least_of(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

static bool is_near(const char *name, const char *valid)
{
    size_t length = strlen(name);
    return suggest_distance(name, valid) <= 1 + length / 4 ||
           (length >= 3 && strstr(valid, name)) || (strlen(valid) >= 3 && strstr(name, valid));
}

bool suggest_unknown(struct error *error, const char *kind, const char *name,
                     const char *const *valid, size_t count)
{
    const char *nearest = NULL;
    struct buffer list = {0};
    for (size_t i = 0; i < count && valid[i]; i++) {
        if (is_near(name, valid[i]) &&
            (!nearest || suggest_distance(name, valid[i]) < suggest_distance(name, nearest)))
            nearest = valid[i];
        if (i <= MOST_LISTED)
            buffer_format(&list, "%s%s",
                          i ? ", " : "; expected one of: ", i < MOST_LISTED ? valid[i] : "...");
    }
    if (nearest)
        error_set(error, "unknown %s \"%.80s\"; did you mean \"%s\"?", kind, name, nearest);
    else
        error_set(error, "unknown %s \"%.80s\"%s", kind, name, list.length ? list.data : "");
    buffer_free(&list);
    return false;
}
