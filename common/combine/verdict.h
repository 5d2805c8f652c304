/* Steady decisions from wavering probabilities. */
#ifndef COMBINE_VERDICT_H
#define COMBINE_VERDICT_H

#include "combine/estimator.h"

/* How one of an instance's parameters stands to a member's. Zeroed, nothing is known. */
struct relation {
    double since, leaning_since;
    float probability; /* of being in one group */
    uint16_t group;    /* the member's, from 1; 0 if it has no such parameter */
    unsigned verdict : 2, leaning : 2;
    bool faint : 1;            /* the member says too little, or too long ago, to be found alike */
    bool noticed : 1;          /* `since` is set */
    bool joined : 1, left : 1; /* on the instance's own entry: events not yet announced */
};

/* Moves the instance's verdicts on, and sets when to do so next. */
void verdict_review(struct instance *instance);
void verdict_announce(struct instance *instance, const struct step *step);

#endif
