/* Evidence as the body of a gossip record; docs/protocol.md has the format. */
#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "combine/estimator.h"
#include "family/normal.h"
#include "family/wishart.h"

#include <math.h>
#include <string.h>

/* Beyond this, squares and products of a record's numbers could overflow. */
static const double LARGEST = 1e75;
enum { HEAD = 3, MOST_BLOCKS = LIMIT_FACTORS + LIMIT_FIELDS, PLAIN_DIGITS = 8, FINE_DIGITS = 12 };

static bool needed(const struct evidence *evidence, const struct factor *factor)
{
    for (size_t b = 0; b < evidence->block_count; b++) {
        const struct block *block = &evidence->blocks[b];
        if (block->name &&
            (block->factor == factor || block->factor->noise == factor || factor->component))
            return true;
    }
    return false;
}

static void write_numbers(struct buffer *out, const double *values, size_t count, int digits)
{
    for (size_t i = 0; i < count; i++) {
        if (out->data[out->length - 1] != '[')
            buffer_append(out, ",", 1);
        json_write_number(out, values[i], digits);
    }
}

static bool same_labels(const struct block *a, const struct block *b)
{
    bool same = a && a->dimension == b->dimension;
    for (size_t k = 0; same && k < a->dimension; k++)
        same = a->labels[k] == b->labels[k];
    return same;
}

/* Ends with a comma. */
static void write_block(struct buffer *out, const struct block *block, const struct block *previous,
                        bool weights)
{
    if (block->name) {
        buffer_text(out, block->positional ? "\"given\":" : "\"name\":");
        json_write_text(out, block->name);
        buffer_text(out, ",");
    }
    if (weights || same_labels(previous, block))
        return;
    for (size_t k = 0; k < block->dimension; k++) {
        buffer_text(out, k ? "," : "\"labels\":[");
        json_write_text(out, block->labels[k]);
    }
    buffer_text(out, "],");
}

/* Enough to hold a location to a ten-thousandth of its standard error. */
static int location_digits(const struct evidence *evidence, const struct factor *factor,
                           double value, double precision, size_t element)
{
    const struct factor *noise = evidence->posterior ? NULL : factor->noise;
    if (noise && WISHART_DOF(noise->values) > 0)
        precision *=
            WISHART_DOF(noise->values) /
            WISHART_SCATTER(
                noise->values)[noise->dimension > 1 ? element * (noise->dimension + 1) : 0];
    else if (noise)
        return NUMBER_EXACT;
    double digits = 6 + 0.5 * M_LN2 / M_LN10 * ilogb(1 + fmin(value * value * precision, 1e30));
    return (int)fmin(fmax(digits, evidence->posterior ? FINE_DIGITS : 0), NUMBER_EXACT);
}

/* Ends with a comma. A factor's ripples all have the same bins. */
static void write_ripples(struct buffer *out, const struct factor *factor, const size_t *from)
{
    const struct ripple *first = factor->ripples;
    if (first->seconds == 0)
        return;
    buffer_text(out, "\"ripple\":[");
    write_numbers(out, (double[]){first->seconds, first->newest}, 2, NUMBER_EXACT);
    for (size_t k = 0; k < factor->dimension; k++) {
        buffer_text(out, ",");
        json_write_text(out, factor->ripples[from[k]].letters);
    }
    buffer_text(out, "],");
}

