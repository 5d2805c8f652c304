#include "model/sample/outliers.h"

#include "base/memory.h"
#include "math/special.h"
#include "math/vector.h"
#include "model/type.h"

#include <math.h>
#include <stdlib.h>

static const double ABSURD = 20; /* sd */
enum {
    HELD = 32,
    RUN = 8, /* wild rows within the last RUN_SPAN persist */
    RUN_SPAN = 12,
    MODE_SPAN = 1000 * HELD, /* in a mixture, so do HELD of them within this many */
    SUSPECTS = RUN - 1,      /* among the first rows */
    FEW_SUSPECTS = 3,        /* where rows are spent on a line, or a minority may be a mode */
    RECURRENCES = 3,         /* of a value in a field that had never changed */
};

static size_t early_rows(const struct screen *screen)
{
    return 16 + (screen->spec->type->screening == SCREEN_RESIDUAL ? screen->width : 0);
}

void screen_init(struct screen *screen, const struct model_spec *spec, struct screen_target target)
{
    *screen = (struct screen){.spec = spec, .target = target, .width = model_row_width(spec)};
    screen->gauge = memory_new(2 * screen->width, sizeof(double));
}

void screen_free(struct screen *screen)
{
    free(screen->early);
    free(screen->held);
    free(screen->gauge);
}

/* A gauge is a centre and a weight per column: each field over its sd, or the residual over its. */
static void make_gauge(const struct screen *screen, const struct sample *sample, double *gauge,
                       struct regression *fit)
{
    size_t d = screen->width;
    double floor[MATRIX_SIDE], *weights = gauge + d;
    bool residual = screen->spec->type->screening == SCREEN_RESIDUAL;
    resolution_floor(screen->target.resolution,
                     !residual && sample == screen->target.sample ? sample : NULL, floor);
    vector_copy(gauge, sample->mean, d);
    for (size_t k = 0; !residual && k < d; k++) {
        /* A field that has never changed has not shown its resolution: allow it a few percent. */
        double variance = sample_squares(sample, k) / sample->weight;
        weights[k] =
            1 / sqrt(fmax(variance > 0 ? variance : pow(0.002 * sample->mean[k], 2), floor[k]));
    }
    if (!residual)
        return;
    sample_regress(sample, true, fit);
    double variance =
        fit->squares / fmax(sample->weight - (double)fit->rank - 1, 0.5 * sample->weight);
    /* A fit can be perfect, so that any rounding of the response would be absurd. */
    variance =
        fmax(variance, fmax(floor[d - 1], 1e-12 * sample_squares(sample, d - 1) / sample->weight));
    for (size_t k = 0; k < d; k++)
        weights[k] = (k + 1 < d ? -fit->slopes[k] : 1) / sqrt(variance);
}

static inline double gauge_row(const double *gauge, size_t d, bool residual, const double *row)
{
    double sum = 0, most = 0;
    for (size_t k = 0; k < d; k++) {
        double part = (row[k] - gauge[k]) * gauge[d + k];
        sum += part;
        most = fabs(part) > most ? fabs(part) : most;
    }
    return residual ? fabs(sum) : most;
}

/* How many sd the row is from the sample. */
static double distance(const struct screen *screen, const struct sample *sample, const double *row)
{
    size_t d = screen->width;
    bool residual = screen->spec->type->screening == SCREEN_RESIDUAL;
    double gauge[2 * MATRIX_SIDE], offset[MATRIX_SIDE];
    struct regression fit;
    if (sample->weight < 4)
        return 0;
    make_gauge(screen, sample, gauge, &fit);
    if (!residual)
        return gauge_row(gauge, d, false, row);
    /* A line says less far from its data, and nothing along a regressor that never moved. But a row
     * that is off the line with a wild regressor would drag the line to itself. */
    double off = gauge_row(gauge, d, true, row), wildest = 0;
    for (size_t k = 0; k + 1 < d; k++) {
        double variance = sample_squares(sample, k) / sample->weight;
        offset[k] = row[k] - sample->mean[k];
        if (variance == 0 && offset[k] != 0)
            return 0;
        wildest = fmax(wildest, fabs(offset[k]) / sqrt(variance));
    }
    off = fmin(off, fmax(off / sqrt(1 + matrix_whiten(fit.root, offset, d - 1)), wildest));
    /* On the line it is not absurd, but it is suspect: it may have drawn the line there. */
    return fmax(off, fmin(wildest, ABSURD));
}

