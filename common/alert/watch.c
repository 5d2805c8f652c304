#include "alert/state.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/text.h"
#include "report/figure.h"

#include <math.h>
#include <stdlib.h>

/* A unit with fewer gaps between its readings may be a radio's false decode. */
enum { ESTABLISHED_GAPS = 3 };

struct watch *watch_new(const struct watch_setup *setup)
{
    struct watch *watch = memory_new(1, sizeof *watch);
    watch->book = setup->book;
    watch->node = memory_text(setup->node);
    watch->model = memory_text(setup->model);
    watch->field_count = setup->field_count;
    watch->steady_fields = setup->steady_fields;
    watch->model_judges = setup->model_judges;
    watch->has_place = setup->has_place;
    watch->context = setup->context;
    watch->fields = memory_new(setup->field_count, sizeof *watch->fields);
    for (size_t i = 0; i < setup->field_count; i++)
        watch->fields[i] = memory_text(setup->fields[i]);
    return watch;
}

void watch_set_context(struct watch *watch, const void *context)
{
    watch->context = context;
}

static void free_unit(const struct watch *watch, struct watched *unit)
{
    habit_clear(&unit->gaps);
    for (size_t i = 0; i < watch->field_count; i++)
        habit_clear(&unit->fields[i].habit);
    free(unit->accepted_oddities);
    free(unit->name);
    free(unit);
}

void watch_free(struct watch *watch)
{
    if (!watch)
        return;
    for (size_t i = 0; i < watch->names.count; i++)
        free_unit(watch, watch->units[i]);
    for (size_t i = 0; i < watch->field_count; i++)
        free(watch->fields[i]);
    lookup_free(&watch->names);
    free(watch->units);
    free(watch->fields);
    free(watch->node);
    free(watch->model);
    free(watch);
}

/* The table. */

struct watched *watch_find(const struct watch *watch, const char *unit)
{
    size_t index = lookup_find(&watch->names, span_of(unit));
    return index == LOOKUP_NONE ? NULL : watch->units[index];
}

bool watch_knows(const struct watch *watch, const char *unit)
{
    return watch_find(watch, unit);
}

const char *watch_unit_name(const struct watch *watch, size_t index)
{
    return index < watch->names.count ? watch->units[index]->name : NULL;
}

struct subject watch_subject(const struct watch *watch, const struct watched *unit)
{
    return (struct subject){watch->node, watch->model, unit->name};
}

static void clear_alerts(struct watch *watch, const struct watched *unit, double now)
{
    for (enum alert_kind kind = 0; kind < ALERT_KINDS; kind++)
        if (kind != ALERT_STARVED)
            book_clear(watch->book, watch_subject(watch, unit), kind,
                       watch->latest + fmax(now - watch->heard, 0));
}

static void remove_unit(struct watch *watch, struct watched *unit, double now)
{
    size_t index = lookup_find(&watch->names, span_of(unit->name));
    clear_alerts(watch, unit, now);
    lookup_remove(&watch->names, index);
    memmove(watch->units + index, watch->units + index + 1,
            (watch->names.count - index) * sizeof(struct watched *));
    if (watch->leaper == unit)
        watch->leaper = NULL;
    free_unit(watch, unit);
}

struct watched *watch_admit(struct watch *watch, struct span unit, double time, double now)
{
    for (size_t i = 0; watch->names.count == LIMIT_INSTANCES; i++) {
        if (i == LIMIT_INSTANCES || (!i && !watch->has_place(watch->context, unit)))
            return NULL;
        if (!watch->has_place(watch->context, watch->names.names[i]))
            remove_unit(watch, watch->units[i], now);
    }
    struct watched *new = memory_new(1, sizeof *new + watch->field_count * sizeof *new->fields);
    new->name = memory_format("%.*s", (int)unit.length, unit.length ? unit.at : "");
    new->born = new->gaps.since = time;
    new->settled = NAN;
    new->heard = now;
    for (size_t i = 0; i < watch->field_count; i++)
        new->fields[i] = (struct watched_field){.habit.since = time, .value = INFINITY};
    watch->units = memory_resize(watch->units, watch->names.count + 1, sizeof(struct watched *));
    watch->units[lookup_add(&watch->names, span_of(new->name))] = new;
    return new;
}