static void write_values(struct buffer *out, const struct evidence *evidence,
                         const struct factor *factor)
{
    size_t d = factor->dimension, from[MATRIX_SIDE] = {0}, next = 0;
    double h[FAMILY_SIZE], packed[FAMILY_SIZE];
    for (size_t b = 0; b < factor->block_count; b++)
        for (size_t k = 0; k < factor->blocks[b].dimension; k++)
            from[next++] = factor->blocks[b].index[k];
    for (size_t k = 1; factor->anchor && k < d; k++) {
        buffer_text(out, k == 1 ? "\"anchor\":[" : "");
        write_numbers(out, &factor->anchor[from[k]], 1, NUMBER_EXACT);
        buffer_text(out, k + 1 == d ? "]," : "");
    }
    write_ripples(out, factor, from);
    factor->family->reorder(h, factor->values, from, d);
    size_t count = factor->family->pack(packed, h, d), locations = factor->family->location ? d : 0;
    for (size_t i = 0; i < count; i++)
        packed[i] = fmin(fmax(packed[i], -LARGEST / 2), LARGEST / 2);
    buffer_text(out, "\"values\":[");
    double head[HEAD] = {factor->count, factor->inflation.lag_one, factor->inflation.long_run};
    write_numbers(out, head, evidence->posterior ? 1 : HEAD, 5);
    for (size_t k = 0; k < locations; k++) {
        /* An intercept far from the data multiplies the slopes' rounding. */
        int digits =
            location_digits(evidence, factor, packed[k], NORMAL_PRECISION(h, d)[k * d + k], k);
        write_numbers(out, &packed[k], 1, factor->anchor ? NUMBER_EXACT : digits);
    }
    write_numbers(out, packed + locations, count - locations,
                  evidence->posterior ? FINE_DIGITS : PLAIN_DIGITS);
    buffer_text(out, "]}");
}

void record_encode(const struct evidence *evidence, struct buffer *out)
{
    buffer_text(out, evidence->posterior ? "{\"rule\":\"diffusion\",\"observations\":"
                                         : "{\"rule\":\"pool\",\"observations\":");
    json_write_number(out, evidence->observations, NUMBER_EXACT);
    if (evidence->components) {
        buffer_text(out, ",\"components\":");
        json_write_number(out, (double)evidence->components, NUMBER_EXACT);
    }
    if (evidence->type) {
        buffer_text(out, ",\"type\":");
        json_write_text(out, evidence->type);
        buffer_text(out, ",\"of\":");
        json_write_text(out, evidence->of);
    }
    buffer_text(out, ",\"factors\":[");
    const struct block *previous = NULL;
    for (size_t i = 0; i < evidence->factor_count; i++) {
        const struct factor *factor = &evidence->factors[i];
        if (!needed(evidence, factor))
            continue;
        buffer_text(out, previous ? ",{\"family\":\"" : "{\"family\":\"");
        buffer_text(out, factor->family->name);
        buffer_text(out, "\",");
        bool several = factor->block_count > 1;
        for (size_t b = 0; b < factor->block_count; previous = &factor->blocks[b++]) {
            buffer_text(out, !several ? "" : b ? "{" : "\"blocks\":[{");
            write_block(out, &factor->blocks[b], several ? NULL : previous,
                        evidence->components && !factor->component);
            out->length -= several;
            buffer_text(out, !several ? "" : b + 1 < factor->block_count ? "}," : "}],");
        }
        write_values(out, evidence, factor);
    }
    buffer_text(out, "]}");
}

/* Returns how many there are, or SIZE_MAX unless they are at most `most` numbers within bounds. */
static size_t read_numbers(const cJSON *array, double *values, size_t most)
{
    size_t count = 0;
    if (!cJSON_IsArray(array))
        return SIZE_MAX;
    for (const cJSON *item = array->child; item; item = item->next) {
        if (count == most || !cJSON_IsNumber(item) || !(fabs(item->valuedouble) <= LARGEST))
            return SIZE_MAX;
        values[count++] = item->valuedouble;
    }
    return count;
}

static const char *read_text(struct evidence *evidence, const cJSON *item, size_t longest)
{
    const char *text = cJSON_GetStringValue(item);
    return text && strlen(text) <= longest && text_is_printable(text)
               ? evidence_text(evidence, text)
               : NULL;
}

static bool is_weights(const struct evidence *evidence, size_t factor)
{
    return evidence->components && factor == 2 * evidence->components;
}

static size_t block_dimension(const struct evidence *evidence, const cJSON *item, size_t factor)
{
    const cJSON *labels = json_get(item, "labels");
    if (is_weights(evidence, factor))
        return evidence->components;
    if (labels)
        return cJSON_IsArray(labels) ? (size_t)cJSON_GetArraySize(labels) : 0;
    return evidence->block_count ? evidence->blocks[evidence->block_count - 1].dimension : 0;
}

