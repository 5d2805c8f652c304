#include "signal/chart.h"

#include "signal/running.h"

/* Periods over which misfits are averaged. Real units wander with their surroundings for hours, so
 * a shorter time finds no small fault sooner at the same rate of false alerts. */
static const double AVERAGE_TIME = 48;
/* One wild reading moves that average no more than a misfit of this size. */
static const double CLIP = 2.4;
/* The average shows a fault at this many times its usual size, and so much more for each unit, as
 * each adds to the alerts that come by chance. */
static const double RAISE = 4.4;
static const double RAISE_PER_UNIT = 0.011;
/* A unit that leans the way that many have just gone needs up to this share less evidence. */
static const double MOST_EASING = 0.25;
/* It must also be this many standard errors, were the misfits independent, or a fleet of quiet
 * sensors would raise alerts by chance. */
static const double CHANCE_ERRORS = 6.5;
/* A unit's own history holds few independent averages, so the rest of its usual size is the
 * fleet's. */
static const double OWN_SHARE = 0.33;
/* That size is followed over so many periods, and no average counts for over this multiple of it,
 * so that faults too small to be found do not hide the next ones. */
static const double USUAL_TIME = 900;
static const double USUAL_CLIP = 2.2;
/* Before so many periods a chart knows too little of what is usual to judge. */
static const double LEARNING_PERIODS = 60;
/* Misfits beyond the slack add up to a gross fault: in three periods at the soonest, so that one
 * bad reading or a short hitch raises nothing. */
static const double GROSS_SLACK = 6;
static const double GROSS_CLIP = 16;
static const double GROSS = 23;
/* A unit is noisy when its misfits jump by this many times their usual steps. */
static const double NOISY = 3.5;
/* A fault has ended after so many sound periods, or sooner once the evidence for that, as a
 * logarithm of odds, is overwhelming. Misfits count for it up to a size. */
static const double RECOVERY_TIME = 10;
static const double RECOVERY_EVIDENCE = 55;
static const double RECOVERY_CLIP = 6;
/* Periods over which the size of a fault is averaged. */
static const double FAULT_TIME = 24;

static double usual_size(const struct chart *chart, const struct standard *standard)
{
    return OWN_SHARE * chart->of.usual + (1 - OWN_SHARE) * standard->usual;
}

bool chart_ready(const struct chart *chart)
{
    return chart->of.periods > LEARNING_PERIODS;
}

static void excursion_add(struct excursion *excursion, const struct misfit *misfit)
{
    double count = ++excursion->periods;
    follow(&excursion->misfit, clip(misfit->scaled, RECOVERY_CLIP), count, FAULT_TIME);
    follow(&excursion->excess, misfit->excess, count, FAULT_TIME);
    follow(&excursion->expected, misfit->expected, count, FAULT_TIME);
}

static bool is_less(const struct excursion *excursion, double share)
{
    return fabs(excursion->excess) < share * excursion->expected;
}

/* A gross misfit starts the stretch anew, so that an outage is not dated from a slight lean. */
static void lean(const struct chart *chart, struct excursion *excursion,
                 const struct misfit *misfit, double way)
{
    double sum = excursion->sum + way * clip(misfit->scaled, CLIP) - chart->of.spread;
    bool sudden = way * misfit->gross > GROSS_CLIP && way * chart->of.gross <= 0;
    if (sum <= 0 || !excursion->periods || sudden)
        *excursion = (struct excursion){.start = misfit->period, .usual = chart->of.usual};
    if (sum > 0) {
        excursion->sum = sum;
        excursion_add(excursion, misfit);
    }
}

static void recover(struct chart *chart)
{
    chart->state = CHART_SOUND;
    chart_discount(chart, 0);
    chart->of.low = chart->of.high = (struct excursion){0};
    chart->of.jitter = chart->of.usual_jitter;
}

/* A sequential test of "as it used to be" against "as it has been since the fault". */
static bool has_recovered(struct chart_numbers *of, const struct misfit *misfit)
{
    struct excursion *fault = &of->fault;
    /* The fault may be an offset or a gain. Whichever would show less now is tested. */
    double share = fmin(fabs(misfit->expected / fault->expected), 1);
    double due = misfit->excess != 0 ? fabs(fault->excess * share * misfit->scaled / misfit->excess)
                                     : fabs(fault->misfit * share);
    due = fmin(due, RECOVERY_CLIP);
    double found = clip(fault->excess > 0 ? misfit->scaled : -misfit->scaled, RECOVERY_CLIP);
    /* A gross misfit the other way is no sign of health. */
    of->recovery =
        fabs(misfit->gross) > GROSS_CLIP ? 0 : fmax(of->recovery + due * (due / 2 - found), 0);
    if (!of->recovery)
        excursion_add(fault, misfit);
    return of->recovery > fmin(RECOVERY_TIME * pow(fault->misfit, 2) / 2, RECOVERY_EVIDENCE);
}