void watch_forget(struct watch *watch, const char *unit, double now)
{
    struct watched *one = unit ? watch_find(watch, unit) : NULL;
    if (one)
        remove_unit(watch, one, now);
    while (!unit && watch->names.count)
        remove_unit(watch, watch->units[watch->names.count - 1], now);
    watch->started &= watch->names.count > 0;
}

static bool is_judged(const struct watch *watch, const struct watched *unit)
{
    return unit->judgement || watch->model_judges
               ? unit->judgement == JUDGED
               : unit->gaps.rests == HABIT_KNOWN && !unit->doubted;
}

bool watch_judges(const struct watch *watch, const char *unit)
{
    const struct watched *found = watch_find(watch, unit);
    return found && is_judged(watch, found);
}

/* A name that went before it could be found silent, such as a passing car's tyre sensor. */
static bool has_passed(const struct watch *watch, const struct watched *unit)
{
    return unit->gaps.rests < HABIT_KNOWN && watch->present - unit->seen > fmax(DAY, unit->least);
}

void watch_count(const struct watch *watch, struct unit_counts *counts)
{
    for (size_t i = 0; i < watch->names.count; i++) {
        const struct watched *unit = watch->units[i];
        if (is_judged(watch, unit))
            counts->watched++;
        else if (unit->gaps.rests >= ESTABLISHED_GAPS || unit->judgement ||
                 watch->names.count < LIMIT_INSTANCES)
            counts->learning += !has_passed(watch, unit);
    }
}

/* Findings. */

void watch_raise(struct watch *watch, const struct watched *unit, struct alert alert,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vformat(format, arguments);
    va_end(arguments);
    char *message = memory_format("%s %s%s%s %s", watch->node, watch->model, *unit->name ? "/" : "",
                                  unit->name, text);
    text_make_printable(message);
    alert.subject = watch_subject(watch, unit);
    alert.message = message;
    book_raise(watch->book, &alert);
    free(message);
    free(text);
}

bool watch_is_idle(const struct watch *watch, const struct watched *unit, double time)
{
    return book_was_idle(watch->book, watch_subject(watch, unit), time);
}

bool watch_stands(const struct watch *watch, const char *unit, enum alert_kind kind)
{
    return book_find(watch->book, (struct subject){watch->node, watch->model, unit}, kind);
}

void watch_report(struct watch *watch, const char *unit, const struct deviation *deviation)
{
    const struct watched *found = watch_find(watch, unit);
    if (!found || found->accepted ||
        (deviation->kind != ALERT_CHANGED && watch_is_idle(watch, found, deviation->time)))
        return;
    double share = isfinite(deviation->share) ? fabs(deviation->share) : 0;
    struct alert alert = {.kind = deviation->kind,
                          .size = deviation->size,
                          .share = share,
                          .raised = deviation->time};
    struct figure since = figure_date(deviation->onset), size = figure_rough(fabs(deviation->size));
    if (deviation->kind == ALERT_NOISY && share > 0)
        watch_raise(watch, found, alert, "scatters %s times as much as it used to since %s",
                    figure_rough(share).text, since.text);
    else if (deviation->kind == ALERT_NOISY)
        watch_raise(watch, found, alert, "scatters by %s, far more than it used to, since %s",
                    size.text, since.text);
    else
        watch_raise(watch, found, alert, "reads %s%s %s since %s%s%s%s",
                    share > 0 ? figure_rough(100 * share).text : size.text, share > 0 ? "%" : "",
                    deviation->size < 0 ? "low" : "high", since.text,
                    deviation->kind == ALERT_CHANGED ? ", and is now judged by that level" : "",
                    deviation->partner ? ", unless the fault is in its only peer, " : "",
                    deviation->partner ? deviation->partner : "");
}

