/* A formula's text to an expression in Lua. None of the user's text is copied: numbers are written
 * anew and operands become v0, v1 and so on, so the expression can hold nothing but arithmetic. */
#ifndef FORMULA_TRANSLATE_H
#define FORMULA_TRANSLATE_H

#include "formula/formula.h"

/* The functions that an expression may call; ends with NULL. */
extern const char *const formula_functions[];

/* Fills the operands and the code of a zeroed formula, which the caller frees in any case. */
bool formula_translate(struct formula *formula, const char *text, struct error *error);

#endif
