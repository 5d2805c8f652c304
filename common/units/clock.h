/* The age of readings that carry a time. All zeros is unset.
 *
 * An instance has a present, on its readings' own clock: the newest believable stamp, plus the real
 * time since. A reading's age is the present less its stamp. So an old log ages by its own stamps,
 * silence by real time, and a late line moves nothing. */
#ifndef UNITS_CLOCK_H
#define UNITS_CLOCK_H

#include "base/archive.h"

struct unit_clock {
    bool running;   /* a row has had a time */
    bool tentative; /* only one has, and it lay in the future */
    bool live;      /* a row came as it was made, so real time alone has been passing since */
    double present;
    double previous; /* the last row's time */
    double pace;     /* by how much a stamp last moved the present */
    /* Late rows with no timely one among them: their own present, and the real time they cover. */
    bool straying, set_back;
    double stray, stray_span;
};

/* In seconds. */
struct lapse {
    double passed; /* by which to age the instance before it takes the row */
    double late;   /* the row's own age after that */
};

/* `calendar` is the machine's, or NAN if there is none to vouch for a stamp. */
struct lapse unit_clock_read(struct unit_clock *clock, double time, double calendar,
                             double half_life);
/* Lets real time pass. */
void unit_clock_run(struct unit_clock *clock, double seconds);
void unit_clock_archive(struct unit_clock *clock, struct archive *archive);

#endif
