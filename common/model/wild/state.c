/* The screen's memory: its life, its fading and its saved form. */
#include "model/wild/internal.h"

#include "base/memory.h"
#include "math/vector.h"
#include "model/order.h"

#include <stdlib.h>

void screen_init(struct screen *screen, const struct model_spec *spec, struct screen_target target)
{
    size_t d = model_row_width(spec);
    *screen = (struct screen){.spec = spec, .target = target, .width = d};
    screen->reach = memory_new(reach_size(d) + sieve_size(d), sizeof(double));
    screen->sieve = screen->reach + reach_size(d);
    screen->early = memory_new(early_rows(screen) * d, sizeof(double));
    screen->opening = memory_new(0, sizeof(double));
}

static void drop_rows(double **rows)
{
    free(*rows);
    *rows = NULL;
}

void screen_free(struct screen *screen)
{
    for (size_t i = 0; i < screen->pile_count; i++)
        pile_free(screen->piles[i]);
    if (screen->trial) {
        sample_free(screen->before);
        free(screen->before);
    }
    free(screen->early);
    free(screen->opening);
    free(screen->reach);
}

void screen_bypass(struct screen *screen)
{
    if (screen->trial)
        screen_end_trial(screen, false);
    drop_rows(&screen->early);
    drop_rows(&screen->opening);
    screen->early_count = 0;
}

void screen_fade(struct screen *screen, double factor)
{
    /* A second look would give the rows their weight back, and fading will mend a false start. */
    drop_rows(&screen->opening);
    for (size_t i = 0; i < screen->pile_count; i++)
        pile_fade(screen->piles[i], factor);
}

uint64_t screen_set_aside(const struct screen *screen)
{
    uint64_t rows = screen->dropped;
    for (size_t i = 0; i < screen->pile_count; i++)
        rows += screen->piles[i] == screen->trial ? 0 : screen->piles[i]->rows;
    return rows;
}

const double *screen_last(const struct screen *screen)
{
    for (size_t i = screen->pile_count; i-- > 0;)
        if (screen->piles[i] != screen->trial)
            return screen->piles[i]->newest;
    return NULL;
}

/* Format 1 has a count of the rows set aside, and the newest of them with their numbers. */
static void load_format_1(struct screen *screen, struct archive *archive, uint64_t rows)
{
    enum { HELD = 32 };
    size_t d = screen->width, held;
    double unused[2], row[MATRIX_SIDE];
    archive_size(archive, &screen->early_count, early_rows(screen));
    archive_size(archive, &held, HELD);
    archive_integer(archive, &screen->dropped);
    archive_numbers(archive, unused, COUNT_OF(unused));
    if (screen->early_count < early_rows(screen))
        archive_numbers(archive, screen->early, screen->early_count * d);
    if (screen->early_count == early_rows(screen) || rows > screen->early_count)
        screen_bypass(screen);
    drop_rows(&screen->opening);
    archive->failed |= held > screen->dropped || (held && !(screen->target.sample->weight > 0));
    for (size_t i = 0; i < held && !archive->failed; i++) {
        struct gauge gauge;
        archive_numbers(archive, row, d + 1);
        uint64_t number = row[d] >= 0 && row[d] < 1e18 ? (uint64_t)row[d] + 1 : rows;
        if (number > screen->number + 1)
            screen->calm = number - 1;
        screen->number = number;
        screen_gauge(screen, &gauge);
        screen_file(screen, &gauge, row, number);
        screen->dropped--;
    }
    screen->calm = rows > screen->number ? rows : screen->calm;
    screen->number = rows;
}

static void archive_rows(double **rows, size_t numbers, struct archive *archive)
{
    bool kept = *rows;
    archive_flag(archive, &kept);
    if (kept)
        archive_numbers(archive, *rows, numbers);
    else
        drop_rows(rows);
}

void screen_archive(struct screen *screen, struct archive *archive, uint64_t rows)
{
    size_t d = screen->width, trial = 0;
    if (!archive_since(archive, 2)) {
        load_format_1(screen, archive, rows);
        return;
    }
    archive_integer(archive, &screen->number);
    archive_integer(archive, &screen->calm);
    archive_integer(archive, &screen->dropped);
    archive_numbers(archive, screen->reach, reach_size(d));
    archive_size(archive, &screen->early_count, early_rows(screen) - 1);
    archive_rows(&screen->early, screen->early_count * d, archive);
    bool young = screen->number < OPENING_ROWS;
    size_t opening = young ? (size_t)screen->number * d : 0;
    if (archive_loading(archive))
        screen->opening = memory_resize(screen->opening, opening, sizeof(double));
    archive_rows(&screen->opening, opening, archive);
    archive_size(archive, &screen->pile_count, SCREEN_PILES);
    for (size_t i = 0; i < screen->pile_count; i++) {
        if (archive_loading(archive))
            screen->piles[i] = pile_new(screen->spec);
        pile_archive(screen->piles[i], archive);
        trial = screen->piles[i] == screen->trial ? i + 1 : trial;
    }
    archive_size(archive, &trial, screen->pile_count);
    if (trial && archive_loading(archive)) {
        screen->trial = screen->piles[trial - 1];
        screen->before = memory_new(1, sizeof *screen->before);
        sample_init(screen->before, d, screen->target.sample->detail);
    }
    if (trial)
        sample_archive(screen->before, archive);
    archive->failed |= (screen->opening && !young) || screen_set_aside(screen) > screen->number ||
                       screen->number > rows;
}

void screen_reorder(struct screen *screen, const size_t *from)
{
    size_t d = screen->width;
    double reach[2 * MATRIX_SIDE];
    if (screen->early)
        order_rows(screen->early, screen->early_count, d, from);
    if (screen->opening)
        order_rows(screen->opening, (size_t)screen->number, d, from);
    for (size_t i = 0; i < screen->pile_count; i++)
        pile_reorder(screen->piles[i], from);
    if (screen->trial)
        sample_reorder(screen->before, from);
    vector_copy(reach, screen->reach, 2 * d);
    for (size_t k = 0; k < d; k++)
        vector_copy(screen->reach + 2 * k, reach + 2 * from[k], 2);
    screen->sieve_until = 0;
}
