/* Queries about readings: `predict` and `score`. */
#include "node/internal.h"

#include "base/memory.h"
#include "combine/newcomer/newcomer.h"
#include "input/reader.h"
#include "node/control.h"
#include "report/json.h"
#include "row/inquiry.h"

#include <stdlib.h>
#include <string.h>

static void bind(struct inquiry *inquiry, const struct configured *model, enum row_use use)
{
    const struct config *config = model->node->config;
    inquiry_bind(inquiry, model->spec, use, router_clock(model->node->router), config->fields,
                 config->field_count);
}

static bool is_of_another(const struct row *row, struct span value)
{
    return row->unit.length && !span_equal(row->unit, numeral_plain(value));
}

/* The VALUE of MODEL/VALUE; empty for MODEL. */
static struct span value_in(const char *name)
{
    const char *slash = strchr(name, '/');
    return numeral_plain(span_of(slash ? slash + 1 : ""));
}

static bool choose_unit(struct selection *selection, const struct row *row, struct error *error)
{
    const struct model_spec *spec = selection->model->spec;
    char value[LIMIT_NAME + 2];
    span_show(value, sizeof value, row->unit);
    if (!spec->by)
        selection->unit = units_at(selection->model->units, 0);
    if (selection->unit)
        return !is_of_another(row, span_of(selection->unit->value)) ||
               error_set(error, "the reading is of %s %s, not %s", spec->by, value,
                         selection->unit->value);
    if (!*value)
        return error_set(error, "model %s has an instance for each %s: give %s, or ask %s/VALUE",
                         spec->name, spec->by, spec->by, spec->name);
    return query_unit(selection, value, error);
}

/* A unit that has sent no line yet gets the fleet's prediction, if there is one. */
static bool answer_stranger(const struct configured *model, struct span value,
                            const struct row *row, struct buffer *out, struct error *error)
{
    struct prediction prediction;
    if (!model->spec->by || !value.length || !row_unit_fits(value) || is_of_another(row, value) ||
        !newcomer_predict(model->estimator, row->numbers, &prediction, error))
        return false;
    char *name = memory_format("%s/%.*s", model->spec->name, (int)value.length, value.at);
    report_prediction(out, name, &prediction);
    free(name);
    return true;
}

/* Appends the members of the reply, unless it fails. */
static bool answer(struct selection *selection, struct inquiry *inquiry,
                   const struct observation *observation, struct buffer *out, struct error *error)
{
    if (selection->model->signal)
        return error_set(error, "%s is a signal, whose expected values are in `get` and `outputs`",
                         selection->model->spec->name);
    const struct row *row = inquiry_row(inquiry, observation, error);
    bool predicting = inquiry->binding.use == ROW_PREDICT;
    if (!row)
        return false;
    if (!choose_unit(selection, row, error) || !selection->unit)
        return predicting && !selection->unit &&
               answer_stranger(selection->model, row->unit, row, out, error);
    const struct instance *instance = selection->unit->instance;
    struct prediction prediction;
    struct score score;
    bool done = predicting ? instance_predict(instance, row->numbers, &prediction, error)
                           : instance_score(instance, row->numbers, &score, error);
    char *name = query_name(selection->model->spec, selection->unit->value);
    if (!done)
        error_prefix(error, "%s", name);
    else if (predicting)
        report_prediction(out, name, &prediction);
    else
        report_score(out, name, &score);
    free(name);
    return done;
}

bool reading_answer(const struct node *node, const char *name, enum row_use use,
                    struct span request, struct buffer *out, struct error *error)
{
    struct selection selection;
    bool found = query_select(node, name, &selection, error);
    if (!found && (use != ROW_PREDICT || !selection.model || !selection.model->spec->response))
        return false;
    struct inquiry inquiry = {0};
    bind(&inquiry, selection.model, use);
    const struct observation *values = inquiry_values(&inquiry, request, error);
    json_open(out, NULL, '{');
    const struct row *row = values && !found ? inquiry_row(&inquiry, values, error) : NULL;
    bool done = row ? answer_stranger(selection.model, value_in(name), row, out, error)
                    : found && values && answer(&selection, &inquiry, values, out, error);
    buffer_text(out, "}");
    inquiry_free(&inquiry);
    return done;
}

