/* Arithmetic on named numbers, in the language of docs/rows.md. Lua does the arithmetic. */
#ifndef FORMULA_FORMULA_H
#define FORMULA_FORMULA_H

#include "base/error.h"
#include "base/limits.h"

#include <stddef.h>
#include <stdint.h>

enum operand_kind { OPERAND_FIELD, OPERAND_HOUR, OPERAND_WEEKDAY };

struct operand {
    enum operand_kind kind;
    char *name;
    bool truth; /* it stands only as a condition, so that on and off may mean 1 and 0 */
};

struct formula {
    struct operand operands[LIMIT_OPERANDS]; /* distinct, in the order of the text */
    size_t operand_count;
    char *code; /* the same for texts that differ only in their spaces */
    struct lua_State *machine;
};

/* NULL on error, which names the character. */
struct formula *formula_new(const char *text, struct error *error);
void formula_free(struct formula *formula);
/* Operand i is values[places[i]]. A condition gives 1 or 0. The result may not be finite. */
double formula_evaluate(const struct formula *formula, const double *values, const uint8_t *places);

#endif
