/* A model as its configuration defines it. Whoever fills a spec owns its memory. */
#ifndef MODEL_SPEC_H
#define MODEL_SPEC_H

#include "base/buffer.h"
#include "family/prior.h"

#include <stdint.h>

struct model_type;
struct recipe;

struct names {
    char **items;
    size_t count;
};

/* The first place of the name, or `count` if it is absent. */
size_t names_find(const struct names *names, const char *name);

enum share { SHARE_UNSET, SHARE_AUTO, SHARE_ALWAYS, SHARE_NEVER };
enum rule { RULE_POOL, RULE_DIFFUSION, RULE_NONE };
enum weighting { WEIGHTING_UNIFORM, WEIGHTING_METROPOLIS, WEIGHTING_EVIDENCE };

/* One entry under `parameters`. An entry for `mean.1` overrides that for `mean`, key by key. */
struct parameter_spec {
    char *parameter;
    enum share share;
    double tolerance; /* 0: none */
    char *name;       /* NULL: MODEL.PARAMETER */
    struct prior_spec prior;
};

struct block_spec {
    char *name;
    struct names fields;
};

/* One entry under `where`: the field must have one of the values. */
struct condition {
    char *field;
    struct names values;
};

struct model_spec {
    char *name;
    const struct model_type *type;
    struct names fields;
    char *response, *exposure; /* NULL when absent */
    struct names categories;
    size_t components; /* 0: auto */
    bool intercept;
    double noise_variance; /* 0: learned */
    struct block_spec *blocks;
    size_t block_count;

    enum rule rule;
    enum weighting weighting;
    size_t window, iterations;                        /* 0: the default */
    double half_life_seconds, half_life_observations; /* 0: never forget */
    bool keep_outliers;
    struct condition *where;
    size_t where_count;
    struct names by_fields;
    char *by;                    /* those joined by "/", or NULL */
    double period, grace;        /* seconds; a period of 0: each line is a row */
    const struct recipe *recipe; /* NULL where a row is a line's fields as they are */
    char *derivation;            /* the recipe and the period, as text for the fingerprint */
    struct parameter_spec *parameters;
    size_t parameter_count;
    uint64_t written; /* a digest of all the settings that it was read from */
};

/* The types, in the order of the manual; NULL past the last. */
const struct model_type *model_type_at(size_t index);
const char *model_type_name(const struct model_type *type);
/* The keys that belong to this type alone, such as "fields" and "response"; ends with NULL. */
const char *const *model_type_keys(const struct model_type *type);

/* The names allowed under `parameters`, whole (`mean.2`) and covering (`mean`). The caller frees
 * each item and the list. */
struct names model_spec_parameters(const struct model_spec *spec);

/* Where a spec is wrong: the model's key, or a parameter and perhaps a key under it. */
struct spec_fault {
    const char *parameter, *key; /* either may be NULL */
    struct error error;
};

/* Checks what depends on the type: required keys, blocks, tolerances and the shapes of priors. */
bool model_spec_check(const struct model_spec *spec, struct spec_fault *fault);

/* Appends all that gives saved evidence its meaning. State fits a spec with the same text. */
void model_spec_fingerprint(const struct model_spec *spec, struct buffer *out);

/* An observation reaches a model as a row of finite numbers: its fields, then its response or
 * exposure if it has one. Under `categories` the field is the index of the category. */
size_t model_row_width(const struct model_spec *spec);
const char *model_row_field(const struct model_spec *spec, size_t column);
/* NULL if the model can take the row; else a constant reason, such as "negative count". */
const char *model_row_check(const struct model_spec *spec, const double *row);
/* Whether model_row_check() can refuse anything, so that readers may skip it. */
bool model_row_restricted(const struct model_spec *spec);

#endif
