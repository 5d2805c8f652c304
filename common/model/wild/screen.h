/* `outliers: hold`. Wild rows are put in piles of their kind, and a pile is taken in once it proves
 * real: it recurs, it lasts, or later rows make it ordinary. While its rows come without a break
 * they may be a step, so the pile is taken in on trial, and out again if they stop. */
#ifndef MODEL_WILD_SCREEN_H
#define MODEL_WILD_SCREEN_H

#include "model/wild/gauge.h"
#include "model/wild/pile.h"

/* Where passed rows go, and what is known of those that went. */
struct screen_target {
    const struct sample *sample;
    const struct resolution *resolution;
    pile_sink *take;
    void (*take_pile)(void *context, const struct pile *pile);
    void (*restart)(void *context); /* forget every row taken */
    void (*mark)(void *context);
    /* Drops the mark, and if `undo` is set, the rows taken since. */
    void (*unmark)(void *context, bool undo);
    void *context;
};

/* Enough for every order of magnitude and a few error codes. */
enum { SCREEN_PILES = 16 };

struct screen {
    const struct model_spec *spec;
    struct screen_target target;
    size_t width;
    uint64_t number, calm; /* of the newest row, and of the newest ordinary one */

    double *early; /* the rows taken on trust, until there are enough to judge them */
    size_t early_count;
    double *opening; /* the very first rows, for a second look; NULL once that is past */

    struct pile *piles[SCREEN_PILES]; /* the one added to last comes last */
    size_t pile_count;
    uint64_t dropped;      /* rows set aside of which only the count is left */
    struct pile *trial;    /* one of the piles, or NULL */
    struct sample *before; /* the target's sample when the trial began */

    double *reach, *sieve;
    uint64_t sieve_until; /* the row number at which to renew it */
};

void screen_init(struct screen *screen, const struct model_spec *spec, struct screen_target target);
void screen_free(struct screen *screen);
void screen_pass(struct screen *screen, const double *rows, size_t count);
/* Notes that the target takes rows that did not come through here, so none can be taken back. */
void screen_bypass(struct screen *screen);
void screen_fade(struct screen *screen, double factor);
uint64_t screen_set_aside(const struct screen *screen);
/* The newest row set aside, or NULL. */
const double *screen_last(const struct screen *screen);
/* The target's sample comes first. `rows` is how many it and the screen have had. */
void screen_archive(struct screen *screen, struct archive *archive, uint64_t rows);
void screen_reorder(struct screen *screen, const size_t *from);

#endif
