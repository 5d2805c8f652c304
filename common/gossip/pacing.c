#include "gossip/pacing.h"

/* Token buckets: how many publications each holds, and how many it regains in a refresh period. */
static const struct {
    double most, regained;
} allowances[ALLOWANCES] = {
    [ALLOWANCE_LARGE] = {48, 30},
    [ALLOWANCE_PAUSE] = {16, 0.25},
    [ALLOWANCE_END] = {8, 0.25},
};

void pacing_start(struct pacing *pacing)
{
    *pacing = (struct pacing){.input = -INFINITY, .published = -INFINITY};
    for (size_t i = 0; i < ALLOWANCES; i++)
        pacing->full[i] = -INFINITY;
}

void pacing_update(struct pacing *pacing, enum gossip_change change, uint64_t rows, double now)
{
    pacing->pending = change;
    if (rows == pacing->rows)
        return;
    pacing->rows = rows;
    pacing->input_gap = isfinite(pacing->input) ? now - pacing->input : 0;
    pacing->input = now;
}

/* When the pending change qualifies for an allowance, and the allowance has a token. */
static double allowed(const struct pacing *pacing, const struct timing *timing,
                      enum allowance which)
{
    double period = timing->refresh / allowances[which].regained;
    double token = pacing->full[which] - (allowances[which].most - 1) * period;
    double pause = 1.5 * timing->interval;
    if (which == ALLOWANCE_LARGE)
        return pacing->pending == GOSSIP_LARGE ? token : INFINITY;
    /* A slow sensor pauses after every reading, which drains that allowance. The other is kept
     * for a silence that is long by the sensor's own pace. */
    if (which == ALLOWANCE_END)
        pause = fmax(pause, 2.5 * pacing->input_gap);
    return fmax(token, pacing->input + pause);
}

double pacing_due(const struct pacing *pacing, const struct timing *timing)
{
    if (pacing->pending == GOSSIP_UNCHANGED)
        return INFINITY;
    double due = pacing->published + pacing->gap;
    for (enum allowance which = 0; which < ALLOWANCES; which++)
        due = fmin(due, allowed(pacing, timing, which));
    return due;
}

void pacing_published(struct pacing *pacing, const struct timing *timing, double now)
{
    if (now >= pacing->published + pacing->gap) {
        pacing->gap = fmin(2 * fmax(pacing->gap, timing->interval), timing->refresh);
    } else {
        enum allowance which = 0;
        while (which < ALLOWANCES && allowed(pacing, timing, which) > now)
            which++;
        if (which < ALLOWANCES)
            pacing->full[which] =
                fmax(pacing->full[which], now) + timing->refresh / allowances[which].regained;
    }
    pacing->published = now;
    pacing->pending = GOSSIP_UNCHANGED;
}
