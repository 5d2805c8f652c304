#include "model/wild/pile.h"

#include "base/memory.h"
#include "math/vector.h"
#include "model/order.h"
#include "model/type.h"

#include <math.h>
#include <stdlib.h>

/* Stand-ins can match a covariance only if they outnumber the columns. */
enum { KEPT = 2 * LIMIT_FIELDS };

struct pile *pile_new(const struct model_spec *spec)
{
    struct pile *pile = memory_new(1, sizeof *pile);
    size_t d = pile->width = model_row_width(spec);
    pile->outcomes = spec->response && model_row_restricted(spec);
    for (size_t i = 0; i <= pile->outcomes; i++)
        sample_init(&pile->sums[i], d, DETAIL_SCATTER);
    pile->newest = memory_new((2 + KEPT) * d, sizeof(double));
    pile->farthest = pile->newest + d;
    pile->first = pile->farthest + d;
    return pile;
}

void pile_free(struct pile *pile)
{
    for (size_t i = 0; i <= pile->outcomes; i++)
        sample_free(&pile->sums[i]);
    free(pile->newest);
    free(pile);
}

size_t pile_kept(const struct pile *pile)
{
    return pile->rows < KEPT ? (size_t)pile->rows : KEPT;
}

void pile_add(struct pile *pile, const double *row)
{
    size_t d = pile->width;
    sample_add(&pile->sums[pile->outcomes && row[d - 1] != 0], row, 1);
    if (pile->rows < KEPT)
        vector_copy(pile->first + pile_kept(pile) * d, row, d);
    vector_copy(pile->newest, row, d);
    pile->rows++;
}

/* Row i of n. Cosines of different frequencies are orthogonal and sum to nothing, so one for each
 * row of the root gives the sample's scatter. Those near n / 2 have no serial correlation. */
static void stand_in(const struct sample *sample, uint64_t i, uint64_t n, double *row)
{
    size_t d = sample->width;
    vector_copy(row, sample->mean, d);
    for (size_t k = 0; k < d && k + 1 < n; k++) {
        uint64_t frequency = (n / 2 + k) % (n - 1) + 1;
        double wave = cos(M_PI * (double)frequency * ((double)i + 0.5) / (double)n);
        if (sample->detail == DETAIL_APART)
            row[k] += sample->root[k] * wave * sqrt(2 / sample->weight);
        else
            vector_add(row, sample->root + k * d, wave * sqrt(2 / sample->weight), d);
    }
}

void pile_adopt(struct pile *pile, const struct sample *sample, uint64_t rows)
{
    size_t d = pile->width;
    double row[MATRIX_SIDE];
    for (uint64_t i = 0; i < rows; i++) {
        stand_in(sample, i, rows, row);
        if (pile->outcomes)
            row[d - 1] = (double)i < sample->mean[d - 1] * (double)rows;
        pile_add(pile, row);
    }
    pile_fade(pile, sample->weight / (double)rows);
    vector_copy(pile->farthest, pile->newest, d);
}

double pile_weight(const struct pile *pile)
{
    return pile->sums[0].weight + pile->sums[1].weight;
}

void pile_fade(struct pile *pile, double factor)
{
    /* A weight of zero would be that of no rows. */
    for (size_t i = 0; i <= pile->outcomes; i++)
        if (pile->sums[i].weight > 0)
            sample_fade(&pile->sums[i], fmax(factor, 1e-30 / pile->sums[i].weight));
}

uint64_t pile_replay(const struct pile *pile, double part, pile_sink *sink, void *context)
{
    part = fmin(part, (double)pile->rows / pile_weight(pile));
    if (pile->rows <= KEPT && round(part * pile_weight(pile)) >= (double)pile->rows) {
        sink(context, pile->first, pile_kept(pile));
        return pile->rows;
    }
    uint64_t given = 0;
    for (size_t side = 0; side <= pile->outcomes; side++) {
        uint64_t count =
            (uint64_t)fmin(round(part * pile->sums[side].weight), (double)(pile->rows - given));
        for (uint64_t i = 0; i < count; i++) {
            double row[MATRIX_SIDE];
            stand_in(&pile->sums[side], i, count, row);
            sink(context, row, 1);
        }
        given += count;
    }
    return given;
}

void pile_archive(struct pile *pile, struct archive *archive)
{
    uint64_t *counts[] = {&pile->rows,  &pile->episodes,      &pile->streak,
                          &pile->began, &pile->episode_began, &pile->ended};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        archive_integer(archive, counts[i]);
    archive_size(archive, &pile->column, pile->width - 1);
    archive_flag(archive, &pile->exact);
    archive_numbers(archive, pile->newest, (2 + pile_kept(pile)) * pile->width);
    for (size_t i = 0; i <= pile->outcomes; i++)
        sample_archive(&pile->sums[i], archive);
    archive->failed |= !pile->rows || !(pile_weight(pile) > 0);
}

void pile_reorder(struct pile *pile, const size_t *from)
{
    for (size_t i = 0; i <= pile->outcomes; i++)
        sample_reorder(&pile->sums[i], from);
    order_rows(pile->newest, 2 + pile_kept(pile), pile->width, from);
    pile->column = order_place(from, pile->column);
}