static double *held_at(const struct screen *screen, size_t index)
{
    return screen->held + index * (screen->width + 1);
}

static void remove_held(struct screen *screen, size_t index)
{
    memmove(held_at(screen, index), held_at(screen, index + 1),
            (--screen->held_count - index) * (screen->width + 1) * sizeof(double));
}

static void hold(struct screen *screen, const double *row, double number)
{
    if (!screen->held)
        screen->held = memory_new(HELD * (screen->width + 1), sizeof(double));
    if (screen->held_count == HELD)
        remove_held(screen, 0);
    double *place = held_at(screen, screen->held_count++);
    vector_copy(place, row, screen->width);
    place[screen->width] = number;
    screen->set_aside++;
}

static void release(struct screen *screen, size_t index)
{
    screen->target.take(screen->target.context, held_at(screen, index), 1);
    screen->set_aside--;
    remove_held(screen, index);
}

/* Takes in held rows that later ones have made ordinary. */
static void reconsider(struct screen *screen)
{
    for (size_t i = 0; i < screen->held_count;) {
        if (distance(screen, screen->target.sample, held_at(screen, i)) <= ABSURD)
            release(screen, i);
        else
            i++;
    }
}

/* Releases the newest `count` held rows, but for any far wilder than most of them. */
static void release_newest(struct screen *screen, size_t count, double number)
{
    double distances[HELD], sorted[HELD];
    size_t next = screen->held_count - count;
    for (size_t i = 0; i < count; i++)
        sorted[i] = distances[i] =
            distance(screen, screen->target.sample, held_at(screen, next + i));
    screen->open_reach = ABSURD * special_median(sorted, count);
    screen->open_until = number + RUN_SPAN;
    for (size_t i = 0; i < count; i++) {
        if (distances[i] <= screen->open_reach)
            release(screen, next);
        else
            next++;
    }
    reconsider(screen);
}

/* Whether the newest held row's value keeps coming in a field that has otherwise never changed. */
static bool recurs(const struct screen *screen)
{
    const double *newest = held_at(screen, screen->held_count - 1);
    for (size_t k = 0; k < screen->width; k++) {
        size_t times = 0;
        if (sample_squares(screen->target.sample, k) > 0 ||
            newest[k] == screen->target.sample->mean[k])
            continue;
        for (size_t i = 0; i < screen->held_count; i++)
            times += held_at(screen, i)[k] == newest[k];
        if (times >= RECURRENCES)
            return true;
    }
    return false;
}

static void judge(struct screen *screen, const double *row, double number)
{
    double away = distance(screen, screen->target.sample, row);
    bool follows = away > ABSURD && number <= screen->open_until && away <= screen->open_reach;
    if (follows)
        screen->open_until = number + RUN_SPAN;
    if (follows || !(away > ABSURD)) {
        screen->target.take(screen->target.context, row, 1);
        return;
    }
    hold(screen, row, number);
    size_t count = screen->held_count, d = screen->width;
    if (count >= RUN && number - held_at(screen, count - RUN)[d] < RUN_SPAN)
        release_newest(screen, RUN, number);
    else if (screen->spec->type->screening == SCREEN_MODES && count == HELD &&
             number - held_at(screen, 0)[d] < MODE_SPAN)
        release_newest(screen, HELD, number);
    else if (recurs(screen))
        release_newest(screen, 1, number);
}

/* Each early row's distance from those of the others that are not suspect; 0 if it has none. */
static double early_distance(const struct screen *screen, const bool *suspect, size_t index)
{
    struct sample others;
    sample_init(&others, screen->width,
                screen->target.sample->detail == DETAIL_APART ? DETAIL_APART : DETAIL_SCATTER);
    double rows[(16 + MATRIX_SIDE) * MATRIX_SIDE];
    size_t count = 0;
    for (size_t i = 0; i < screen->early_count; i++)
        if (i != index && !suspect[i])
            vector_copy(rows + count++ * screen->width, screen->early + i * screen->width,
                        screen->width);
    others.series.length = (double)count; /* one batch: their order is of no use */
    sample_add(&others, rows, count);
    double away = distance(screen, &others, screen->early + index * screen->width);
    sample_free(&others);
    return away;
}

