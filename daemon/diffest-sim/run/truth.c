#include "truth.h"

#include "base/memory.h"
#include "config/value.h"
#include "math/matrix.h"
#include "math/special.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Within these bounds no reading goes past LIMIT_MAGNITUDE. The first is the least that a rate, a
 * probability or a variance may become. */
static const double TINY = 1e-18;
static const double LARGEST = 1e18;

/* In the order of their keys. */
enum form { FORM_CHOOSE, FORM_CYCLE, FORM_AROUND, FORM_DIRICHLET, FORM_WISHART, FORM_FIXED };

struct truth {
    enum form form;
    double *values, *sd; /* the value, centre, concentrations or scale */
    double dof;
    struct truth **members;
    size_t member_count;
};

static void broadcast(const struct parameter *parameter, double number, double *values)
{
    for (size_t i = 0; i < parameter->size; i++)
        values[i] =
            parameter->domain == DOMAIN_COVARIANCE && i % (parameter->side + 1) ? 0 : number;
}

bool truth_read_values(const struct tree *tree, const struct parameter *parameter, double *values,
                       struct error *error)
{
    struct numbers given = {0};
    bool ok = value_numbers(tree, &given, error);
    for (size_t i = 0; ok && i < given.count; i++)
        if (fabs(given.items[i]) > LARGEST)
            ok = tree_fail(tree, error, "expected numbers from %g to %g", -LARGEST, LARGEST);
    if (ok && given.count == 1)
        broadcast(parameter, given.items[0], values);
    else if (ok && given.count == parameter->size)
        memcpy(values, given.items, given.count * sizeof *values);
    else if (ok)
        ok = tree_fail(tree, error, "%s has %zu number%s, not %zu", parameter->name,
                       parameter->size, parameter->size == 1 ? "" : "s", given.count);
    return ok;
}

static bool is_covariance(const double *matrix, size_t side)
{
    for (size_t i = 0; i < side; i++)
        for (size_t j = 0; j < i; j++)
            if (matrix[i * side + j] != matrix[j * side + i])
                return false;
    double root[MATRIX_CELLS];
    return matrix_root(root, matrix, side) == side;
}

/* NULL if the values are in the domain; else what was expected. */
static const char *domain_fault(const struct parameter *parameter, enum domain domain,
                                const double *values)
{
    double sum = 0, least = INFINITY;
    for (size_t i = 0; i < parameter->size; i++) {
        sum += values[i];
        least = fmin(least, values[i]);
    }
    if (domain == DOMAIN_POSITIVE && least <= 0)
        return "numbers above 0";
    if (domain == DOMAIN_PROBABILITY && (sum < 0 || sum > 1))
        return "a probability, from 0 to 1";
    if (domain == DOMAIN_SIMPLEX && (least < 0 || fabs(sum - 1) > 0.02))
        return "shares that add up to 1";
    if (domain == DOMAIN_COVARIANCE && !is_covariance(values, parameter->side))
        return "a symmetric, positive definite matrix";
    return NULL;
}

static bool read_within(const struct tree *tree, const struct parameter *parameter,
                        enum domain domain, double *values, struct error *error)
{
    if (!truth_read_values(tree, parameter, values, error))
        return false;
    const char *fault = domain_fault(parameter, domain, values);
    return !fault || tree_fail(tree, error, "expected %s", fault);
}

void truth_confine(const struct parameter *parameter, double *values)
{
    if (parameter->domain == DOMAIN_REAL)
        return;
    if (parameter->domain == DOMAIN_COVARIANCE) {
        size_t side = parameter->side;
        double floors[MATRIX_SIDE];
        for (size_t i = 0; i < side; i++) {
            floors[i] = TINY;
            for (size_t j = 0; j < i; j++)
                values[j * side + i] = values[i * side + j];
        }
        if (!is_covariance(values, side))
            matrix_floor(values, floors, 1, side);
        return;
    }
    double sum = 0;
    for (size_t i = 0; i < parameter->size; i++)
        sum += values[i] =
            values[i] == 0 && parameter->domain != DOMAIN_POSITIVE ? 0 : fmax(values[i], TINY);
    if (parameter->domain == DOMAIN_SIMPLEX || (parameter->domain == DOMAIN_PROBABILITY && sum > 1))
        for (size_t i = 0; i < parameter->size; i++)
            values[i] /= sum;
}

static bool read_members(struct arena *arena, struct truth *truth, const struct tree *list,
                         const struct parameter *parameter, struct error *error)
{
    if (!value_list(list, LIMIT_LISTED, error))
        return false;
    if (!list->count)
        return tree_fail(list, error, "expected at least one value");
    truth->members = arena_new(arena, list->count, sizeof(struct truth *));
    truth->member_count = list->count;
    for (size_t i = 0; i < list->count; i++)
        if (!(truth->members[i] = truth_read(arena, list->items[i], parameter, error)))
            return false;
    return true;
}

