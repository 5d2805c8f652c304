/* Turns one unit's running total into increases. All zeros has seen nothing. */
#ifndef ROW_COUNTER_H
#define ROW_COUNTER_H

#include "input/tally.h"

struct counter {
    bool started;
    bool hurried;       /* its last line came in a burst, so the time of arrival means nothing */
    double total, time; /* of that line */
    double fell_from;   /* the total before a fall, until the next rise; otherwise 0 */
    double usual;       /* seconds between lines; 0 if unknown */
    size_t late;        /* lines running */
    size_t falls;       /* since it last rose */
};

/* The line has set the counter's starting point, and so was of use. */
extern const struct refusal counter_starts;

/* Takes a total at a Unix time, which is its arrival unless `stamped`. Sets the increase, for each
 * `per` seconds if that is not 0, or returns why there is none. */
const struct refusal *counter_step(struct counter *counter, double total, double time, bool stamped,
                                   double per, double *increase);
void counter_archive(struct counter *counter, struct archive *archive);

#endif
