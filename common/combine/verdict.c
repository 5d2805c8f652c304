/* Steady decisions from wavering probabilities. */
#include "combine/instance.h"

#include <math.h>

/* One threshold at a half would flap. */
static const double LEAVE_BELOW = 0.05, JOIN_ABOVE = 0.7;
static const double HOLD_INTERVALS = 3;

static void decide(struct relation *relation, enum verdict verdict, double now)
{
    if (relation->verdict != verdict || !relation->noticed)
        relation->since = now;
    relation->verdict = verdict;
    relation->noticed = true;
}

static void review_member(struct instance *instance, struct relation *relation, bool informed)
{
    const struct estimator *estimator = instance->estimator;
    enum verdict leaning = relation->verdict;
    if (relation->probability < LEAVE_BELOW)
        leaning = VERDICT_DIFFERS;
    else if (relation->probability > JOIN_ABOVE && informed && !relation->faint)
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

/* When a group parts, the smaller side has left it; when two meet, the smaller has joined. */
static void review_block(struct instance *instance, size_t block)
{
    const struct combiner *rule = instance->estimator->rule;
    bool informed =
        !rule->informed || rule->informed(instance, instance->own->blocks[block].factor);
    size_t kept = 0, lost = 0, gained = 0, unsure = 0, others = 0;
    for (size_t m = 0; m < instance->relation_members; m++) {
        struct relation *relation = instance_relation(instance, m, block);
        if (m == instance->member)
            continue;
        if (!relation->group) {
            *relation = (struct relation){0};
            continue;
        }
        enum verdict before = relation->verdict;
        review_member(instance, relation, informed);
        bool shared = relation->verdict == VERDICT_SHARED;
        kept += shared && before == VERDICT_SHARED;
        lost += !shared && before == VERDICT_SHARED;
        gained += shared && before == VERDICT_DIFFERS;
        unsure += relation->verdict == VERDICT_UNDECIDED;
        others += shared;
    }
    struct relation *own = instance_relation(instance, instance->member, block);
    bool left = lost > kept, joined = others && (own->verdict != VERDICT_SHARED || gained > kept);
    own->left |= left;
    own->joined = joined || (own->joined && !left);
    own->noticed &= !left && !joined;
    enum verdict verdict = others ? VERDICT_SHARED : VERDICT_UNDECIDED;
    for (size_t m = 0; !others && m < instance->relation_members; m++)
        if (m != instance->member &&
            instance_relation(instance, m, block)->verdict == VERDICT_DIFFERS &&
            (!unsure || left || own->verdict == VERDICT_DIFFERS))
            verdict = VERDICT_DIFFERS;
    decide(own, verdict, instance->estimator->now);
}

void verdict_review(struct instance *instance)
{
    instance->verdicts_due = INFINITY;
    instance_relation(instance, instance->estimator->member_count - 1, 0);
    for (size_t b = 0; b < instance->own->block_count; b++)
        review_block(instance, b);
}

void verdict_announce(struct instance *instance, const struct step *step)
{
    for (size_t b = 0; b < instance->own->block_count; b++) {
        struct relation *own = instance_relation(instance, instance->member, b);
        bool happened[] = {own->left, own->joined};
        own->left = own->joined = false;
        for (size_t joined = 0; step->on_event && joined < 2; joined++) {
            if (!happened[joined])
                continue;
            struct group_event event = {instance->estimator->members[instance->member].value,
                                        instance->own->blocks[b].parameter, joined, 0};
            for (size_t m = 0; m < instance->relation_members; m++) {
                const struct relation *relation = instance_relation(instance, m, b);
                bool just_lost =
                    relation->verdict == VERDICT_DIFFERS &&
                    own->since - relation->since <= 2 * HOLD_INTERVALS * step->interval;
                event.others += m != instance->member &&
                                (joined ? relation->verdict == VERDICT_SHARED : just_lost);
            }
            step->on_event(step->context, &event);
        }
    }
}
