#include "node/borrowed.h"

#include "base/calendar.h"
#include "base/memory.h"
#include "node/internal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One more than it takes to find a link dead, so that a link which drops at once costs nothing. */
enum { CONFIRMING_HEARTBEATS = 4 };

/* Times are on the node's clock, but for `dated`. */
struct loan {
    char *node, *model, *instance;
    struct buffer body;
    double born, life; /* as if no time had passed while this node was down */
    double dated;      /* the machine's calendar when it was published, or 0 */
    double offered;    /* the birth that the models were told */
    bool lapsed;       /* past its life */
    double kept, confirm_by;
};

static void loan_free(struct loan *loan)
{
    free(loan->node);
    free(loan->model);
    free(loan->instance);
    buffer_free(&loan->body);
}

void borrowed_free(struct borrowed *borrowed)
{
    for (size_t i = 0; i < borrowed->count; i++)
        loan_free(&borrowed->items[i]);
    free(borrowed->items);
    *borrowed = (struct borrowed){0};
}

static struct loan loan_of(const struct gossip_record *record, double now)
{
    struct loan loan = {.node = memory_text(record->node),
                        .model = memory_text(record->model),
                        .instance = memory_text(record->instance),
                        .born = now - record->age,
                        .offered = now - record->age,
                        .life = record->life};
    buffer_append(&loan.body, record->body, record->length);
    return loan;
}

static struct loan *add_loan(struct node *node, struct loan loan)
{
    struct borrowed *borrowed = &node->borrowed;
    borrowed->items =
        memory_grow(borrowed->items, borrowed->count, &borrowed->capacity, sizeof loan);
    loan.kept = node->now;
    loan.confirm_by = INFINITY;
    borrowed->items[borrowed->count] = loan;
    return &borrowed->items[borrowed->count++];
}

/* The last takes its place. */
static void remove_loan(struct node *node, struct loan *loan)
{
    loan_free(loan);
    *loan = node->borrowed.items[--node->borrowed.count];
}

/* The calendar tells how long the node was down. It may be set only some time after the start. */
static double birth(const struct node *node, const struct loan *loan)
{
    double dated = loan->dated - node->epoch;
    return calendar_is_set(loan->dated) && node->now - dated < CALENDAR_LONGEST_GAP
               ? fmin(loan->born, dated)
               : loan->born;
}

static bool may_use(const struct configured *model, const struct loan *loan)
{
    return model->spec->rule == RULE_POOL && (!loan->lapsed || model->spec->response);
}

static bool uses(const struct configured *model, const struct loan *loan)
{
    return estimator_uses(model->estimator, loan->node, loan->model, loan->instance);
}

static bool is_used(const struct node *node, const struct loan *loan)
{
    for (size_t i = 0; i < node->model_count; i++)
        if (uses(&node->models[i], loan))
            return true;
    return false;
}

/* Takes it from all models, or only from those that may not use it. */
static void recall(struct node *node, const struct loan *loan, bool all)
{
    for (size_t i = 0; i < node->model_count; i++)
        if (all || !may_use(&node->models[i], loan))
            estimator_forget(node->models[i].estimator, loan->node, loan->model, loan->instance);
    node->news = true;
}

static void end_loan(struct node *node, struct loan *loan)
{
    node->revision += is_used(node, loan);
    recall(node, loan, true);
    remove_loan(node, loan);
}

static void lend(struct node *node, struct loan *loan)
{
    struct error unused;
    loan->offered = birth(node, loan);
    loan->lapsed = node->now >= loan->offered + loan->life;
    struct source source = {.node = loan->node,
                            .model = loan->model,
                            .instance = loan->instance,
                            .evidence =
                                evidence_decode(loan->body.data, loan->body.length, &unused),
                            .age = node->now - loan->offered};
    for (size_t i = 0; source.evidence && i < node->model_count; i++)
        if (may_use(&node->models[i], loan))
            estimator_hear(node->models[i].estimator, &source, node->now, &unused);
    evidence_release(source.evidence);
}

/* Returns whether any model still has it. */
static bool narrow(struct node *node, struct loan *loan)
{
    recall(node, loan, false);
    if (is_used(node, loan))
        return true;
    remove_loan(node, loan);
    return false;
}

void borrowed_keep(struct node *node, const struct gossip_record *record)
{
    struct borrowed *borrowed = &node->borrowed;
    struct loan *oldest = add_loan(node, loan_of(record, node->now));
    oldest->lapsed = true;
    if (!narrow(node, oldest) ||
        borrowed->count <= fmin(node->config->gossip.horizon * node->model_count, GOSSIP_RECORDS))
        return;
    for (size_t i = 0; i < borrowed->count; i++)
        if (borrowed->items[i].offered < oldest->offered)
            oldest = &borrowed->items[i];
    end_loan(node, oldest);
}

