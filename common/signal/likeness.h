/* A node with more units than one panel holds seats them first as they come. Once a panel has seen
 * how they move it is *settled*: it trades with the younger panels for units that move alike. */
#ifndef SIGNAL_LIKENESS_H
#define SIGNAL_LIKENESS_H

#include "signal/seating.h"

/* Call before the panels judge a period. */
void likeness_note(struct seating *seating, double period);
/* Call before each does. One that is due is settled, and learns the periods so far anew. */
void likeness_settle(struct seating *seating, struct seated_panel *panel);

#endif
