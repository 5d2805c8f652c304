/* Units of different kinds hide each other's faults in one panel. So a node with more units than
 * one panel holds seats them first as they come, in *unsettled* panels. Once it has seen how they
 * move, each goes to a settled panel of its kind, or makes one with others. */
#ifndef SIGNAL_LIKENESS_H
#define SIGNAL_LIKENESS_H

#include "signal/seating.h"

/* Call before the panels judge a period. Settles the units that are due. */
void likeness_note(struct seating *seating, double period);
/* Call before each does. One that has just been made learns the periods of the trail. */
void likeness_catch_up(const struct seating *seating, struct seated_panel *panel);

#endif