static bool read_form(struct arena *arena, struct truth *truth, const struct tree *map,
                      const struct parameter *parameter, struct error *error)
{
    static const char *const keys[] = {"choose",  "cycle", "around", "dirichlet",
                                       "wishart", "sd",    "dof",    NULL};
    static const char *const companions[FORM_FIXED] = {
        [FORM_AROUND] = "sd", [FORM_WISHART] = "dof"};
    if (!value_map(map, keys, error))
        return false;
    size_t form = 0;
    while (form < FORM_FIXED && !tree_get(map, keys[form]))
        form++;
    if (form == FORM_FIXED || map->count > (companions[form] ? 2U : 1U))
        return tree_fail(map, error, "expected one of choose, cycle, around (with sd), %s",
                         "dirichlet or wishart (with dof)");
    if (companions[form] && !value_require(map, companions[form], error))
        return false;
    const struct tree *value = tree_get(map, keys[form]);
    truth->form = (enum form)form;
    if ((form == FORM_DIRICHLET && parameter->domain != DOMAIN_SIMPLEX) ||
        (form == FORM_WISHART && parameter->domain != DOMAIN_COVARIANCE))
        return tree_fail_key(value, error, "%s cannot give %s", keys[form], parameter->name);
    if (form == FORM_CHOOSE || form == FORM_CYCLE)
        return read_members(arena, truth, value, parameter, error);
    return read_within(value, parameter,
                       form == FORM_DIRICHLET ? DOMAIN_POSITIVE : parameter->domain, truth->values,
                       error) &&
           value_number(tree_get(map, "dof"), (double)parameter->side, 1e9, &truth->dof, error) &&
           (form != FORM_AROUND ||
            truth_read_values(tree_get(map, "sd"), parameter, truth->sd, error));
}

struct truth *truth_read(struct arena *arena, const struct tree *tree,
                         const struct parameter *parameter, struct error *error)
{
    struct truth *truth = arena_new(arena, 1, sizeof *truth);
    truth->form = FORM_FIXED;
    truth->values = arena_new(arena, 2 * parameter->size, sizeof(double));
    truth->sd = truth->values + parameter->size;
    if (!tree)
        broadcast(parameter, parameter->standard, truth->values);
    else if (tree->kind == TREE_MAP
                 ? !read_form(arena, truth, tree, parameter, error)
                 : !read_within(tree, parameter, parameter->domain, truth->values, error))
        return NULL;
    return truth;
}

static double draw_gamma(struct random *random, double shape)
{
    return gamma_quantile(random_uniform(random), shape, 1);
}

/* Bartlett: (L A)(L A)', with L the scale's root, and A lower triangular with chi variates on the
 * diagonal and normal ones below it. */
static void draw_wishart(const struct truth *truth, size_t side, struct random *random,
                         double *values)
{
    double root[MATRIX_CELLS], product[MATRIX_CELLS] = {0};
    matrix_root(root, truth->values, side);
    for (size_t k = 0; k < side; k++)
        for (size_t j = 0; j <= k; j++) {
            double variate = j < k ? random_normal(random)
                                   : sqrt(2 * draw_gamma(random, (truth->dof - (double)k) / 2));
            for (size_t i = k; i < side; i++)
                product[i * side + j] += root[i * side + k] * variate;
        }
    matrix_from_root(values, product, side);
}

static void draw_value(const struct truth *truth, const struct parameter *parameter,
                       struct random *random, double *values)
{
    if (truth->member_count) {
        draw_value(truth->members[random_below(random, truth->member_count)], parameter, random,
                   values);
        return;
    }
    for (size_t i = 0; i < parameter->size; i++) {
        values[i] = truth->values[i];
        if (truth->form == FORM_AROUND)
            values[i] += truth->sd[i] * random_normal(random);
        if (truth->form == FORM_DIRICHLET)
            values[i] = fmax(draw_gamma(random, values[i]), TINY);
    }
    if (truth->form == FORM_WISHART)
        draw_wishart(truth, parameter->side, random, values);
    truth_confine(parameter, values);
}

void truth_draw(const struct truth *truth, const struct parameter *parameter, struct random members,
                struct random random, double *vectors, size_t count, size_t width)
{
    size_t size = parameter->size;
    double *set = memory_new(truth->member_count + 1, size * sizeof *set);
    for (size_t k = 0; k < truth->member_count; k++)
        draw_value(truth->members[k], parameter, &members, set + k * size);
    for (size_t i = 0; i < count; i++) {
        double *values = vectors + i * width + parameter->offset;
        if (!truth->member_count) {
            draw_value(truth, parameter, &random, values);
            continue;
        }
        size_t k = truth->form == FORM_CYCLE ? i % truth->member_count
                                             : random_below(&random, truth->member_count);
        memcpy(values, set + k * size, size * sizeof *values);
    }
    free(set);
}
