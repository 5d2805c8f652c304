#include "formula/formula.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "formula/translate.h"

#include <lauxlib.h>
#include <math.h>
#include <stdlib.h>

/* Unlike fmin() and fmax(), these do not hide a NaN. */
static double least(double a, double b)
{
    return a < b || isnan(a) ? a : b;
}

static double greatest(double a, double b)
{
    return a > b || isnan(a) ? a : b;
}

/* In the order of formula_functions. */
static const struct function {
    double (*of_one)(double);
    double (*of_two)(double, double);
} functions[] = {{log, NULL}, {exp, NULL}, {sqrt, NULL},  {fabs, NULL},
                 {sin, NULL}, {cos, NULL}, {NULL, least}, {NULL, greatest}};

static int call(lua_State *machine)
{
    const struct function *function = &functions[lua_tointeger(machine, lua_upvalueindex(1))];
    double result = lua_tonumber(machine, 1);
    if (function->of_one)
        result = function->of_one(result);
    for (int i = 2; function->of_two && i <= lua_gettop(machine); i++)
        result = function->of_two(result, lua_tonumber(machine, i));
    lua_pushnumber(machine, result);
    return 1;
}

/* Leaves the formula as a function at the bottom of the stack. None of Lua's libraries is opened.
 */
static bool compile(struct formula *formula)
{
    struct buffer chunk = {0};
    for (size_t i = 0; formula_functions[i]; i++)
        buffer_format(&chunk, "%s%s", i ? "," : "local ", formula_functions[i]);
    buffer_text(&chunk, " = ... return function(");
    for (size_t i = 0; i < formula->operand_count; i++)
        buffer_format(&chunk, "%sv%zu", i ? "," : "", i);
    buffer_format(&chunk, ") return %s end", formula->code);
    lua_State *machine = formula->machine = luaL_newstate();
    bool loaded = machine && lua_checkstack(machine, LIMIT_OPERANDS + 2) &&
                  luaL_loadbufferx(machine, chunk.data, chunk.length, "formula", "t") == LUA_OK;
    buffer_free(&chunk);
    if (!loaded)
        return false;
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        lua_pushinteger(machine, (lua_Integer)i);
        lua_pushcclosure(machine, call, 1);
    }
    lua_call(machine, COUNT_OF(functions), 1);
    return true;
}

struct formula *formula_new(const char *text, struct error *error)
{
    struct formula *formula = memory_new(1, sizeof *formula);
    if (formula_translate(formula, text, error) &&
        (compile(formula) || error_set(error, "it is too intricate; split it into two fields")))
        return formula;
    formula_free(formula);
    return NULL;
}

void formula_free(struct formula *formula)
{
    if (!formula)
        return;
    for (size_t i = 0; i < formula->operand_count; i++)
        free(formula->operands[i].name);
    if (formula->machine)
        lua_close(formula->machine);
    free(formula->code);
    free(formula);
}

/* Arithmetic on floats raises no error, so the call needs no protection. */
double formula_evaluate(const struct formula *formula, const double *values, const uint8_t *places)
{
    lua_State *machine = formula->machine;
    lua_pushvalue(machine, 1);
    for (size_t i = 0; i < formula->operand_count; i++)
        lua_pushnumber(machine, values[places[i]]);
    lua_call(machine, (int)formula->operand_count, 1);
    double result = lua_tonumber(machine, 2);
    lua_settop(machine, 1);
    return result;
}
