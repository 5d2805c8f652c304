/* Steady decisions from wavering probabilities. */
#include "combine/instance.h"

#include "base/memory.h"
#include "combine/traits.h"

#include <math.h>
#include <stdlib.h>

/* One threshold at a half would flap. */
static const double LEAVE_BELOW = 0.05, JOIN_ABOVE = 0.7;
static const double HOLD_INTERVALS = 3;
/* Groups that rest on fewer independent rows form and part with the hour of the day. */
static const double EVENT_ROWS = 50;
/* Of its evidence: how much must be new before it leaves again, or is asked again whether it has.
 */
static const double QUIET_SHARE = 0.5, RETRY_SHARE = 1.0 / 32;

static void decide(struct relation *relation, enum verdict verdict, double now)
{
    if (relation->verdict != verdict || !relation->noticed)
        relation->since = now;
    relation->verdict = verdict;
    relation->noticed = true;
}

static void review_member(struct instance *instance, struct relation *relation)
{
    const struct estimator *estimator = instance->estimator;
    enum verdict leaning = relation->verdict;
    if (relation->probability < LEAVE_BELOW)
        leaning = VERDICT_DIFFERS;
    else if (relation->probability > JOIN_ABOVE && !relation->faint)
        leaning = VERDICT_SHARED;
    if (leaning != relation->leaning)
        relation->leaning_since = estimator->now;
    relation->leaning = leaning;
    decide(relation, relation->verdict, estimator->now);
    if (leaning == relation->verdict)
        return;
    double due = relation->leaning_since + (HOLD_INTERVALS - 0.01) * estimator->interval;
    if (estimator->now >= due)
        decide(relation, leaning, relation->leaning_since);
    else
        instance->verdicts_due = fmin(instance->verdicts_due, due);
}

/* How many of those that have just parted from the instance are still together. 0 unless they
 * outnumber its own side and are a third of the fleet: a group that falls to pieces, or that loses
 * its weaker members one by one, has not been left by those who stay as they were. */
static size_t group_left(struct instance *instance, size_t block, size_t kept)
{
    size_t members = instance->estimator->member_count, compared = 0, largest = 0;
    size_t *sizes = memory_new(members + 1, sizeof *sizes);
    for (size_t m = 0; m < instance->company_count; m++) {
        const struct relation *relation = instance_relation(instance, m, block);
        if (instance->company[m] == instance->member || !relation->group ||
            relation->group > members)
            continue;
        compared++;
        if (relation->parting && ++sizes[relation->group] > largest)
            largest++;
    }
    free(sizes);
    return largest > kept && 3 * largest > compared ? largest : 0;
}

/* A parameter on the edge of a group would cross it again and again. So events alternate, it
 * leaves anew only on evidence of which a good part is new, and never within the natural spread. */
static void note_events(struct instance *instance, size_t block, size_t left, bool joined)
{
    struct relation *own = instance_relation_to(instance, instance->member, block);
    double rows = (double)instance->model.taken, weight = instance->model.sample.weight;
    own->parted = left && own->inside ? (uint16_t)left : joined ? 0 : own->parted;
    if (own->parted && rows >= own->quiet_rows) {
        /* One that drifts stands out only later, so it is asked again now and then. */
        own->left = traits_stand_out(instance, instance->own->blocks[block].parameter);
        own->quiet_rows = (float)(rows + weight * (own->left ? QUIET_SHARE : RETRY_SHARE));
        own->inside = !own->left;
    } else if (!own->inside && (joined || (own->verdict == VERDICT_SHARED && !own->quiet_rows))) {
        own->inside = own->joined =
            instance->estimator->rule->effective_observations(instance) >= EVENT_ROWS ||
            own->quiet_rows;
    }
}

/* When a group parts, the smaller side has left it; when two meet, the smaller has joined. */
static void review_block(struct instance *instance, size_t block)
{
    size_t kept = 0, lost = 0, gained = 0, unsure = 0, others = 0;
    for (size_t m = 0; m < instance->company_count; m++) {
        struct relation *relation = instance_relation(instance, m, block);
        if (instance->company[m] == instance->member)
            continue;
        if (!relation->group || !instance_has_companion(instance, m)) {
            *relation = (struct relation){0};
            continue;
        }
        enum verdict before = relation->verdict;
        review_member(instance, relation);
        bool shared = relation->verdict == VERDICT_SHARED;
        kept += shared && before == VERDICT_SHARED;
        relation->parting = !shared && before == VERDICT_SHARED;
        lost += relation->parting;
        gained += shared && before == VERDICT_DIFFERS;
        unsure += relation->verdict == VERDICT_UNDECIDED;
        others += shared;
    }
    struct relation *own = instance_relation_to(instance, instance->member, block);
    bool left = lost > kept, joined = others && (own->verdict != VERDICT_SHARED || gained > kept);
    own->noticed &= !left && !joined;
    enum verdict verdict = others ? VERDICT_SHARED : VERDICT_UNDECIDED;
    for (size_t m = 0; !others && m < instance->company_count; m++)
        if (instance->company[m] != instance->member &&
            instance_relation(instance, m, block)->verdict == VERDICT_DIFFERS &&
            (!unsure || left || own->verdict == VERDICT_DIFFERS))
            verdict = VERDICT_DIFFERS;
    decide(own, verdict, instance->estimator->now);
    note_events(instance, block, left ? group_left(instance, block, kept) : 0, joined);
}

void verdict_review(struct instance *instance)
{
    instance->verdicts_due = INFINITY;
    for (size_t b = 0; b < instance->own->block_count; b++)
        review_block(instance, b);
}

void verdict_announce(struct instance *instance, const struct step *step)
{
    for (size_t b = 0; b < instance->own->block_count; b++) {
        struct relation *own = instance_relation_to(instance, instance->member, b);
        struct group_event event = {instance->estimator->members[instance->member].value,
                                    instance->own->blocks[b].parameter, false, own->parted};
        if (own->left && step->on_event)
            step->on_event(step->context, &event);
        event.joined = true;
        event.others = 0;
        for (size_t m = 0; own->joined && m < instance->company_count; m++)
            event.others += instance->company[m] != instance->member &&
                            instance_relation(instance, m, b)->verdict == VERDICT_SHARED;
        if (event.others && step->on_event)
            step->on_event(step->context, &event);
        own->parted = own->left ? 0 : own->parted;
        own->left = own->joined = false;
    }
}
