/* The values of a recipe's terms, for one line or for one period's averages. */
#ifndef ROW_TERMS_H
#define ROW_TERMS_H

#include "config/recipe.h"
#include "input/observation.h"
#include "input/usual.h"
#include "row/roster.h"

struct terms {
    const struct recipe *recipe;
    size_t fields[LIMIT_TERMS]; /* in the schema; LOOKUP_NONE for a term that no line gives */
    uint64_t flags;             /* a bit for each term in which true and false stand for 1 and 0 */
    uint64_t ignored;           /* a bit for each field in which a bad value counts as none */
    struct roster counters;     /* for each unit, one for each TERM_INCREASE */
    uint64_t mixed; /* a bit for each field in which the model could not recognise an error code */
    struct usual usual[LIMIT_TERMS]; /* of those fields, across all units */

    double values[LIMIT_TERMS];                  /* NAN for those that have none */
    const struct refusal *refusals[LIMIT_TERMS]; /* and why not */
    uint8_t culprits[LIMIT_TERMS];               /* the term that the refusal is about */
    uint64_t given, named; /* the fields that the line has a value for, and that it has at all */
};

/* Whether a refusal says only that there is no value. */
static inline bool refusal_is_gap(const struct refusal *refusal)
{
    return refusal->kind == REJECT_MISSING_FIELD || refusal->kind == REJECT_MISSING_VALUE;
}

/* Adds the fields to the schema. If `asked`, a line may also give a term that is worked out. */
void terms_start(struct terms *terms, const struct model_spec *spec, bool asked,
                 struct schema *schema);
void terms_free(struct terms *terms);

/* Takes the line's own fields; `category`, unless NULL, stands in for the first. Returns the first
 * that is there but bad, or else the count. */
size_t terms_read(struct terms *terms, const struct observation *observation,
                  const struct value *category);
/* Returns the first of those that is an error code, or else the count. The model sets codes aside
 * itself, but an average or a formula would hide them from it. */
size_t terms_screen(struct terms *terms);
/* Works out the others, and steps the unit's counters. */
void terms_derive(struct terms *terms, const struct observation *observation, struct span unit,
                  const struct row_clock *clock);
/* Works out from `values`, which hold averages, the formulas that no single line could give.
 * `local_time` is the period's start plus its zone's offset. */
void terms_complete(struct terms *terms, double local_time, bool with_when);
/* Forgets one unit's counters, or with NULL all that lines have shown. */
void terms_forget(struct terms *terms, const char *unit);
bool terms_empty(const struct terms *terms);
void terms_archive(struct terms *terms, struct archive *archive, double now);

#endif
