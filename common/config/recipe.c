/* The keys by which rows are worked out: `formula` and `increase_of` under `fields`, and a model's
 * `when`, `period` and `grace`. */
#include "config/recipe.h"

#include "base/memory.h"
#include "config/sections.h"
#include "config/value.h"
#include "model/type.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double longest_span = 366 * 86400.0;
/* Of a `signal`, which cannot do without one. */
static const double default_period = 3600;
/* However short the period, a logger that writes in batches gets this long. */
static const double least_default_grace = 60;

static const struct derived_field *find_derived(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->derived_count; i++)
        if (strcmp(config->derived[i].settings->name, name) == 0)
            return &config->derived[i];
    return NULL;
}

/* Putting terms in order. */

struct cook {
    const struct config *config;
    struct recipe *recipe;
    bool begun[LIMIT_DERIVED]; /* so one that is met again, and is no term yet, rests on itself */
    struct error *error;
};

static bool add_term(struct cook *cook, struct term term, uint8_t *place);

static bool add_operand(struct cook *cook, struct term *term, struct operand operand)
{
    const struct derived_field *derived =
        operand.kind == OPERAND_FIELD ? find_derived(cook->config, operand.name) : NULL;
    struct term added = {.kind = operand.kind == OPERAND_HOUR      ? TERM_HOUR
                                 : operand.kind == OPERAND_WEEKDAY ? TERM_WEEKDAY
                                 : !derived                        ? TERM_FIELD
                                 : derived->formula                ? TERM_FORMULA
                                                                   : TERM_INCREASE,
                         .name = operand.name,
                         .derived = derived,
                         .formula = derived ? derived->formula : NULL,
                         .truth = operand.truth};
    uint8_t *place = &term->operands[term->operand_count++];
    if (!add_term(cook, added, place))
        return false;
    term->needs |= cook->recipe->terms[*place].needs;
    return true;
}

static bool add_operands(struct cook *cook, struct term *term)
{
    if (term->derived) {
        bool *begun = &cook->begun[term->derived - cook->config->derived];
        if (*begun)
            return error_set(
                cook->error,
                "\"%.80s\" is worked out from itself; give the result a name of its own",
                term->name);
        *begun = true;
        if (term->derived->total)
            return add_operand(cook, term, (struct operand){.name = term->derived->total});
    }
    for (size_t i = 0; term->formula && i < term->formula->operand_count; i++)
        if (!add_operand(cook, term, term->formula->operands[i]))
            return false;
    return true;
}

static bool add_term(struct cook *cook, struct term term, uint8_t *place)
{
    struct recipe *recipe = cook->recipe;
    for (*place = 0; *place < recipe->count; ++*place) {
        struct term *known = &recipe->terms[*place];
        if (known->kind == term.kind && strcmp(known->name, term.name) == 0) {
            known->truth &= term.truth;
            return true;
        }
    }
    if (!add_operands(cook, &term))
        return false;
    if (recipe->count == LIMIT_TERMS)
        return error_set(cook->error, "the limit is %d fields, with those that formulas use",
                         LIMIT_TERMS);
    *place = (uint8_t)recipe->count++;
    if (term.kind == TERM_FIELD)
        recipe->fields |= term.needs = (uint64_t)1 << *place;
    recipe->terms[*place] = term;
    return true;
}

static bool add_field(struct cook *cook, const char *name, uint8_t *place)
{
    struct term holder = {0};
    bool added = add_operand(cook, &holder, (struct operand){.name = (char *)name});
    *place = holder.operands[0];
    return added;
}

/* Under `fields`. */

static void release_formula(void *formula)
{
    formula_free(formula);
}

static bool read_formula(const struct tree *tree, struct formula **formula, struct error *error)
{
    if (!tree)
        return true;
    if (tree->kind != TREE_SCALAR)
        return tree_fail(tree, error, "expected a formula, such as a * b / 100");
    *formula = formula_new(tree->text, error);
    arena_defer(tree->arena, release_formula, *formula);
    return *formula || tree_fail(tree, error, "%s", error->text);
}

static const struct tree *definition_of(const struct tree *entry)
{
    const struct tree *formula = tree_get(entry, "formula");
    return formula ? formula : tree_get(entry, "increase_of");
}

static bool read_derived(const struct tree *entry, struct derived_field *derived,
                         struct error *error)
{
    const struct tree *total = tree_get(entry, "increase_of"), *from = tree_get(entry, "from");
    const struct tree *other = from ? from : total == definition_of(entry) ? NULL : total;
    if (other)
        return tree_fail_key(other, error,
                             "a field has one of \"from\", \"formula\" and \"increase_of\"");
    return read_formula(tree_get(entry, "formula"), &derived->formula, error) &&
           value_name(total, &derived->total, error) &&
           value_duration(tree_get(entry, "per"), 0.001, longest_span, &derived->per, error);
}

