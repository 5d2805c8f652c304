/* Lua orders arithmetic as people do, so that passes through. Its truth differs, since 0 is true
 * there and a comparison is no number, so conditions are converted on the way in and out. */
#include "formula/translate.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const formula_functions[] = {"log", "exp", "sqrt", "abs", "sin",
                                         "cos", "min", "max",  NULL};

struct formula_parser {
    const char *text, *at;
    struct formula *formula;
    struct buffer code;
    size_t depth, calls;
    struct error *error;
};

static bool read_any(struct formula_parser *parser, bool *condition);

static bool fail(const struct formula_parser *parser, const char *cause)
{
    size_t character = 1;
    for (const char *at = parser->text; at < parser->at; at++)
        character += (*at & 0xc0) != 0x80;
    return *parser->at ? error_set(parser->error, "at character %zu, %s", character, cause)
                       : error_set(parser->error, "at the end, %s", cause);
}

/* Letters beyond ASCII count, and so does the dot of a nested field. */
static size_t word_length(const char *at)
{
    size_t length = 0;
    while (isalpha((unsigned char)at[length]) || at[length] == '_' || at[length] & 0x80 ||
           (length && (isdigit((unsigned char)at[length]) || at[length] == '.')))
        length++;
    return length;
}

static void advance(struct formula_parser *parser, size_t length)
{
    parser->at += length + strspn(parser->at + length, " \t\n");
}

static bool sees(const struct formula_parser *parser, const char *token)
{
    size_t length = strlen(token);
    return !strncmp(parser->at, token, length) &&
           (!word_length(token) || word_length(parser->at) == length);
}

/* If the token is next, passes it and writes the code. */
static bool take(struct formula_parser *parser, const char *token, const char *code)
{
    if (!sees(parser, token))
        return false;
    advance(parser, strlen(token));
    buffer_text(&parser->code, code);
    return true;
}

static bool read_number(struct formula_parser *parser)
{
    char *end;
    double number = strtod(parser->at, &end);
    size_t length = (size_t)(end - parser->at);
    if (!length || length > strspn(parser->at, "0123456789.eE+-") || !isfinite(number))
        return fail(parser, "expected a decimal number");
    buffer_format(&parser->code, "%.17e", number);
    advance(parser, length);
    return true;
}

/* Takes over the name. */
static bool add_operand(struct formula_parser *parser, struct operand operand)
{
    struct formula *formula = parser->formula;
    struct operand *known = formula->operands, *end = known + formula->operand_count;
    while (known < end && (known->kind != operand.kind || strcmp(known->name, operand.name) != 0))
        known++;
    buffer_format(&parser->code, "v%td", known - formula->operands);
    if (known == end && formula->operand_count < LIMIT_OPERANDS) {
        formula->operands[formula->operand_count++] = operand;
        return true;
    }
    free(operand.name);
    if (known == end)
        return error_set(parser->error, "the limit is %d names in a formula", LIMIT_OPERANDS);
    known->truth &= operand.truth;
    return true;
}

/* `opens`: nothing stands before the name in its comparison. */
static bool read_name(struct formula_parser *parser, bool opens)
{
    bool quoted = *parser->at == '`';
    size_t length = quoted ? strcspn(parser->at + 1, "`") : word_length(parser->at);
    if (quoted && !parser->at[length + 1])
        return fail(parser, "this backquote is never closed");
    if (!length || sees(parser, "and") || sees(parser, "or") || sees(parser, "not"))
        return fail(parser, "expected a number, a name or \"(\"");
    struct operand operand = {.kind = sees(parser, "hour")      ? OPERAND_HOUR
                                      : sees(parser, "weekday") ? OPERAND_WEEKDAY
                                                                : OPERAND_FIELD,
                              .name = memory_format("%.*s", (int)length, parser->at + quoted)};
    if (length > LIMIT_NAME || !text_is_printable(operand.name)) {
        free(operand.name);
        return fail(parser, "a name is at most 255 bytes of printable text");
    }
    advance(parser, quoted ? length + 2 : length);
    operand.truth = opens && !parser->calls && (!*parser->at || !strchr("+-*/^<>", *parser->at));
    return add_operand(parser, operand);
}

/* A whole formula, or what stands in brackets. */
static bool read_value(struct formula_parser *parser)
{
    bool condition = false;
    buffer_text(&parser->code, "((");
    if (!read_any(parser, &condition))
        return false;
    buffer_text(&parser->code, condition ? ") and 1.0 or 0.0)" : "))");
    return true;
}