/* The first rows were taken on trust. Wild ones can mask each other, so the furthest few are all
 * left out before any is judged. */
static void judge_early(struct screen *screen)
{
    bool suspect[16 + MATRIX_SIDE] = {false};
    size_t count = screen->early_count, wild = 0, order[SUSPECTS];
    size_t rounds = screen->spec->type->screening == SCREEN_FIELDS ? SUSPECTS : FEW_SUSPECTS;
    for (size_t round = 0; round < rounds; round++) {
        double furthest = -1;
        order[round] = 0;
        for (size_t i = 0; i < count; i++) {
            double away = suspect[i] ? -1 : early_distance(screen, suspect, i);
            if (away > furthest) {
                furthest = away;
                order[round] = i;
            }
        }
        suspect[order[round]] = true;
        wild = furthest > ABSURD ? round + 1 : wild;
    }
    for (size_t round = wild; round < rounds; round++)
        suspect[order[round]] = false;
    if (wild)
        screen->target.restart(screen->target.context);
    for (size_t i = 0; wild && i < count; i++) {
        if (suspect[i])
            hold(screen, screen->early + i * screen->width, (double)i);
        else
            screen->target.take(screen->target.context, screen->early + i * screen->width, 1);
    }
}

static size_t pass_early(struct screen *screen, const double *rows, size_t count)
{
    size_t d = screen->width, room = early_rows(screen) - screen->early_count;
    count = count < room ? count : room;
    if (!screen->early)
        screen->early = memory_new(early_rows(screen) * d, sizeof(double));
    vector_copy(screen->early + screen->early_count * d, rows, count * d);
    screen->early_count += count;
    screen->target.take(screen->target.context, rows, count);
    if (count == room) {
        judge_early(screen);
        free(screen->early);
        screen->early = NULL;
    }
    return count;
}

/* The gauge is renewed at row numbers that do not depend on how rows are batched, and it passes
 * only rows well inside the limit, so its age decides nothing. */
static size_t pass_later(struct screen *screen, const double *rows, size_t count, uint64_t number)
{
    size_t d = screen->width, plain = 0;
    bool residual = screen->spec->type->screening == SCREEN_RESIDUAL;
    uint64_t period = 1;
    while (period < 1024 && 8 * period <= number)
        period *= 2;
    if (number >= screen->gauge_until) {
        struct regression fit;
        if (number % period == 0)
            reconsider(screen);
        make_gauge(screen, screen->target.sample, screen->gauge, &fit);
        screen->gauge_until = number - number % period + period;
    }
    if (count > screen->gauge_until - number)
        count = (size_t)(screen->gauge_until - number);
    while (plain < count && gauge_row(screen->gauge, d, residual, rows + plain * d) < ABSURD / 3)
        plain++;
    if (plain)
        screen->target.take(screen->target.context, rows, plain);
    if (plain == count)
        return count;
    judge(screen, rows + plain * d, (double)(number + plain));
    return plain + 1;
}

void screen_pass(struct screen *screen, const double *rows, size_t count, uint64_t number)
{
    /* Rows taken under `outliers: keep` before a restart are no longer here to judge. */
    if (number > screen->early_count)
        screen->early_count = early_rows(screen);
    while (count) {
        size_t done = screen->early_count < early_rows(screen)
                          ? pass_early(screen, rows, count)
                          : pass_later(screen, rows, count, number);
        rows += done * screen->width;
        count -= done;
        number += done;
    }
}

const double *screen_last(const struct screen *screen)
{
    return screen->held_count ? held_at(screen, screen->held_count - 1) : NULL;
}

void screen_archive(struct screen *screen, struct archive *archive)
{
    size_t d = screen->width;
    archive_size(archive, &screen->early_count, early_rows(screen));
    archive_size(archive, &screen->held_count, HELD);
    archive_integer(archive, &screen->set_aside);
    archive_numbers(archive, &screen->open_until, 1);
    archive_numbers(archive, &screen->open_reach, 1);
    size_t early = screen->early_count < early_rows(screen) ? screen->early_count : 0;
    if (early && !screen->early)
        screen->early = memory_new(early_rows(screen) * d, sizeof(double));
    if (screen->held_count && !screen->held)
        screen->held = memory_new(HELD * (d + 1), sizeof(double));
    archive_numbers(archive, screen->early, early * d);
    archive_numbers(archive, screen->held, screen->held_count * (d + 1));
}
