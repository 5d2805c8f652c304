#include "model/wild/internal.h"

#include "base/memory.h"
#include "math/vector.h"
#include "model/type.h"

#include <math.h>
#include <stdlib.h>

enum {
    RUN = 8,          /* wild rows without a break, which may be a step */
    LASTING = 256,    /* so many are one, if they also make LASTING_SHARE of all */
    EPISODE_GAP = 32, /* rows between the starts of two episodes: any closer are one flaky burst */
    RECURRING = 3,    /* episodes, if their rows make RECURRING_SHARE of those since the first */
    FREQUENT = 8,     /* episodes, however far apart */
    REPEATED = 3,     /* equal values, which are no coincidence */
    MANY = 32,        /* wild rows, which are no exception if they weigh MANY_SHARE of the rest */
};
static const double LASTING_SHARE = 0.05, RECURRING_SHARE = 0.001, MANY_SHARE = 0.5;
/* Rows of one kind lie within this factor of each other's distance. */
static const double BAND = 8;
/* In times the ordinary magnitude: next to nothing, and the most that any peak reads. */
static const double NOTHING = 0.1, MOST_PEAK = 1e9;
/* Next to nothing is a machine that is off if it makes this part of the rows, else a dropout. */
static const double OFF_SHARE = 0.02;

void screen_gauge(const struct screen *screen, struct gauge *gauge)
{
    gauge_init(gauge, screen->spec, screen->trial ? screen->before : screen->target.sample,
               screen->target.resolution, true, screen->reach);
}

/* Piles. */

void screen_unlist(struct screen *screen, const struct pile *pile)
{
    size_t kept = 0;
    for (size_t i = 0; i < screen->pile_count; i++)
        if (screen->piles[i] != pile)
            screen->piles[kept++] = screen->piles[i];
    screen->pile_count = kept;
}

struct pile *screen_new_pile(struct screen *screen, size_t column)
{
    if (screen->pile_count == SCREEN_PILES) {
        struct pile *least = screen->piles[screen->piles[0] == screen->trial];
        for (size_t i = 0; i < SCREEN_PILES; i++)
            if (screen->piles[i] != screen->trial && screen->piles[i]->rows < least->rows)
                least = screen->piles[i];
        screen->dropped += least->rows;
        screen_unlist(screen, least);
        pile_free(least);
    }
    struct pile *pile = screen->piles[screen->pile_count++] = pile_new(screen->spec);
    pile->column = column;
    pile->exact = true;
    return pile;
}

void screen_add(struct screen *screen, struct pile *pile, const double *row, uint64_t number)
{
    bool broken = screen->calm > pile->ended;
    if (!pile->rows) {
        pile->began = number;
        vector_copy(pile->farthest, row, screen->width);
    }
    if (!pile->episodes || (broken && number >= pile->episode_began + EPISODE_GAP)) {
        pile->episodes++;
        pile->episode_began = number;
    }
    pile->streak = broken ? 1 : pile->streak + 1;
    pile->ended = number;
    pile->exact &= row[pile->column] == pile->farthest[pile->column];
    pile_add(pile, row);
    screen_unlist(screen, pile);
    screen->piles[screen->pile_count++] = pile;
}

static bool same_kind(struct stray a, struct stray b)
{
    return a.away < BAND * b.away && b.away < BAND * a.away;
}

/* A repeated value keeps a pile to itself, so that it cannot come in with real peaks. */
static struct pile *pile_for(const struct screen *screen, const struct gauge *gauge,
                             const double *row, struct stray stray)
{
    struct pile *found = NULL;
    for (size_t i = 0; i < screen->pile_count; i++) {
        struct pile *pile = screen->piles[i];
        double gap = fabs(row[pile->column] - pile->farthest[pile->column]);
        if (pile->column == stray.column && pile->exact && gap == 0)
            return pile;
        if (stray.code)
            continue;
        struct stray other = gauge_measure(gauge, pile->farthest);
        bool apart =
            pile->exact &&
            (other.code || (pile->rows >= REPEATED && gap * gauge->scale[pile->column] > BAND));
        if (!apart && same_kind(stray, other))
            found = pile;
    }
    return found;
}

static void add_measured(struct screen *screen, const struct gauge *gauge, struct pile *pile,
                         const double *row, uint64_t number)
{
    screen_add(screen, pile, row, number);
    if (gauge_measure(gauge, row).away > gauge_measure(gauge, pile->farthest).away)
        vector_copy(pile->farthest, row, screen->width);
}

