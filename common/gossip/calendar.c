/* The fleet's calendar, by which every node cuts arrival times alike. It decides nothing about who
 * is alive or which message is new.
 *
 * A node takes the median of its own calendar and its live neighbours'. That is its vote, which is
 * as strong as the calendars that agree with it. It follows the strongest vote that it hears, so a
 * node with one neighbour has that one's wider view. Votes rest on machines' calendars alone, never
 * on other votes, so no error can circle. */
#include "gossip/state.h"

#include "base/calendar.h"
#include "base/memory.h"

#include <stdlib.h>

/* Heartbeats carry the calendar so many times after a change, since some are lost, and otherwise
 * once in so many, since clocks drift. */
enum { REPEATS = 3, ROUTINE = 32 };

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

static bool may_vote(const struct gossip *gossip, const struct peer *peer)
{
    return peer->alive && peer->calendar.support && gossip_trusts(gossip, peer->name);
}

/* Of two with equal claims, the later: a machine with no battery falls behind. But none runs
 * decades ahead of a sound one by that cause. */
static bool wins_tie(double epoch, double other)
{
    return fabs(epoch - other) > CALENDAR_LONGEST_GAP ? epoch < other : epoch > other;
}

static void cast_vote(const struct gossip *gossip, struct calendar_vote *vote)
{
    double epochs[GOSSIP_PEERS + 1] = {vote->own};
    size_t count = 1, first = 0;
    for (size_t i = 0; i < gossip->peers.count; i++) {
        const struct peer *peer = gossip->peers.slots[i].value;
        if (may_vote(gossip, peer))
            epochs[count++] = peer->calendar.own;
    }
    qsort(epochs, count, sizeof *epochs, compare_numbers);
    /* After a power cut, most may be in 1970. */
    while (calendar_is_set(epochs[count - 1] + gossip->now) &&
           !calendar_is_set(epochs[first] + gossip->now))
        first++;
    double lower = epochs[(first + count - 1) / 2], upper = epochs[(first + count) / 2];
    vote->median = wins_tie(lower, upper) ? lower : upper;
    vote->support = 0;
    for (size_t i = first; i < count; i++)
        vote->support += fabs(epochs[i] - vote->median) <= CALENDAR_SLACK;
}

static bool is_stronger(const struct calendar_vote *vote, const struct calendar_vote *other,
                        double now)
{
    if (calendar_is_set(vote->median + now) != calendar_is_set(other->median + now))
        return calendar_is_set(vote->median + now);
    return vote->support != other->support ? vote->support > other->support
                                           : wins_tie(vote->median, other->median);
}

static void elect(struct gossip *gossip)
{
    struct calendar_vote before = gossip->calendar;
    cast_vote(gossip, &gossip->calendar);
    if (fabs(gossip->calendar.median - before.median) > CALENDAR_SLACK ||
        gossip->calendar.support != before.support)
        calendar_announce(gossip);
    const struct calendar_vote *best = &gossip->calendar;
    for (size_t i = 0; i < gossip->peers.count; i++) {
        const struct peer *peer = gossip->peers.slots[i].value;
        if (may_vote(gossip, peer) && is_stronger(&peer->calendar, best, gossip->now))
            best = &peer->calendar;
    }
    /* Delays on the way must not make it jitter. */
    double skew = gossip->calendar.own - best->median;
    if (fabs(skew) <= CALENDAR_SLACK)
        gossip->skew = 0;
    else if (fabs(skew - gossip->skew) > CALENDAR_SLACK / 2)
        gossip->skew = skew;
}

void calendar_announce(struct gossip *gossip)
{
    gossip->calendar_repeats = REPEATS;
}

void gossip_set_calendar(struct gossip *gossip, double calendar, double now)
{
    bool stepped = !(fabs(calendar - now - gossip->calendar.own) <= CALENDAR_SLACK);
    gossip->calendar.own = calendar - now;
    if (!stepped && gossip->calendar.support)
        return;
    gossip->now = now;
    elect(gossip);
    calendar_announce(gossip);
    if (gossip->degree)
        gossip->beat_due = now;
}

double gossip_skew(const struct gossip *gossip)
{
    return gossip->skew;
}

void calendar_receive(struct gossip *gossip, struct peer *peer, const struct message *message)
{
    if (!message->calendar.support)
        return;
    peer->calendar = message->calendar;
    peer->calendar.own -= gossip->now;
    peer->calendar.median -= gossip->now;
    elect(gossip);
}

void calendar_write(struct gossip *gossip, struct message *message)
{
    if (!gossip->degree || (!gossip->calendar_repeats && ++gossip->calendar_beats % ROUTINE))
        return;
    gossip->calendar_repeats -= gossip->calendar_repeats > 0;
    message->calendar = gossip->calendar;
    message->calendar.own += gossip->now;
    message->calendar.median += gossip->now;
}

double calendar_skew_of(const struct gossip *gossip, const struct peer *peer)
{
    double skew = peer->calendar.own - (gossip->calendar.own - gossip->skew);
    return !peer->alive || !peer->calendar.support ? NAN : fabs(skew) <= CALENDAR_SLACK ? 0 : skew;
}
