/* How a model's row is worked out from a line's fields, where it is not simply copied. */
#ifndef CONFIG_RECIPE_H
#define CONFIG_RECIPE_H

#include "formula/formula.h"
#include "input/settings.h"

/* An entry under `fields` that is worked out from other fields. */
struct derived_field {
    const struct field_settings *settings; /* with its name */
    struct formula *formula;               /* or NULL, and then: */
    char *total;                           /* the field that `increase_of` names */
    double per;                            /* seconds; 0: the plain increase */
};

enum term_kind { TERM_FIELD, TERM_HOUR, TERM_WEEKDAY, TERM_FORMULA, TERM_INCREASE, TERM_WHEN };

struct term {
    enum term_kind kind;
    const char *name;
    const struct derived_field *derived; /* of a TERM_FORMULA or TERM_INCREASE */
    const struct formula *formula;       /* of a TERM_FORMULA or TERM_WHEN */
    uint8_t operands[LIMIT_OPERANDS];    /* earlier terms */
    size_t operand_count;
    uint64_t needs; /* a bit for each TERM_FIELD that it rests on, or is */
    bool truth;     /* it only ever stands as a condition */
};

struct recipe {
    struct term terms[LIMIT_TERMS]; /* each after its operands; a TERM_WHEN comes last */
    size_t count;
    uint8_t columns[LIMIT_FIELDS + 1]; /* the term of each of the row's numbers */
    uint64_t fields;                   /* a bit for each TERM_FIELD */
    struct formula *when;              /* or NULL */
};

#endif