static bool fail_after_value(const struct formula_parser *parser, const char *expected)
{
    if (*parser->at == '=')
        return fail(parser, "write == to compare");
    if (*parser->at == '&' || *parser->at == '|')
        return fail(parser, "write \"and\" or \"or\"");
    return fail(parser, expected);
}

static bool close_bracket(struct formula_parser *parser, const char *code)
{
    return take(parser, ")", code) || fail_after_value(parser, "expected an operator or \")\"");
}

static bool read_call(struct formula_parser *parser)
{
    const char *const *name = formula_functions;
    while (*name && !take(parser, *name, *name))
        name++;
    if (!*name)
        return fail(parser, "the functions are log, exp, sqrt, abs, min, max, sin and cos");
    bool several = !strcmp(*name, "min") || !strcmp(*name, "max");
    size_t count = 0;
    parser->calls++;
    for (; count ? take(parser, ",", ",") : take(parser, "(", "("); count++)
        if (!read_value(parser))
            return false;
    parser->calls--;
    if (several != (count > 1))
        return fail(parser, several ? "min and max take two values or more"
                                    : "the function takes one value");
    return close_bracket(parser, ")");
}

static bool read_operand(struct formula_parser *parser, bool opens)
{
    while (take(parser, "-", "- ") || take(parser, "+", ""))
        opens = false;
    if (take(parser, "(", ""))
        return read_value(parser) && close_bracket(parser, "");
    if (isdigit((unsigned char)*parser->at) || *parser->at == '.')
        return read_number(parser);
    const char *after = parser->at + word_length(parser->at);
    bool call = after > parser->at && after[strspn(after, " \t\n")] == '(';
    return call ? read_call(parser) : read_name(parser, opens);
}

static bool read_arithmetic(struct formula_parser *parser, bool opens)
{
    while (read_operand(parser, opens)) {
        if (!*parser->at || !strchr("+-*/^", *parser->at))
            return true;
        buffer_format(&parser->code, " %c ", *parser->at);
        advance(parser, 1);
        opens = false;
    }
    return false;
}

static bool take_comparison(struct formula_parser *parser)
{
    return take(parser, "<=", " <= ") || take(parser, ">=", " >= ") || take(parser, "<", " < ") ||
           take(parser, ">", " > ") || take(parser, "==", " == ") || take(parser, "!=", " ~= ");
}

/* What stands between "and" and "or". Sets *condition if it is one, or if it was already set. */
static bool read_clause(struct formula_parser *parser, bool *condition)
{
    bool negated = false;
    while (take(parser, "not", "")) {
        negated = !negated;
        *condition = true;
    }
    buffer_text(&parser->code, negated ? "not (" : "");
    if (!read_arithmetic(parser, true))
        return false;
    bool compared = take_comparison(parser);
    if (compared && !read_arithmetic(parser, false))
        return false;
    if (*parser->at == '<' || *parser->at == '>' || sees(parser, "==") || sees(parser, "!="))
        return fail(parser, "join two comparisons with \"and\"");
    *condition |= compared || sees(parser, "and") || sees(parser, "or");
    buffer_text(&parser->code, *condition && !compared ? " ~= 0" : "");
    buffer_text(&parser->code, negated ? ")" : "");
    return true;
}

static bool read_any(struct formula_parser *parser, bool *condition)
{
    if (parser->depth++ > LIMIT_BRACKETS)
        return error_set(parser->error, "the limit is %d brackets within each other",
                         LIMIT_BRACKETS);
    do {
        if (!read_clause(parser, condition))
            return false;
    } while (take(parser, "and", " and ") || take(parser, "or", " or "));
    parser->depth--;
    return true;
}

bool formula_translate(struct formula *formula, const char *text, struct error *error)
{
    if (strlen(text) > LIMIT_FORMULA)
        return error_set(error, "the limit is %d bytes", LIMIT_FORMULA);
    struct formula_parser parser = {.text = text, .at = text, .formula = formula, .error = error};
    advance(&parser, 0);
    bool read = read_value(&parser) &&
                (!*parser.at || fail_after_value(&parser, "expected an operator; a name that is "
                                                          "not a plain word goes in backquotes"));
    formula->code = parser.code.data;
    return read;
}
