#include "input/intake.h"

#include "input/tally.h"

#include <math.h>

enum {
    WINDOW = 64,
    LEAST_FAULTS = 10, /* fewer may be one torn write */
    RECOVERY = 16,     /* lines taken in a row, which chance all but never gives to a bad input */
    LEAST_FILTERED = 1000, /* in a row; `where` may rightly want one line in hundreds */
    UNUSUAL = 4,           /* times the longest run so far, or the time between refusals */
};
/* Seconds after which refusals are taken to have ended. */
static const double least_memory = 3600;

static bool is_fault(int kind)
{
    return kind != REJECT_UNMATCHED && kind != REJECT_MISSING_FIELD &&
           kind != REJECT_MISSING_VALUE && kind != REJECT_TOO_MANY_INSTANCES;
}

static void shift(struct intake *intake, uint64_t lines)
{
    intake->faults = lines < WINDOW ? intake->faults << lines : 0;
    intake->judged = lines < WINDOW - intake->judged ? intake->judged + lines : WINDOW;
}

static bool is_mostly_faults(const struct intake *intake)
{
    uint64_t faults = (uint64_t)__builtin_popcountll(intake->faults);
    return faults >= LEAST_FAULTS && 2 * faults > intake->judged &&
           (intake->faults & ((1U << RECOVERY) - 1));
}

bool intake_refuse(struct intake *intake, uint64_t taken, int kind, double now)
{
    if (taken != intake->taken) {
        shift(intake, taken - intake->taken);
        /* A run of faults was trouble, and sets no standard. */
        if (intake->run - intake->run_faults > intake->longest)
            intake->longest = intake->run - intake->run_faults;
        intake->run = intake->run_faults = 0;
        intake->taken = taken;
    }
    intake->run++;
    if (now > intake->time) {
        intake->gap = intake->time > 0 ? now - intake->time : 0;
        intake->time = now;
    }
    if (is_fault(kind)) {
        shift(intake, 1);
        intake->faults |= 1;
        intake->run_faults++;
    } else if (intake->run_faults || is_mostly_faults(intake)) {
        return false;
    }
    /* Lines that `where` turns away say least. */
    if (kind == REJECT_UNMATCHED && intake->run > 1 && intake->kind != kind)
        return false;
    intake->kind = kind;
    return true;
}

enum intake_verdict intake_judge(const struct intake *intake, uint64_t taken, double now)
{
    if (now - intake->time > fmax(least_memory, UNUSUAL * intake->gap))
        return INTAKE_SOUND;
    uint64_t least = intake->kind == REJECT_UNMATCHED ? LEAST_FILTERED : INTAKE_LEAST_MISSING;
    if (taken == intake->taken && intake->run > UNUSUAL * intake->longest &&
        (intake->run >= least || intake->run_faults >= LEAST_FAULTS))
        return INTAKE_ALL_REFUSED;
    struct intake since = *intake;
    shift(&since, taken - intake->taken);
    return is_mostly_faults(&since) ? INTAKE_MOSTLY_REFUSED : INTAKE_SOUND;
}
