/* A node's signal model, fed by the hour. Its units are named by their numbers. */
#ifndef TESTS_SIGNAL_GATEWAY_H
#define TESTS_SIGNAL_GATEWAY_H

#include "signal/signal.h"
#include "weather.h"

enum { HOUR = 3600, GRACE = 600 };

struct gateway {
    struct signal_model *signal;
    struct signal_verdict last; /* of the unit "0" */
    size_t verdicts;
    bool accept;
};

void open_gateway(struct gateway *gateway);
/* Closes an hour at its end, with the readings of the units from `first` up to `end`. */
void close_hour(struct gateway *gateway, double hour, const double *readings, size_t first,
                size_t end);
/* Through the wire's form. `to` is NULL if the record is lost. */
void tell(struct gateway *from, const char *node, struct gateway *to);
/* Saves it, and opens what was saved. */
void restart(struct gateway *gateway);

#endif
