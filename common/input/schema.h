/* The fields that the models want; readers skip all others. All zeros is empty. */
#ifndef INPUT_SCHEMA_H
#define INPUT_SCHEMA_H

#include "base/limits.h"
#include "input/lookup.h"
#include "input/settings.h"

struct wanted {
    const char *name;
    bool numeric;                          /* some model needs it as a number */
    const struct field_settings *settings; /* or NULL */
};

/* The fields of one model's rows. A line that names them all can be a table's header. */
struct field_set {
    size_t count;
    size_t fields[LIMIT_FIELDS + 1];
};

struct schema {
    struct lookup lookup; /* a field's position here is its number everywhere */
    struct wanted *fields;
    struct field_set *sets;
    size_t set_count;
    const struct field_settings *settings; /* of all fields, wanted or not */
    size_t settings_count;
};

/* Returns the field's number, adding it if it is new. The name is borrowed. */
size_t schema_want(struct schema *schema, const char *name, bool numeric);
void schema_add_set(struct schema *schema, const struct field_set *set);
/* Gives the fields wanted so far their settings, which are borrowed. */
void schema_apply(struct schema *schema, const struct field_settings *settings, size_t count);
/* The entry under `fields` with this name, or NULL. */
const struct field_settings *schema_settings(const struct schema *schema, const char *name);
void schema_free(struct schema *schema);

#endif