static bool read_block(struct evidence *evidence, const cJSON *item, size_t *offset,
                       struct error *error)
{
    size_t factor = evidence->factor_count - 1;
    struct block *block = evidence_add_block(evidence, block_dimension(evidence, item, factor));
    const cJSON *given = json_get(item, "given"), *name = given ? given : json_get(item, "name");
    const cJSON *labels = is_weights(evidence, factor) ? NULL : json_get(item, "labels");
    const cJSON *label = labels ? labels->child : NULL;
    block->positional = given;
    if (name && !(block->name = read_text(evidence, name, 2 * LIMIT_NAME + 1)))
        return error_set(error, "a bad parameter name");
    for (size_t k = 0; k < block->dimension; k++, label = label ? label->next : NULL) {
        block->index[k] = (*offset)++;
        if (is_weights(evidence, factor))
            block->labels[k] = "component";
        else if (!(block->labels[k] =
                       labels ? read_text(evidence, label, LIMIT_NAME) : block[-1].labels[k]))
            return error_set(error, "a bad label");
    }
    return true;
}

static bool read_ripples(struct factor *factor, const cJSON *array)
{
    double seconds = cJSON_GetNumberValue(cJSON_GetArrayItem(array, 0)),
           newest = cJSON_GetNumberValue(cJSON_GetArrayItem(array, 1));
    for (size_t k = 0; array && k < factor->dimension; k++) {
        const char *letters = cJSON_GetStringValue(cJSON_GetArrayItem(array, (int)k + 2));
        if (!(seconds > 0 && seconds <= LARGEST && fabs(newest) <= LARGEST) || !letters ||
            strlen(letters) > RIPPLE_BINS)
            return false;
        factor->ripples[k] = (struct ripple){.seconds = seconds, .newest = newest};
        memcpy(factor->ripples[k].letters, letters, strlen(letters));
    }
    return true;
}

static bool read_values(struct evidence *evidence, struct factor *factor, const cJSON *item,
                        struct error *error)
{
    size_t d = factor->dimension, head = evidence->posterior ? 1 : HEAD;
    double numbers[FAMILY_SIZE];
    const cJSON *anchor = json_get(item, "anchor");
    if (anchor) {
        factor->anchor = evidence_memory(evidence, d, sizeof(double));
        if (factor->block_count < 2 || factor->blocks->dimension != 1 ||
            read_numbers(anchor, factor->anchor + 1, d - 1) != d - 1)
            return error_set(error, "a bad anchor");
    }
    if (!read_ripples(factor, json_get(item, "ripple")))
        return error_set(error, "a bad ripple");
    size_t count = read_numbers(json_get(item, "values"), numbers, FAMILY_SIZE);
    if (count == SIZE_MAX || count < head || numbers[0] < 0 ||
        !factor->family->unpack(factor->values, numbers + head, count - head, d))
        return error_set(error, "bad values for the %s family", factor->family->name);
    factor->count = numbers[0];
    if (!evidence->posterior)
        factor->inflation = (struct inflation){numbers[1], numbers[2]};
    return (factor->inflation.lag_one >= 1 && factor->inflation.long_run >= 1) ||
           error_set(error, "an inflation below 1");
}

static bool read_factor(struct evidence *evidence, const cJSON *item, struct error *error)
{
    const char *name = cJSON_GetStringValue(json_get(item, "family"));
    const struct family *family = name ? family_named(name) : NULL;
    const cJSON *blocks = json_get(item, "blocks"), *first = blocks ? blocks->child : item;
    size_t index = evidence->factor_count, d = 0, offset = 0;
    if (!family || (blocks && (!family->location || evidence->components)))
        return error_set(error, "an unknown family");
    for (const cJSON *block = first; block; block = blocks ? block->next : NULL) {
        size_t part =
            blocks && !json_get(block, "labels") ? 0 : block_dimension(evidence, block, index);
        d += part ? part : MATRIX_SIDE;
    }
    if (!d || d > LIMIT_FIELDS + (blocks != NULL))
        return error_set(error, "a factor needs 1 to %d labels", LIMIT_FIELDS);
    struct factor *factor = evidence_add_factor(evidence, family, d);
    factor->component = index < 2 * evidence->components ? index / 2 + 1 : 0;
    for (const cJSON *block = first; block; block = blocks ? block->next : NULL)
        if (!read_block(evidence, block, &offset, error))
            return false;
    if (index && family->noise && factor[-1].family->location) {
        if (d != 1 && d != factor[-1].dimension)
            return error_set(error, "a noise of the wrong size");
        factor[-1].noise = factor;
    }
    return read_values(evidence, factor, item, error);
}

