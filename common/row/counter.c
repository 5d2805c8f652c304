#include "row/counter.h"

#include <math.h>

/* So many late lines mean that the clock was set back, or that one stamp was wild. */
enum { SET_BACK_LINES = 3 };
/* An increase over so many usual steps would be a spike, unless it is divided by the time. */
enum { GAP_STEPS = 4 };
/* A reset and a wrap may follow each other. So many falls with no rise are no running total's. */
enum { MOST_FALLS = 3 };
/* Seconds. Lines that arrive closer than this were waiting somewhere. */
static const double burst = 0.1;

const struct refusal counter_starts = {REJECT_MISSING_VALUE, NULL,
                                       "no earlier total to compare with"};
static const struct refusal late = {REJECT_LATE, NULL, "not later than the last total"};
static const struct refusal falling = {
    REJECT_INVALID_VALUE, NULL, "it keeps falling, and `increase_of` needs a total that rises"};
static const struct refusal untimely = {
    REJECT_BAD_TIME, NULL, "the lines came together, so `per` needs the input's `time` field"};

/* A fall is a reset or a wrap, and how much was counted around it is unknown. Some devices also
 * report 0 while they start and then their old total, which is no rise. */
static bool rises_plainly(struct counter *counter, double total)
{
    double fell_from = counter->fell_from;
    if (total < counter->total) {
        counter->fell_from = fmax(fell_from, counter->total);
        counter->falls += counter->falls < MOST_FALLS;
        return false;
    }
    if (total > counter->total) {
        counter->fell_from = 0;
        counter->falls = 0;
    }
    return fell_from == 0 || total < fell_from;
}

/* A gap moves the usual step only a little, so that a slower pace is learned and an outage is not.
 */
static bool ends_gap(struct counter *counter, double seconds)
{
    double longest = counter->usual > 0 ? GAP_STEPS * counter->usual : INFINITY;
    counter->usual += (fmin(seconds, longest) - counter->usual) / (counter->usual > 0 ? 4 : 1);
    return seconds > longest;
}

const struct refusal *counter_step(struct counter *counter, double total, double time, bool stamped,
                                   double per, double *increase)
{
    double seconds = time - counter->time;
    bool behind = counter->started && stamped && (seconds < 0 || (seconds == 0 && per > 0));
    if (behind && (seconds == 0 || ++counter->late < SET_BACK_LINES))
        return &late;
    if (!counter->started || behind) {
        *counter = (struct counter){.started = true, .total = total, .time = time};
        return &counter_starts;
    }
    bool hurried = !stamped && !(seconds >= burst);
    if (hurried && per > 0 && total == counter->total)
        return &untimely;
    bool timely = !hurried && !counter->hurried;
    bool gap = timely && seconds > 0 && ends_gap(counter, seconds);
    bool plain = rises_plainly(counter, total);
    *increase = (total - counter->total) * (per > 0 ? per / seconds : 1);
    counter->total = total;
    counter->time = time;
    counter->hurried = hurried;
    counter->late = 0;
    if (counter->falls == MOST_FALLS)
        return &falling;
    if (hurried && per > 0)
        return &untimely;
    return plain && (per > 0 ? timely : !gap) ? NULL : &counter_starts;
}

void counter_archive(struct counter *counter, struct archive *archive)
{
    archive_flag(archive, &counter->started);
    archive_flag(archive, &counter->hurried);
    archive_numbers(archive, &counter->total, 1);
    archive_numbers(archive, &counter->time, 1);
    archive_numbers(archive, &counter->fell_from, 1);
    archive_numbers(archive, &counter->usual, 1);
    archive_size(archive, &counter->late, SET_BACK_LINES);
    archive_size(archive, &counter->falls, MOST_FALLS);
}
