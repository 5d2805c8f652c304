/* Each own instance's parameters beside its fleet's, from every source's own evidence. It does not
 * depend on who is grouped with whom, so units that fail alike cannot vouch for each other. */
#ifndef COMBINE_TRAITS_H
#define COMBINE_TRAITS_H

#include "alert/majority.h"
#include "combine/estimator.h"

/* `value` names the instance. The traits last only for the call. */
typedef void traits_visitor(void *context, const char *value, const struct trait *traits,
                            size_t count);

/* Whether it has enough sources for a majority, under a rule that keeps their evidence apart. */
bool traits_comparable(const struct estimator *estimator);
/* Visits each instance that can be compared. Changes nothing. */
void traits_visit(const struct estimator *estimator, traits_visitor *visit, void *context);

/* Whether one of the instance's parameters is at least on its way out of the fleet's natural
 * spread, or there is no majority to say. */
bool traits_stand_out(const struct instance *instance, const char *parameter);

#endif