void borrowed_hear(struct node *node, const struct gossip_record *record)
{
    /* A mere repeat is not worth a save, which would wear the card of an idle node. */
    for (size_t i = 0; !record->repeated && record->life > 0 && i < node->model_count; i++)
        node->revision += estimator_uses(node->models[i].estimator, record->node, record->model,
                                         record->instance);
    for (size_t i = node->borrowed.count; i-- > 0;) {
        struct loan *loan = &node->borrowed.items[i];
        if (!strcmp(loan->node, record->node) && !strcmp(loan->model, record->model) &&
            !strcmp(loan->instance, record->instance))
            remove_loan(node, loan);
    }
    borrowed_expect(node, record->node, node->now - record->age);
}

void borrowed_expect(struct node *node, const char *origin, double time)
{
    for (size_t i = 0; i < node->borrowed.count; i++) {
        struct loan *loan = &node->borrowed.items[i];
        if (time >= loan->kept && isinf(loan->confirm_by) && !strcmp(loan->node, origin))
            loan->confirm_by = node->now + CONFIRMING_HEARTBEATS * node_heartbeat(node);
    }
}

void borrowed_review(struct node *node)
{
    for (size_t i = node->borrowed.count; i-- > 0;) {
        struct loan *loan = &node->borrowed.items[i];
        if (node->now >= loan->confirm_by && !gossip_degree(node->gossip))
            loan->confirm_by = INFINITY;
        if (node->now >= loan->confirm_by ||
            !gossip_lacks(node->gossip, loan->node, loan->model, loan->instance)) {
            end_loan(node, loan);
        } else if (fabs(birth(node, loan) - loan->offered) > CALENDAR_SLACK) {
            lend(node, loan);
            narrow(node, loan);
        } else if (!loan->lapsed && node->now >= loan->offered + loan->life) {
            loan->lapsed = true;
            narrow(node, loan);
        }
    }
}

void borrowed_offer(struct node *node)
{
    for (size_t i = node->borrowed.count; i-- > 0;) {
        struct loan *loan = &node->borrowed.items[i];
        if (gossip_lacks(node->gossip, loan->node, loan->model, loan->instance))
            lend(node, loan);
        narrow(node, loan);
    }
}

void borrowed_reset(const struct configured *model)
{
    struct node *node = model->node;
    for (size_t i = node->borrowed.count; i-- > 0;)
        if (uses(model, &node->borrowed.items[i]))
            end_loan(node, &node->borrowed.items[i]);
}

/* Saved state. */

static void loan_archive(struct loan *loan, double *age, struct archive *archive)
{
    archive_text(archive, &loan->node);
    archive_text(archive, &loan->model);
    archive_text(archive, &loan->instance);
    archive_buffer(archive, &loan->body);
    archive_numbers(archive, age, 1);
    archive_numbers(archive, &loan->life, 1);
    archive_numbers(archive, &loan->dated, 1);
}

static void save_loan(const struct node *node, struct loan loan, struct archive *archive)
{
    double age = fmax(node->now - birth(node, &loan), 0);
    if (!calendar_is_set(loan.dated) && calendar_is_set(node->epoch + node->now))
        loan.dated = node->epoch + node->now - age;
    if (is_used(node, &loan))
        loan_archive(&loan, &age, archive);
}

void borrowed_save(const void *context, struct archive *archive)
{
    const struct node *node = context;
    for (size_t i = 0; i < node->borrowed.count; i++)
        save_loan(node, node->borrowed.items[i], archive);
    struct gossip_record record;
    for (size_t at = 0;
         node->networked && gossip_next_record(node->gossip, &at, node->now, &record);) {
        struct loan loan = loan_of(&record, node->now);
        save_loan(node, loan, archive);
        loan_free(&loan);
    }
}

void borrowed_restore(struct node *node, struct archive *archive)
{
    while (node->networked && archive->left && !archive->failed &&
           node->borrowed.count < GOSSIP_RECORDS) {
        struct loan loan = {0};
        double age = 0;
        loan_archive(&loan, &age, archive);
        loan.born = node->now - age;
        if (archive->failed || !(age >= 0 && isfinite(age)))
            loan_free(&loan);
        else
            add_loan(node, loan);
    }
    borrowed_offer(node);
}