/* Lines to score, or to predict from. */

struct scorer {
    const struct node *node;
    char *name;
    enum row_use use;
    struct buffer *out;
    uint64_t generation; /* of the models, when it was bound to its own */
    struct inquiry inquiry;
    struct tally tally;
    struct ledger ledger;
    struct reader *reader;
};

static void open_reply(struct scorer *scorer)
{
    json_open(scorer->out, NULL, '{');
    json_put_count(scorer->out, "line", scorer->ledger.line_number);
}

/* The start of the line's text comes last. `failure` may be NULL. */
static void close_reply(struct scorer *scorer, const char *failure, struct span line)
{
    char shown[120];
    span_show(shown, sizeof shown, line);
    if (failure)
        json_put_message(scorer->out, "error", failure);
    json_put_text(scorer->out, "reading", shown);
    buffer_text(scorer->out, "}\n");
}

static void on_reject(void *scorer, const struct rejected *last)
{
    open_reply(scorer);
    close_reply(scorer, last->cause, span_of(last->line));
}

struct scorer *scorer_new(const struct node *node, const char *name, enum row_use use,
                          struct buffer *out)
{
    struct scorer *scorer = memory_new(1, sizeof *scorer);
    *scorer = (struct scorer){
        .node = node,
        .name = memory_text(name),
        .use = use,
        .out = out,
        .ledger = {.tally = &scorer->tally, .on_reject = on_reject, .context = scorer}};
    scorer->reader = reader_new(NULL, &scorer->inquiry.schema, &scorer->ledger);
    return scorer;
}

void scorer_name_file(struct scorer *scorer, const char *path)
{
    const struct input_config *input = config_follower_of(scorer->node->config, &path);
    if (!input)
        return;
    reader_configure(scorer->reader, &input->reader);
    reader_set_path(scorer->reader, path);
}

void scorer_free(struct scorer *scorer)
{
    if (!scorer)
        return;
    reader_free(scorer->reader);
    inquiry_free(&scorer->inquiry);
    free(scorer->name);
    free(scorer);
}

size_t scorer_held(const struct scorer *scorer)
{
    return reader_held(scorer->reader);
}

bool scorer_waits(const struct scorer *scorer)
{
    return query_waits(scorer->node, scorer->name);
}

bool scorer_feed(struct scorer *scorer, const char *bytes, size_t length, struct error *error)
{
    /* An instance that is missing now may come, so only a missing model ends the stream. */
    struct selection asked;
    struct error absence = {0};
    bool found = query_select(scorer->node, scorer->name, &asked, &absence);
    if (!asked.model)
        return error_set(error, "%s", absence.text);
    struct binding *binding = &scorer->inquiry.binding;
    if (scorer->generation != router_generation(scorer->node->router)) {
        scorer->generation = router_generation(scorer->node->router);
        bind(&scorer->inquiry, asked.model, scorer->use);
        if (scorer->use == ROW_PREDICT && asked.model->spec->response)
            binding_answer(binding, &scorer->inquiry.schema);
        reader_bind(scorer->reader, &scorer->inquiry.schema);
    }
    struct span value = value_in(scorer->name);
    bool stranger = !found && scorer->use == ROW_PREDICT && asked.model->spec->response;
    reader_set_arrival(scorer->reader, router_clock(scorer->node->router)->calendar);
    struct span input = {bytes, length};
    for (const struct observation *next; (next = reader_next(scorer->reader, &input, !length));) {
        if ((asked.unit || stranger) && asked.model->spec->by && binding_read_unit(binding, next) &&
            is_of_another(&binding->row, value))
            continue;
        struct selection selection = asked;
        *error = absence;
        open_reply(scorer);
        bool done =
            found ? answer(&selection, &scorer->inquiry, next, scorer->out, error)
                  : stranger && inquiry_row(&scorer->inquiry, next, error) &&
                        answer_stranger(asked.model, value, &binding->row, scorer->out, error);
        close_reply(scorer, done ? NULL : error->text, next->line);
    }
    if (!length)
        buffer_format(scorer->out, "{\"%s\":false}\n",
                      scorer->use == ROW_SCORE ? "scoring" : "predicting");
    return true;
}
