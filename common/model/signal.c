/* Units that move together over time. They are learned jointly, in signal/, so an instance only
 * counts its periods, and names the parameter that the node reports and users may set. */
#include "model/model.h"

static void shape(const struct model_spec *spec, struct evidence *evidence)
{
    evidence_add_factor(evidence, &family_normal, 1);
    evidence_add_parameter(evidence, spec, "level", spec->fields.items, 1)->name = NULL;
}

static void summarise(const struct model *model, struct evidence *evidence)
{
    evidence->factors->count = model->sample.weight;
}

const struct model_type model_signal = {
    .name = "signal",
    .keys = (const char *const[]){"fields", NULL},
    .single_field = true,
    .over_time = true,
    .factors = 1,
    .shape = shape,
    .summarise = summarise,
};
