#include "alert/state.h"

#include "base/digest.h"
#include "base/memory.h"
#include "report/figure.h"

#include <math.h>
#include <stdlib.h>

/* Scatter differs between sound units far more than its standard error says. */
static const double NOISIER = 2;
/* A fleet that has grown by this factor may have shown that the unit is of another make. */
static const double GROWN = 1.25;
/* Two units of three often agree by luck, and so show next to nothing of the natural spread. At
 * this many standard deviations about one sound trio in twenty has an odd unit, as with four units.
 */
static const double TRIO_REACH = 60;

static uint64_t key_of(const struct trait *trait)
{
    return digest_of(trait->parameter, strlen(trait->parameter)) +
           (trait->label ? 3 * digest_of(trait->label, strlen(trait->label)) : 0);
}

static struct oddity oddity_of(const struct trait *trait)
{
    return (struct oddity){key_of(trait), trait->own.value, trait->majority.centre,
                           trait->majority.count};
}

/* As people are told it: a variance as its root. */
static double shown(const struct trait *trait, double value)
{
    return trait->scale == TRAIT_PLAIN  ? value
           : trait->scale == TRAIT_ROOT ? value * value
                                        : exp(value);
}

/* How many times its bound the trait lies from the majority. It is odd above 1. */
static double excess(const struct trait *trait)
{
    double own = shown(trait, trait->own.value), centre = shown(trait, trait->majority.centre);
    double gap = trait->own.value - trait->majority.centre;
    double bound = majority_bound(&trait->majority, trait->own.error), difference = own - centre;
    if (trait->majority.count == 3)
        bound *= TRIO_REACH / trait->majority.reach;
    if (trait->scale == TRAIT_VARIANCE) {
        gap = fmax(gap, 0);
        bound = fmax(bound, log(NOISIER));
        difference *= own + centre;
    }
    double times = gap == 0 ? 0 : fabs(gap) / bound;
    return trait->tolerance > 0 ? fmin(times, fabs(difference) / trait->tolerance) : times;
}

/* An accepted difference is news again once it has doubled, or has gone the other way. */
static bool is_accepted(const struct watched *unit, const struct trait *trait)
{
    for (size_t i = 0; i < unit->accepted_count; i++) {
        const struct oddity *old = &unit->accepted_oddities[i];
        double times = (trait->own.value - trait->majority.centre) / (old->value - old->centre);
        if (old->key == key_of(trait) && times > 0 && times < 2)
            return true;
    }
    return false;
}

static void accept_oddities(struct watched *unit, const struct trait *traits, size_t count)
{
    unit->accepted_count = 0;
    unit->accepted_oddities =
        memory_resize(unit->accepted_oddities, ACCEPTED_ODDITIES, sizeof(struct oddity));
    for (size_t i = 0; i < count && unit->accepted_count < ACCEPTED_ODDITIES; i++) {
        unit->accepting_oddities &= !traits[i].majority.count;
        if (excess(&traits[i]) > 0.5)
            unit->accepted_oddities[unit->accepted_count++] = oddity_of(&traits[i]);
    }
}

/* A wider error or a majority that has failed too is no recovery: the unit itself must come back.
 */
static bool has_recovered(const struct oddity *old, const struct trait *trait)
{
    if (!trait->majority.count || excess(trait) > 0.5)
        return false;
    double gap = old->value - old->centre;
    return (double)trait->majority.count >= GROWN * (double)old->fleet ||
           fabs(shown(trait, old->value) - shown(trait, old->centre)) < trait->tolerance ||
           ((old->value - trait->own.value) / gap > 0.5 &&
            (trait->own.value - trait->majority.centre) / gap < 0.5);
}

static void raise_odd(struct watch *watch, struct watched *unit, const struct trait *trait,
                      double time)
{
    const struct alert *standing = book_find(watch->book, watch_subject(watch, unit), ALERT_ODD);
    double own = shown(trait, trait->own.value), centre = shown(trait, trait->majority.centre);
    double gap = fabs(own - centre);
    struct alert alert = {
        .kind = ALERT_ODD, .parameter = trait->parameter, .size = own - centre, .raised = time};
    watch_raise(watch, unit, alert, "has its %s%s%s%s %s %s since %s: %s, where most units have %s",
                trait->scale == TRAIT_VARIANCE ? "scatter" : trait->parameter,
                trait->label ? " (" : "", trait->label ? trait->label : "", trait->label ? ")" : "",
                figure_rough(gap).text, own < centre ? "low" : "high",
                figure_date(standing ? standing->raised : time).text, figure_value(own, gap).text,
                figure_value(centre, gap).text);
}

/* A shift in level also widens the scatter, so the level is the one to name. */
static const struct trait *worst_of(const struct watched *unit, const struct trait *traits,
                                    size_t count)
{
    const struct trait *worst = NULL;
    double most = 0;
    for (const struct trait *trait = traits; trait < traits + count; trait++) {
        double times = excess(trait), rank = trait->scale == TRAIT_VARIANCE ? 1 - 1 / times : times;
        if (times > 1 && rank > most && !is_accepted(unit, trait)) {
            worst = trait;
            most = rank;
        }
    }
    return worst;
}

void watch_compare(struct watch *watch, const char *unit, const struct trait *traits, size_t count,
                   double time)
{
    struct watched *found = watch_find(watch, unit);
    if (!found || (count && traits->provisional && time - watch->born < DAY))
        return;
    if (found->accepting_oddities)
        accept_oddities(found, traits, count);
    const struct trait *worst = worst_of(found, traits, count);
    bool stands = watch_stands(watch, unit, ALERT_ODD);
    if (worst && (stands || !watch_is_idle(watch, found, time))) {
        /* Recovery is measured from where it was first found. */
        if (!stands || found->oddity.key != key_of(worst))
            found->oddity = oddity_of(worst);
        raise_odd(watch, found, worst, time);
        return;
    }
    for (size_t i = 0; stands && i < count; i++)
        if (key_of(&traits[i]) == found->oddity.key && has_recovered(&found->oddity, &traits[i]))
            watch_withdraw(watch, unit, ALERT_ODD, time);
}
