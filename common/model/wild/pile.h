/* Wild rows of one kind, summed in bounded memory so that they can still be taken in. */
#ifndef MODEL_WILD_PILE_H
#define MODEL_WILD_PILE_H

#include "model/sample/sample.h"
#include "model/spec.h"

typedef void pile_sink(void *context, const double *rows, size_t count);

struct pile {
    size_t width;
    bool outcomes; /* the last column is 0 or 1, so each has sums of its own */
    struct sample sums[2];
    double *first;             /* the first rows, as they came */
    double *newest, *farthest; /* rows */
    uint64_t rows;

    /* The rest is the screen's to keep. Rows are numbered from 1 in the stream. */
    size_t column; /* the one that is wild */
    bool exact;    /* it has always had the same value */
    uint64_t episodes, streak;
    uint64_t began, episode_began, ended;
};

struct pile *pile_new(const struct model_spec *spec);
void pile_free(struct pile *pile);
void pile_add(struct pile *pile, const double *row);
/* Makes an empty pile stand for the `rows` rows of a sample. */
void pile_adopt(struct pile *pile, const struct sample *sample, uint64_t rows);
/* How many rows `first` has. */
size_t pile_kept(const struct pile *pile);
double pile_weight(const struct pile *pile);
void pile_fade(struct pile *pile, double factor);
/* Gives as many rows as the pile weighs, times `part`: the real ones if it has them all, and else
 * stand-ins with the same mean and covariance. Returns how many. */
uint64_t pile_replay(const struct pile *pile, double part, pile_sink *sink, void *context);
void pile_archive(struct pile *pile, struct archive *archive);
void pile_reorder(struct pile *pile, const size_t *from);

#endif
