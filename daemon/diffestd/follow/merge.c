#include "follow/merge.h"

#include "follow/upkeep.h"
#include "row/router.h"
#include "row/stream.h"

#include <sys/param.h>

/* The files in hand may together run this many bytes ahead of the front, which keeps the open
 * periods well within their limits. Each still gets about a line. */
enum { LEAD_BYTES = QUANTUM_MOST, LEAST_BYTES = 64 };
/* While the periods have room the lead may be this many times as long, so that each of many files
 * gets up to a page. Less is not worth a turn, which looks at every file and unit. */
enum { ROOMY_LEADS = 8, PAGE_BYTES = 4096 };

static void stand_at(struct merge *merge, struct tails *tails, double time)
{
    if (!merge->front)
        merge->front = stream_new(tails->router, NULL, NULL);
    stream_stand_at(merge->front, time);
}

void merge_hold(struct merge *merge, struct tails *tails)
{
    stand_at(merge, tails, -INFINITY);
}

void merge_free(struct merge *merge)
{
    stream_free(merge->front);
    merge->front = NULL;
}

/* Whether the tail is the first of its log, in this turn, to have anything to give. */
static bool is_in_line(const struct merge *merge, const struct tail *tail)
{
    if (!tail->pending || !tail->pattern || !pattern_is_timed(tail->pattern) ||
        tail->log->turn == merge->turn)
        return false;
    tail->log->turn = merge->turn;
    return true;
}

static size_t first_of_its_log(const struct tails *tails, size_t index)
{
    size_t i = 0;
    while (i < index &&
           !(tails->items[i]->pending && tail_precedes(tails->items[i], tails->items[index])))
        i++;
    return i;
}

static size_t share_of_lead(const struct router *router, size_t in_hand)
{
    size_t share = LEAD_BYTES / in_hand + LEAST_BYTES;
    return share >= PAGE_BYTES || router_crowded(router) ? share
                                                         : MIN(ROOMY_LEADS * share, PAGE_BYTES);
}

static struct portion choose_earliest(struct merge *merge, struct tails *tails)
{
    struct portion portion = {tails->count, LEAD_BYTES, false};
    double earliest = INFINITY;
    size_t in_hand = 1;
    merge->turn++;
    for (size_t i = 0; i < tails->count; i++) {
        struct tail *tail = tails->items[i];
        if (!is_in_line(merge, tail))
            continue;
        double time = tail_next_time(tails, tail);
        upkeep_spare_descriptor(tails, tail);
        portion.backlog = portion.index < tails->count;
        in_hand += portion.backlog && tail->mark.offset;
        if (time < earliest) {
            earliest = time;
            portion.index = i;
        }
    }
    if (portion.index == tails->count) {
        if (merge->front)
            stream_set_backlog(merge->front, false);
        return portion;
    }
    /* One that shows no time may need the header of the file that its name comes after. */
    if (!isfinite(earliest) && tails->items[portion.index]->role == ROLE_READ)
        portion.index = first_of_its_log(tails, portion.index);
    stand_at(merge, tails, earliest);
    bool periods = stream_reached(merge->front) < INFINITY;
    if (periods)
        portion.bytes = share_of_lead(tails->router, in_hand);
    return portion;
}

struct portion merge_choose(struct merge *merge, struct tails *tails, const struct pattern *pattern)
{
    if (pattern_is_timed(pattern))
        return choose_earliest(merge, tails);
    size_t i = 0;
    while (i < tails->count && !(tails->items[i]->pending && tails->items[i]->pattern == pattern))
        i++;
    return (struct portion){i, QUANTUM_MOST, false};
}
