#include "model/order.h"

#include "base/memory.h"
#include "math/matrix.h"
#include "math/vector.h"

#include <stdlib.h>
#include <string.h>

static bool is_key(const char *term, const char *key)
{
    return !strncmp(term, key, strlen(key));
}

/* A term is a word, or KEY=LENGTH:TEXT. */
static size_t term_length(const char *text, size_t left)
{
    size_t length = 0;
    while (length < left && text[length] != ' ' && text[length] != ':')
        length++;
    const char *equals = memchr(text, '=', length);
    if (length == left || text[length] == ' ' || !equals)
        return length;
    size_t quoted = strtoul(equals + 1, NULL, 10);
    return quoted < left - length ? length + 1 + quoted : left;
}

/* A fingerprint's terms, each of which means the same wherever it stands. */
static struct names terms_of(const struct buffer *fingerprint)
{
    struct names terms = {0};
    const char *condition = "";
    for (size_t at = 0, length; at < fingerprint->length; at += length + 1) {
        const char *text = fingerprint->data + at;
        length = term_length(text, fingerprint->length - at);
        char *term = memory_format("%.*s%s", (int)length, text,
                                   length > 3 && is_key(text, "is=") ? condition : "");
        terms.items = memory_resize(terms.items, terms.count + 1, sizeof term);
        terms.items[terms.count++] = term;
        condition = is_key(term, "where=") ? term : condition;
    }
    return terms;
}

static void terms_free(struct names *terms)
{
    for (size_t i = 0; i < terms->count; i++)
        free(terms->items[i]);
    free(terms->items);
}

static bool within(const struct names *part, const struct names *whole)
{
    for (size_t i = 0; i < part->count; i++)
        if (names_find(whole, part->items[i]) == whole->count)
            return false;
    return true;
}

bool order_fits(const struct model_spec *spec, const struct buffer *fingerprint, size_t *from)
{
    struct buffer own = {0};
    model_spec_fingerprint(spec, &own);
    struct names ours = terms_of(&own), theirs = terms_of(fingerprint);
    const char *key = spec->categories.count ? "category=" : "field=";
    bool fits = within(&ours, &theirs) && within(&theirs, &ours);
    size_t count = 0, listed = 0;
    for (size_t k = 0; k < MATRIX_SIDE; k++)
        from[k] = k;
    for (size_t i = 0; fits && i < ours.count; i++) {
        if (!is_key(ours.items[i], key))
            continue;
        from[count] = 0;
        for (size_t j = names_find(&theirs, ours.items[i]); j-- > 0;)
            from[count] += is_key(theirs.items[j], key);
        count++;
    }
    for (size_t j = 0; j < theirs.count; j++)
        listed += is_key(theirs.items[j], key);
    terms_free(&ours);
    terms_free(&theirs);
    buffer_free(&own);
    return fits && listed == count;
}

void order_rows(double *rows, size_t count, size_t width, const size_t *from)
{
    for (size_t i = 0; i < count; i++) {
        double old[MATRIX_SIDE];
        vector_copy(old, rows + i * width, width);
        for (size_t k = 0; k < width; k++)
            rows[i * width + k] = old[from[k]];
    }
}

size_t order_place(const size_t *from, size_t old)
{
    size_t place = 0;
    while (from[place] != old)
        place++;
    return place;
}

void order_elements(const struct model_spec *spec, const size_t *from, size_t *elements)
{
    size_t first = spec->response && spec->intercept;
    elements[0] = 0;
    for (size_t k = 0; k + first < MATRIX_SIDE; k++)
        elements[first + k] = first + from[k];
}
