/* The first rows, which have nothing to be judged by until more have come. */
#include "model/wild/internal.h"

#include "base/memory.h"
#include "math/vector.h"
#include "model/type.h"
#include "model/wild/code.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_EARLY = EARLY_ROWS + MATRIX_SIDE,
    SUSPECTS = 7,     /* under half of the early rows */
    FEW_SUSPECTS = 3, /* where rows are spent on a line, or a minority may be a mode */
    WITNESSES = 3,    /* plain rows, by which to know an error code */
    FALSE_START = 24, /* of the opening rows, those that the rest may overrule */
};

size_t early_rows(const struct screen *screen)
{
    return EARLY_ROWS + (screen->spec->type->screening == SCREEN_RESIDUAL ? screen->width : 0);
}

static double *early_at(const struct screen *screen, size_t index)
{
    return screen->early + index * screen->width;
}

/* Some rows, as the measure of others. */
struct jury {
    struct sample sample;
    struct gauge gauge;
};

static void jury_init(struct jury *jury, const struct screen *screen, const double *rows,
                      size_t count)
{
    sample_init(&jury->sample, screen->width,
                screen->target.sample->detail == DETAIL_APART ? DETAIL_APART : DETAIL_SCATTER);
    jury->sample.series.length = (double)count; /* one batch: their order is of no use */
    sample_add(&jury->sample, rows, count);
    gauge_init(&jury->gauge, screen->spec, &jury->sample, screen->target.resolution, false,
               screen->reach);
}

static void jury_of_early(struct jury *jury, const struct screen *screen, const bool *suspect)
{
    double rows[MOST_EARLY * MATRIX_SIDE];
    size_t count = 0;
    for (size_t i = 0; i < screen->early_count; i++)
        if (!suspect[i])
            vector_copy(rows + count++ * screen->width, early_at(screen, i), screen->width);
    jury_init(jury, screen, rows, count);
}

/* Sets the suspects aside, and starts again with the other early rows. */
static void expel(struct screen *screen, const bool *suspect)
{
    struct jury jury;
    size_t kept = 0, count = screen->early_count;
    jury_of_early(&jury, screen, suspect);
    for (size_t i = 0; i < count; i++) {
        uint64_t number = screen->number - (count - 1 - i);
        if (suspect[i]) {
            screen_file(screen, &jury.gauge, early_at(screen, i), number);
        } else {
            screen->calm = number;
            memmove(early_at(screen, kept++), early_at(screen, i), screen->width * sizeof(double));
        }
    }
    sample_free(&jury.sample);
    screen->early_count = kept;
    screen->target.restart(screen->target.context);
    for (size_t i = 0; i < kept; i++)
        screen->target.take(screen->target.context, early_at(screen, i), 1);
}

/* Error codes show themselves, however many they are. */
static void expel_codes(struct screen *screen)
{
    bool suspect[MOST_EARLY] = {false}, any = false;
    size_t count = screen->early_count, plain = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < screen->width; k++)
            suspect[i] |= code_like(early_at(screen, i)[k], false);
        plain += !suspect[i];
    }
    if (plain == count || plain < (count < early_rows(screen) ? WITNESSES : 1))
        return;
    struct jury jury;
    jury_of_early(&jury, screen, suspect);
    for (size_t i = 0; i < count; i++)
        any |= suspect[i] = suspect[i] && gauge_measure(&jury.gauge, early_at(screen, i)).code;
    sample_free(&jury.sample);
    if (any)
        expel(screen, suspect);
}

/* Wild rows can mask each other, so the furthest few are all left out before any is judged. */
static void expel_wild(struct screen *screen)
{
    bool suspect[MOST_EARLY] = {false};
    const struct model_spec *spec = screen->spec;
    size_t wild = 0, order[SUSPECTS] = {0};
    size_t rounds = spec->type->screening == SCREEN_RESIDUAL || model_most_components(spec)
                        ? FEW_SUSPECTS
                        : SUSPECTS;
    for (size_t round = 0; round < rounds; round++) {
        double furthest = -1;
        for (size_t i = 0; i < screen->early_count; i++) {
            if (suspect[i])
                continue;
            struct jury jury;
            suspect[i] = true;
            jury_of_early(&jury, screen, suspect);
            suspect[i] = false;
            double away = gauge_measure(&jury.gauge, early_at(screen, i)).away;
            sample_free(&jury.sample);
            if (away > furthest) {
                furthest = away;
                order[round] = i;
            }
        }
        suspect[order[round]] = true;
        wild = furthest > 1 ? round + 1 : wild;
    }
    for (size_t round = wild; round < rounds; round++)
        suspect[order[round]] = false;
    if (wild)
        expel(screen, suspect);
}

