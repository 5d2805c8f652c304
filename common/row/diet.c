#include "row/diet.h"

static bool is_meant(const struct binding *binding, const struct observation *observation)
{
    const struct model_spec *spec = binding->spec;
    /* Under a period, a line may pass `where` by lacking its fields. */
    if (binding->refusal.kind != REJECT_MISSING_FIELD || (spec->where_count && !(spec->period > 0)))
        return true;
    if (spec->recipe)
        return binding->terms.named;
    for (size_t i = 0; i < binding->columns.count; i++)
        if (observation->values[binding->columns.fields[i]].refusal != &value_absent)
            return true;
    return false;
}

void diet_refuse(struct diet *diet, const struct binding *binding,
                 const struct observation *observation, double now)
{
    enum rejection kind = binding->refusal.kind;
    if (kind != REJECT_TOO_MANY_INSTANCES && is_meant(binding, observation) &&
        intake_refuse(&diet->recent, diet->taken, kind, now))
        diet->refusal = binding->refusal;
}