struct pile *screen_file(struct screen *screen, const struct gauge *gauge, const double *row,
                         uint64_t number)
{
    struct stray stray = gauge_measure(gauge, row);
    struct pile *pile = pile_for(screen, gauge, row, stray);
    if (!pile)
        pile = screen_new_pile(screen, stray.column);
    add_measured(screen, gauge, pile, row, number);
    return pile;
}

/* Verdicts. */

static double magnitudes(const struct gauge *gauge, const struct pile *pile)
{
    return pile->farthest[pile->column] / gauge_magnitude(gauge, pile->column);
}

/* Whether the pile is one value that is not a measurement. A kettle's 2000 can lie further out than
 * a thermometer's 65535, so distance cannot tell. Digits can, and so can noise: a field that has
 * some loses it only when a load is switched or a limit is met, and neither changes its sign. */
static bool stuck(const struct gauge *gauge, const struct pile *pile)
{
    double size = magnitudes(gauge, pile);
    if (!pile->exact)
        return false;
    if (gauge_measure(gauge, pile->farthest).code || fabs(size) > MOST_LOAD)
        return true;
    if (!gauge->varies[pile->column])
        return false;
    if (size >= 0 && size < NOTHING)
        return pile_weight(pile) < OFF_SHARE * gauge->sample->weight;
    return gauge->spec->type->screening != SCREEN_FIELDS || size < 0;
}

/* An episode that rises slowly starts a pile of its own, and only its peak shows its kind. So
 * earlier piles of that kind count as its episodes too. */
static bool recurs(const struct screen *screen, const struct gauge *gauge, const struct pile *pile)
{
    struct stray peak = gauge_measure(gauge, pile->farthest);
    uint64_t episodes = pile->episodes, rows = pile->rows, began = pile->began;
    for (size_t i = 0; i < screen->pile_count && !pile->exact; i++) {
        const struct pile *other = screen->piles[i];
        if (other->exact || other->episode_began + EPISODE_GAP > pile->began ||
            other->ended >= pile->began || !same_kind(peak, gauge_measure(gauge, other->farthest)))
            continue;
        episodes += other->episodes;
        rows += other->rows;
        began = other->began < began ? other->began : began;
    }
    bool dense = (double)rows >= RECURRING_SHARE * (double)(pile->ended - began);
    return episodes >= (dense ? RECURRING : FREQUENT);
}

/* A field that starts at rest, as solar power does at night, has not yet shown its range. */
static bool is_among_many(const struct screen *screen, const struct gauge *gauge,
                          const struct pile *pile)
{
    uint64_t rows = 0;
    double weight = 0;
    for (size_t i = 0; i < screen->pile_count; i++) {
        const struct pile *other = screen->piles[i];
        rows += other->exact ? 0 : other->rows;
        weight += other->exact ? 0 : pile_weight(other);
    }
    return !pile->exact && pile->rows >= RUN && rows >= MANY &&
           weight >= MANY_SHARE * gauge->sample->weight;
}

enum verdict_on_pile { PILE_ASIDE, PILE_TRIAL, PILE_STEP, PILE_PEAKS };

static enum verdict_on_pile verdict_on(const struct screen *screen, const struct gauge *gauge,
                                       const struct pile *pile)
{
    if (stuck(gauge, pile))
        return PILE_ASIDE;
    if (pile->streak >= LASTING && (double)pile->streak >= LASTING_SHARE * gauge->sample->weight)
        return PILE_STEP;
    if (fabs(magnitudes(gauge, pile)) > MOST_PEAK)
        return PILE_ASIDE;
    if (is_among_many(screen, gauge, pile) || recurs(screen, gauge, pile))
        return PILE_PEAKS;
    return pile->streak >= RUN && pile->ended > screen->calm ? PILE_TRIAL : PILE_ASIDE;
}

void screen_end_trial(struct screen *screen, bool undo)
{
    struct pile *pile = screen->trial;
    screen->trial = NULL;
    screen->sieve_until = 0;
    sample_free(screen->before);
    free(screen->before);
    screen->target.unmark(screen->target.context, undo);
    if (!undo) {
        screen_unlist(screen, pile);
        pile_free(pile);
    }
}

static void begin_trial(struct screen *screen, struct pile *pile)
{
    screen->before = memory_new(1, sizeof *screen->before);
    sample_init(screen->before, screen->width, screen->target.sample->detail);
    sample_copy(screen->before, screen->target.sample);
    screen->target.mark(screen->target.context);
    /* Off the list meanwhile, so that it does not fade by its own rows. */
    screen_unlist(screen, pile);
    screen->target.take_pile(screen->target.context, pile);
    screen->trial = screen->piles[screen->pile_count++] = pile;
}