void watch_withdraw(struct watch *watch, const char *unit, enum alert_kind kind, double time)
{
    book_clear(watch->book, (struct subject){watch->node, watch->model, unit}, kind, time);
}

void watch_set_judged(struct watch *watch, const char *unit, bool judged)
{
    struct watched *found = watch_find(watch, unit);
    if (found)
        found->judgement = judged ? JUDGED : JUDGED_NOT_YET;
}

bool watch_take_acceptance(struct watch *watch, const char *unit)
{
    struct watched *found = watch_find(watch, unit);
    bool accepted = found && found->accepted;
    if (accepted)
        found->accepted = false;
    return accepted;
}

enum acceptance watch_accept(struct watch *watch, const char *unit, double now)
{
    struct watched *found = watch_find(watch, unit);
    if (!found)
        return ACCEPTED_NOTHING;
    if (found->silent) {
        watch_forget(watch, unit, now);
        return ACCEPTED_GONE;
    }
    found->accepted = found->accepting_oddities = true;
    rests_accept(watch, found);
    clear_alerts(watch, found, now);
    return ACCEPTED_STATE;
}

/* Saved state. */

static void archive_oddity(struct oddity *oddity, struct archive *archive)
{
    archive_integer(archive, &oddity->key);
    archive_numbers(archive, &oddity->value, 1);
    archive_numbers(archive, &oddity->centre, 1);
    archive_size(archive, &oddity->fleet, UINT32_MAX);
}

static void archive_unit(struct watched *unit, size_t fields, struct archive *archive)
{
    double *numbers[] = {&unit->born, &unit->pace, &unit->least, &unit->seen};
    bool *flags[] = {&unit->silent, &unit->doubted, &unit->accepted, &unit->accepting_oddities};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        archive_numbers(archive, numbers[i], 1);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        archive_flag(archive, flags[i]);
    size_t judgement = unit->judgement;
    archive_size(archive, &judgement, JUDGED);
    unit->judgement = judgement;
    habit_archive(&unit->gaps, archive);
    archive_oddity(&unit->oddity, archive);
    archive_size(archive, &unit->accepted_count, ACCEPTED_ODDITIES);
    if (unit->accepted_count && archive_loading(archive))
        unit->accepted_oddities = memory_new(unit->accepted_count, sizeof(struct oddity));
    for (size_t i = 0; i < unit->accepted_count; i++)
        archive_oddity(&unit->accepted_oddities[i], archive);
    for (struct watched_field *field = unit->fields; field < unit->fields + fields; field++) {
        habit_archive(&field->habit, archive);
        archive_numbers(archive, &field->value, 1);
        archive_numbers(archive, &field->still, 1);
        archive_numbers(archive, &field->unread, 1);
        archive_size(archive, &field->idles, HABIT_KNOWN);
        archive_flag(archive, &field->stuck);
    }
}

void watch_archive(struct watch *watch, struct archive *archive, double now)
{
    bool loading = archive_loading(archive);
    double *numbers[] = {&watch->present, &watch->latest, &watch->born, &watch->compared};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        archive_numbers(archive, numbers[i], 1);
    archive_flag(archive, &watch->started);
    archive_flag(archive, &watch->stamped);
    archive_integer(archive, &watch->readings);
    archive_integer(archive, &watch->compared_readings);
    size_t count = watch->names.count;
    archive_size(archive, &count, LIMIT_INSTANCES);
    for (size_t i = 0; i < count && !archive->failed; i++) {
        char *name = loading ? NULL : memory_text(watch->units[i]->name);
        archive_text(archive, &name);
        archive->failed |= loading && (watch_find(watch, name) || !text_is_printable(name));
        if (!archive->failed)
            archive_unit(loading ? watch_admit(watch, span_of(name), 0, now) : watch->units[i],
                         watch->field_count, archive);
        free(name);
    }
    if (loading) {
        watch->resumed = true;
        watch->heard = now;
    }
    for (size_t i = 0; loading && !archive->failed && i < watch->names.count; i++)
        rests_resume(watch, watch->units[i]);
}
