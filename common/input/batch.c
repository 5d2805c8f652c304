#include "input/batch.h"

#include "base/memory.h"
#include "input/json_line.h"

enum { BASE_NAME, BASE_UNIT, BASE_TIME, BASE_VALUE, NAME, UNIT, TIME, VALUE };
static const char *const keys[] = {"bn", "bu", "bt", "bv", "n", "u", "t", "v"};

const char *batch_start(struct batch *batch, struct span array)
{
    const char *cause = json_array_check(array, &batch->scratch);
    batch->rest = cause ? (struct span){0} : array;
    batch->based =
        memmem(array.at, array.length, "\"b", 2) &&
        (memmem(array.at, array.length, "\"bn\"", 4) || memmem(array.at, array.length, "\"n\"", 3));
    buffer_clear(&batch->name);
    buffer_clear(&batch->unit);
    batch->time = batch->value = 0;
    return cause;
}

static void keep(struct buffer *base, struct span text)
{
    if (!text.at)
        return;
    buffer_clear(base);
    buffer_append(base, text.at, text.length);
}

static void offer_sum(struct observation *observation, int key, char text[NUMBER_TEXT], double sum)
{
    struct span written = {text, number_format(text, sum, NUMBER_EXACT)};
    observation_offer(observation, span_of(keys[key]), written);
}

/* A base field holds for the later records too, and adds to their times and values. */
static void resolve(struct batch *batch, struct observation *observation)
{
    struct schema schema = {0};
    struct observation record = {0};
    for (size_t key = 0; key < COUNT_OF(keys); key++)
        schema_want(&schema, keys[key], key % NAME >= BASE_TIME);
    observation_bind(&record, &schema, NULL);
    json_line_read(observation->line, &batch->scratch, &record);
    const struct value *values = record.values;
    keep(&batch->name, values[BASE_NAME].text);
    keep(&batch->unit, values[BASE_UNIT].text);
    batch->time = values[BASE_TIME].refusal ? batch->time : values[BASE_TIME].number;
    batch->value = values[BASE_VALUE].refusal ? batch->value : values[BASE_VALUE].number;
    observation_supply(observation, span_of(keys[BASE_NAME]), span_held(&batch->name));
    observation_supply(observation, span_of(keys[UNIT]), span_held(&batch->unit));
    if (batch->time) {
        offer_sum(observation, TIME, batch->sums[0],
                  batch->time + (values[TIME].refusal ? 0 : values[TIME].number));
        observation_supply(observation, span_of(keys[BASE_TIME]), span_of(batch->sums[0]));
    }
    if (batch->value && !values[VALUE].refusal)
        offer_sum(observation, VALUE, batch->sums[1], batch->value + values[VALUE].number);
    observation_free(&record);
    schema_free(&schema);
}

bool batch_next(struct batch *batch, struct buffer *scratch, struct observation *observation)
{
    observation_clear(observation);
    if (!json_array_next(&batch->rest, scratch, observation))
        return false;
    if (batch->based)
        resolve(batch, observation);
    return true;
}

void batch_free(struct batch *batch)
{
    buffer_free(&batch->name);
    buffer_free(&batch->unit);
    buffer_free(&batch->scratch);
}