bool config_derived_read(const struct tree *tree, struct config *config, struct error *error)
{
    for (size_t i = 0; i < config->field_count; i++) {
        const struct tree *entry = tree->items[i];
        if (!value_needs(entry, "per", "increase_of", error))
            return false;
        if (!definition_of(entry))
            continue;
        if (config->derived_count == LIMIT_DERIVED)
            return tree_fail_key(entry, error, "the limit is %d fields that are worked out",
                                 LIMIT_DERIVED);
        if (!config->derived)
            config->derived = arena_new(tree->arena, LIMIT_DERIVED, sizeof *config->derived);
        struct derived_field *derived = &config->derived[config->derived_count++];
        *derived = (struct derived_field){.settings = &config->fields[i]};
        if (!read_derived(entry, derived, error))
            return false;
    }
    /* A cycle is a mistake even where no model uses it yet. */
    for (size_t i = 0; i < config->derived_count; i++) {
        const char *name = config->derived[i].settings->name;
        struct recipe trial = {0};
        uint8_t place;
        if (!add_field(&(struct cook){config, &trial, .error = error}, name, &place))
            return tree_fail(definition_of(tree_get(tree, name)), error, "%s", error->text);
    }
    return true;
}

/* Of a model. */

static bool check_as_text(const struct tree *tree, const struct config *config, const char *name,
                          struct error *error)
{
    return !find_derived(config, name) ||
           tree_fail(tree, error, "\"%.80s\" is a number that is worked out, and this takes text",
                     name);
}

static bool check_texts(const struct tree *tree, const struct config *config,
                        const struct model_spec *spec, struct error *error)
{
    bool fine = !spec->categories.count ||
                check_as_text(tree_get(tree, "fields"), config, spec->fields.items[0], error);
    for (size_t i = 0; fine && i < spec->by_fields.count; i++)
        fine = check_as_text(tree_get(tree, "by"), config, spec->by_fields.items[i], error);
    for (size_t i = 0; fine && i < spec->where_count; i++)
        fine = check_as_text(tree_get(tree, "where"), config, spec->where[i].field, error);
    return fine;
}

static char *describe(const struct model_spec *spec)
{
    struct buffer text = {0};
    buffer_format(&text, "period=%a", spec->period);
    for (size_t i = 0; i < spec->recipe->count; i++) {
        const struct term *term = &spec->recipe->terms[i];
        buffer_format(&text, " %d=%zu:%s", (int)term->kind, strlen(term->name), term->name);
        if (term->formula)
            buffer_format(&text, " %s", term->formula->code);
        else if (term->derived)
            buffer_format(&text, " per=%a", term->derived->per);
        for (size_t k = 0; k < term->operand_count; k++)
            buffer_format(&text, ",%d", term->operands[k]);
    }
    return text.data;
}

static int compare_columns(const void *left, const void *right, void *spec)
{
    return strcmp(model_row_field(spec, *(const size_t *)left),
                  model_row_field(spec, *(const size_t *)right));
}

/* In the order of their names, so that neither the definition nor the open periods depend on the
 * order of `fields`. */
static bool add_row(struct cook *cook, struct model_spec *spec)
{
    struct recipe *recipe = cook->recipe;
    size_t order[LIMIT_FIELDS + 1], width = model_row_width(spec);
    for (size_t i = 0; i < width; i++)
        order[i] = i;
    qsort_r(order, width, sizeof *order, compare_columns, spec);
    for (size_t i = 0; i < width; i++)
        if (!add_field(cook, model_row_field(spec, order[i]), &recipe->columns[order[i]]))
            return false;
    uint8_t place;
    struct term when = {.kind = TERM_WHEN, .name = "when", .formula = recipe->when};
    return (!recipe->when || add_term(cook, when, &place)) &&
           (recipe->fields || error_set(cook->error, "its formulas use no field of any line"));
}

bool config_recipe_read(const struct tree *tree, const struct config *config,
                        struct model_spec *spec, struct error *error)
{
    struct recipe recipe = {0};
    spec->period = spec->type->over_time ? default_period : 0;
    if (!value_duration(tree_get(tree, "period"), 0.1, longest_span, &spec->period, error))
        return false;
    spec->grace = fmax(spec->period, least_default_grace);
    if (!(spec->period > 0 || value_needs(tree, "grace", "period", error)) ||
        !value_duration(tree_get(tree, "grace"), 0.1, longest_span, &spec->grace, error) ||
        !read_formula(tree_get(tree, "when"), &recipe.when, error) ||
        !check_texts(tree, config, spec, error))
        return false;
    if (!add_row(&(struct cook){config, &recipe, .error = error}, spec))
        return tree_fail_key(tree, error, "%.80s: %s", spec->name, error->text);
    if (spec->period > 0 || (size_t)__builtin_popcountll(recipe.fields) < recipe.count) {
        spec->recipe = arena_keep(tree->arena, memory_copy(&recipe, 1, sizeof recipe));
        spec->derivation = arena_keep(tree->arena, describe(spec));
    }
    return true;
}