static void trust(void *context, const double *rows, size_t count)
{
    struct screen *screen = context;
    screen->target.take(screen->target.context, rows, count);
    for (size_t i = 0; i < count; i++, screen->early_count++)
        if (screen->early_count < early_rows(screen))
            vector_copy(early_at(screen, screen->early_count), rows + i * screen->width,
                        screen->width);
}

static void end_early(struct screen *screen)
{
    free(screen->early);
    screen->early = NULL;
    screen->early_count = 0;
}

void early_pass(struct screen *screen, const double *row)
{
    /* Until now only error codes have been set aside. */
    for (size_t i = 0; i < screen->pile_count; i++) {
        struct pile *pile = screen->piles[i];
        if (row[pile->column] == pile->farthest[pile->column]) {
            screen_add(screen, pile, row, screen->number);
            return;
        }
    }
    trust(screen, row, 1);
    expel_codes(screen);
    if (screen->early_count < early_rows(screen))
        return;
    expel_wild(screen);
    screen->calm = screen->number;
    end_early(screen);
    screen_reconsider(screen);
}

static void start_again(struct screen *screen)
{
    screen->target.restart(screen->target.context);
    vector_clear(screen->reach, reach_size(screen->width));
    screen->early = memory_new(early_rows(screen) * screen->width, sizeof(double));
    screen->sieve_until = 0;
}

bool early_replace_code(struct screen *screen, struct pile *pile)
{
    const struct sample *taken = screen->target.sample;
    const struct sample *sums = &pile->sums[pile->sums[1].weight > pile->sums[0].weight];
    struct gauge gauge;
    gauge_init(&gauge, screen->spec, sums, screen->target.resolution, false, screen->reach);
    struct stray stray = gauge_measure(&gauge, taken->mean);
    double sd = sqrt(sample_squares(sums, stray.column) / sums->weight);
    bool absurd = sd > 0 && fabs(taken->mean[stray.column]) >
                                MOST_LOAD * (fabs(sums->mean[stray.column]) + 3 * sd);
    if (!(stray.code || absurd) || sample_squares(taken, stray.column) > 0 || pile_weight(pile) < 1)
        return false;
    uint64_t rows = screen->number - screen_set_aside(screen);
    screen_unlist(screen, pile);
    pile_adopt(screen_new_pile(screen, stray.column), taken, rows);
    start_again(screen);
    pile_replay(pile, 1, trust, screen);
    pile_free(pile);
    if (screen->early_count >= early_rows(screen))
        end_early(screen);
    return true;
}

/* A sensor that warms up can outvote the early rows. If the first rows prove wild beside those that
 * follow, they are judged as if they had come after them. */
void early_second_look(struct screen *screen)
{
    double *first = screen->opening, *rest = first + FALSE_START * screen->width;
    struct jury jury;
    uint64_t wild = 0;
    screen->opening = NULL;
    jury_init(&jury, screen, rest, OPENING_ROWS - FALSE_START);
    for (size_t i = 0; i < FALSE_START; i++)
        wild += gauge_measure(&jury.gauge, first + i * screen->width).away > 1;
    sample_free(&jury.sample);
    if (wild > screen_set_aside(screen) && !screen->early && !model_most_components(screen->spec)) {
        if (screen->trial)
            screen_end_trial(screen, false);
        while (screen->pile_count)
            pile_free(screen->piles[--screen->pile_count]);
        screen->number = screen->calm = screen->dropped = 0;
        start_again(screen);
        screen_feed(screen, rest, OPENING_ROWS - FALSE_START - 1);
        screen_feed(screen, first, FALSE_START);
        screen_feed(screen, first + (OPENING_ROWS - 1) * screen->width, 1);
    }
    free(first);
}