static void admit(struct screen *screen, struct pile *pile)
{
    if (pile == screen->trial) {
        screen_end_trial(screen, false);
        return;
    }
    screen_unlist(screen, pile);
    screen->target.take_pile(screen->target.context, pile);
    screen->sieve_until = 0;
    pile_free(pile);
}

/* Returns whether the pile is now in for good. */
static bool decide(struct screen *screen, const struct gauge *gauge, struct pile *pile)
{
    bool ordinary = !stray_wild(gauge_measure(gauge, pile->farthest));
    enum verdict_on_pile verdict = ordinary ? PILE_PEAKS : verdict_on(screen, gauge, pile);
    if (verdict == PILE_ASIDE || (!screen->trial && !ordinary && early_replace_code(screen, pile)))
        return false;
    if (verdict == PILE_TRIAL) {
        if (!screen->trial)
            begin_trial(screen, pile);
        return false;
    }
    if (verdict == PILE_PEAKS)
        gauge_stretch(gauge, pile->farthest, screen->reach);
    admit(screen, pile);
    return true;
}

void screen_reconsider(struct screen *screen)
{
    struct gauge gauge;
    for (size_t i = 0; i < screen->pile_count && !screen->trial && !screen->early;) {
        if (i == 0)
            screen_gauge(screen, &gauge);
        i = decide(screen, &gauge, screen->piles[i]) ? 0 : i + 1;
    }
}

/* Rows. */

/* Whether a wild row is ordinary once the rows on trial count. */
static bool follows_trial(const struct screen *screen, const double *row)
{
    struct gauge gauge;
    gauge_init(&gauge, screen->spec, screen->target.sample, screen->target.resolution, true,
               screen->reach);
    return !stray_wild(gauge_measure(&gauge, row));
}

static void judge(struct screen *screen, const double *row)
{
    struct gauge gauge;
    screen_gauge(screen, &gauge);
    struct stray stray = gauge_measure(&gauge, row);
    if (!stray_wild(stray)) {
        bool grew = gauge_stretch(&gauge, row, screen->reach);
        if (screen->trial)
            screen_end_trial(screen, true);
        screen->calm = screen->number;
        screen->target.take(screen->target.context, row, 1);
        if (grew)
            screen_reconsider(screen);
        return;
    }
    struct pile *pile = screen->trial;
    if (pile && !stray.code && follows_trial(screen, row))
        add_measured(screen, &gauge, pile, row, screen->number);
    else
        pile = screen_file(screen, &gauge, row, screen->number);
    if (pile == screen->trial)
        screen->target.take(screen->target.context, row, 1);
    if ((!screen->trial || pile == screen->trial) && decide(screen, &gauge, pile))
        screen_reconsider(screen);
}

/* The sieve is renewed at row numbers that do not depend on how rows are batched. Returns how many
 * rows it passed. */
static size_t pass_plain(struct screen *screen, const double *rows, size_t count)
{
    uint64_t number = screen->number, period = 1;
    if (number >= screen->sieve_until && !screen->trial) {
        while (period < 1024 && 8 * period <= number)
            period *= 2;
        if (number % period == 0)
            screen_reconsider(screen);
        struct gauge gauge;
        screen_gauge(screen, &gauge);
        sieve_fill(screen->sieve, &gauge);
        screen->sieve_until = number - number % period + period;
    }
    if (screen->trial || screen->early)
        return 0;
    if (count > screen->sieve_until - number)
        count = (size_t)(screen->sieve_until - number);
    count = sieve_pass(screen->sieve, screen->width, rows, count);
    if (count) {
        screen->calm = screen->number += count;
        screen->target.take(screen->target.context, rows, count);
    }
    return count;
}

void screen_feed(struct screen *screen, const double *rows, size_t count)
{
    while (count) {
        size_t done = screen->early ? 0 : pass_plain(screen, rows, count);
        if (!done) {
            screen->number += done = 1;
            (screen->early ? early_pass : judge)(screen, rows);
        }
        rows += done * screen->width;
        count -= done;
    }
}

void screen_pass(struct screen *screen, const double *rows, size_t count)
{
    if (screen->opening) {
        size_t room = OPENING_ROWS - (size_t)screen->number, part = count < room ? count : room;
        /* Taken only now, it lies apart from what lasts, where it would leave a hole. */
        screen->opening =
            memory_resize(screen->opening, OPENING_ROWS * screen->width, sizeof(double));
        vector_copy(screen->opening + screen->number * screen->width, rows, part * screen->width);
        screen_feed(screen, rows, part);
        if (screen->opening && part == room)
            early_second_look(screen);
        rows += part * screen->width;
        count -= part;
    }
    screen_feed(screen, rows, count);
}
