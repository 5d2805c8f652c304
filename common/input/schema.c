#include "input/schema.h"

#include "base/memory.h"

#include <stdlib.h>

size_t schema_want(struct schema *schema, const char *name, bool numeric)
{
    size_t field = lookup_find(&schema->lookup, span_of(name));
    if (field == LOOKUP_NONE) {
        field = lookup_add(&schema->lookup, span_of(name));
        schema->fields =
            memory_resize(schema->fields, schema->lookup.size / 2, sizeof *schema->fields);
        schema->fields[field] = (struct wanted){.name = name};
    }
    schema->fields[field].numeric |= numeric;
    return field;
}

void schema_add_set(struct schema *schema, const struct field_set *set)
{
    schema->sets = memory_resize(schema->sets, schema->set_count + 1, sizeof *set);
    schema->sets[schema->set_count++] = *set;
}

void schema_apply(struct schema *schema, const struct field_settings *settings, size_t count)
{
    schema->settings = settings;
    schema->settings_count = count;
    for (size_t i = 0; i < count; i++) {
        size_t field = lookup_find(&schema->lookup, span_of(settings[i].name));
        if (field != LOOKUP_NONE)
            schema->fields[field].settings = &settings[i];
    }
}

const struct field_settings *schema_settings(const struct schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->settings_count; i++)
        if (strcmp(schema->settings[i].name, name) == 0)
            return &schema->settings[i];
    return NULL;
}

void schema_free(struct schema *schema)
{
    lookup_free(&schema->lookup);
    free(schema->fields);
    free(schema->sets);
    *schema = (struct schema){0};
}