static bool check_mixture(const struct evidence *evidence, struct error *error)
{
    size_t pairs = 2 * evidence->components, count = evidence->factor_count;
    bool fine = count == pairs || (count == pairs + 1 && evidence->factors[pairs].family->simplex);
    for (size_t i = 0; fine && i < pairs; i++)
        fine = evidence->factors[i].dimension == evidence->factors->dimension &&
               (i % 2 || evidence->factors[i].noise);
    return fine || error_set(error, "a mixture needs a mean and a covariance for each component");
}

/* A record that does not say what its line is of mostly shows it. The intercept and the noise have
 * the response for a label, and only a regression has a noise, or under `pool` a level that is
 * independent of its slopes. */
static void read_subject(struct evidence *evidence, const cJSON *root)
{
    const struct factor *line = evidence->factors;
    size_t d = line->dimension;
    evidence->type = read_text(evidence, json_get(root, "type"), LIMIT_NAME);
    evidence->of = read_text(evidence, json_get(root, "of"), LIMIT_NAME);
    if (evidence->type || evidence->components || !line->family->location)
        return;
    const char *noise = line->noise ? line->noise->blocks->labels[0] : NULL;
    if (noise && line->noise->dimension == 1 &&
        (line->anchor || strcmp(noise, line->blocks->labels[0]) != 0)) {
        evidence->type = model_regression.name;
        evidence->of = noise;
    } else if (line->anchor) {
        const double *precision = NORMAL_PRECISION(line->values, d);
        bool tied = false, sloped = false;
        for (size_t k = 1; k < d; k++) {
            tied |= precision[k] != 0;
            sloped |= precision[k * d + k] > 0;
        }
        evidence->of = line->blocks->labels[0];
        if (sloped && !evidence->posterior)
            evidence->type = tied ? model_logistic.name : model_regression.name;
    }
}

static struct evidence *read_record(const cJSON *root, struct error *error)
{
    const char *rule = cJSON_GetStringValue(json_get(root, "rule"));
    const cJSON *factors = json_get(root, "factors"), *mixed = json_get(root, "components");
    double observations = cJSON_GetNumberValue(json_get(root, "observations"));
    double components = mixed ? cJSON_GetNumberValue(mixed) : 0;
    size_t count = 0, blocks = 0;
    for (const cJSON *item = cJSON_IsArray(factors) ? factors->child : NULL; item;
         item = item->next, count++)
        blocks += 1 + (size_t)cJSON_GetArraySize(json_get(item, "blocks"));
    if (!rule || (strcmp(rule, "pool") != 0 && strcmp(rule, "diffusion") != 0) ||
        !(observations >= 0 && observations <= LARGEST) ||
        !(components >= 0 && components <= LIMIT_COMPONENTS) || !count || count > LIMIT_FACTORS ||
        blocks > MOST_BLOCKS) {
        error_set(error, "a record needs a rule, observations, and 1 to %d factors", LIMIT_FACTORS);
        return NULL;
    }
    struct evidence *evidence = evidence_new(count, blocks);
    evidence->posterior = !strcmp(rule, "diffusion");
    evidence->observations = observations;
    evidence->components = (size_t)components;
    bool fine = true;
    for (const cJSON *item = factors->child; fine && item; item = item->next)
        fine = read_factor(evidence, item, error);
    if (fine && (!evidence->components || check_mixture(evidence, error))) {
        read_subject(evidence, root);
        return evidence;
    }
    evidence_release(evidence);
    return NULL;
}

struct evidence *evidence_decode(const char *body, size_t length, struct error *error)
{
    const char *end;
    cJSON *root = cJSON_ParseWithLengthOpts(body, length, &end, false);
    struct evidence *evidence = NULL;
    if (root && end == body + length)
        evidence = read_record(root, error);
    else
        error_set(error, "a record is not JSON");
    cJSON_Delete(root);
    return evidence;
}