static void follow_average(struct chart *chart, const struct misfit *misfit,
                           const struct standard *standard)
{
    struct chart_numbers *of = &chart->of;
    /* Half way from the fleet's scale to the unit's own, which is the less sure of the two. */
    double own = of->periods > FAULT_TIME ? sqrt(MEAN_TO_SD * of->spread) : 1;
    of->average += (clip(own > 0 ? misfit->scaled / own : 0, CLIP) - of->average) / AVERAGE_TIME;
    of->unclipped += (clip(misfit->scaled, 2 * GROSS_CLIP) - of->unclipped) / AVERAGE_TIME;
    double size = fabs(of->average);
    if (of->periods < 3 * AVERAGE_TIME) /* it started at 0, and has yet to reach its full size */
        size /= sqrt(1 - exp(-2 * of->periods / AVERAGE_TIME));
    if (chart_ready(chart))
        size = fmin(size, USUAL_CLIP * usual_size(chart, standard));
    if (chart->state == CHART_SOUND)
        follow(&of->usual, size, of->periods, USUAL_TIME);
}

static void follow_noise(struct chart *chart, const struct misfit *misfit)
{
    struct chart_numbers *of = &chart->of;
    double step = fabs(misfit->scaled - of->last);
    double most = chart_ready(chart) ? 2 * NOISY * of->usual_jitter : INFINITY;
    follow(&of->jitter, fmin(step, most), of->periods, FAULT_TIME);
    follow(&of->noise, MEAN_TO_SD * M_SQRT1_2 * fabs(misfit->excess - of->last_excess), of->periods,
           FAULT_TIME);
    of->last = misfit->scaled;
    of->last_excess = misfit->excess;
    if (chart->state != CHART_SOUND)
        return;
    follow(&of->usual_jitter, fmin(step, 2 * CLIP), of->periods, USUAL_TIME);
    follow(&of->spread, fabs(clip(misfit->scaled, CLIP)), of->periods, USUAL_TIME);
}

void chart_add(struct chart *chart, const struct misfit *misfit, const struct standard *standard)
{
    struct chart_numbers *of = &chart->of;
    of->periods++;
    of->age += misfit->moved;
    lean(chart, &of->high, misfit, 1);
    lean(chart, &of->low, misfit, -1);
    follow_average(chart, misfit, standard);
    follow_noise(chart, misfit);
    double gross = of->gross + clip(misfit->gross, GROSS_CLIP);
    of->gross = clip(gross - clip(gross, GROSS_SLACK), 2 * GROSS);
    if (chart->state == CHART_OFF
            ? has_recovered(of, misfit) || is_less(&of->fault, standard->trifle / 2)
            : chart->state && of->jitter < sqrt(NOISY) * of->usual_jitter)
        recover(chart);
}

/* The evidence of a shift as a share of its threshold, with its sign. */
static double shift(const struct chart *chart, const struct standard *standard)
{
    const struct chart_numbers *of = &chart->of;
    bool gross = fabs(of->gross) > GROSS;
    const struct excursion *lean = (gross ? of->gross : of->average) > 0 ? &of->high : &of->low;
    if (is_less(lean, standard->trifle))
        return 0;
    if (gross)
        return 2 * of->gross / GROSS;
    double threshold = (RAISE + RAISE_PER_UNIT * standard->units) * usual_size(chart, standard);
    double chance = CHANCE_ERRORS * sqrt(MEAN_TO_SD * of->spread / (2 * AVERAGE_TIME));
    /* The average cannot pass CLIP, and a unit that wanders widely must still be able to fail. */
    threshold = fmax(CLIP * tanh(threshold / CLIP), chance);
    double tide = fabs(standard->tide);
    threshold *= standard->tide * of->average < 0 ? 1 + tide : 1 / (1 + fmin(tide, MOST_EASING));
    return lean->periods > 0 && threshold > 0 ? of->average / threshold : 0;
}

double chart_alarm(const struct chart *chart, const struct standard *standard)
{
    if (chart->state != CHART_SOUND || !chart_ready(chart))
        return 0;
    return fmax(fabs(shift(chart, standard)), chart->of.jitter / (NOISY * chart->of.usual_jitter));
}

void chart_raise(struct chart *chart, const struct standard *standard, double period)
{
    struct chart_numbers *of = &chart->of;
    double way = shift(chart, standard);
    of->fault = way > 0 ? of->high : of->low;
    chart->state = fabs(way) > 1 ? CHART_OFF : CHART_NOISY;
    if (chart->state == CHART_NOISY)
        of->fault.start = period - FAULT_TIME / 2;
    /* The fault is no part of what is usual, from its start on. */
    of->usual = fmin(of->usual, of->fault.usual);
    of->age = of->recovery = 0;
}

void chart_discount(struct chart *chart, double share)
{
    chart->of.average *= share;
    chart->of.unclipped *= share;
    chart->of.gross *= share;
}

void chart_archive(struct chart *chart, struct archive *archive)
{
    size_t state = chart->state;
    archive_size(archive, &state, CHART_NOISY);
    chart->state = (enum chart_state)state;
    archive_record(archive, &chart->of, sizeof chart->of);
}
