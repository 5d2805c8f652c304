#include "gateway.h"

#include <math.h>
#include <stdio.h>

static bool on_accepted(void *context, const char *instance)
{
    struct gateway *gateway = context;
    bool accepted = gateway->accept && !strcmp(instance, "0");
    gateway->accept &= !accepted;
    return accepted;
}

static void on_judged(void *context, const struct signal_verdict *verdict)
{
    struct gateway *gateway = context;
    gateway->verdicts++;
    if (!strcmp(verdict->instance, "0"))
        gateway->last = *verdict;
}

static void on_compare(void *context, const struct signal_levels *levels, double time)
{
    (void)context, (void)levels, (void)time;
}

void open_gateway(struct gateway *gateway)
{
    *gateway = (struct gateway){
        .signal = signal_new(
            &(struct signal_setup){HOUR, GRACE, on_accepted, on_judged, on_compare, gateway}, 0)};
}

void close_hour(struct gateway *gateway, double hour, const double *readings, size_t first,
                size_t end)
{
    for (size_t i = first; i < end; i++) {
        char name[24];
        snprintf(name, sizeof name, "%zu", i);
        if (!isnan(readings[i]))
            signal_take(gateway->signal, name, hour * HOUR, readings[i]);
    }
    signal_close(gateway->signal, hour * HOUR, (hour + 1) * HOUR, (hour + 1) * HOUR);
}

void tell(struct gateway *from, const char *node, struct gateway *to)
{
    struct period_record *record = period_record_new();
    struct buffer body = {0};
    struct error error;
    record->name = record->field = "t";
    ck_assert(signal_compose(from->signal, record));
    period_record_encode(record, &body);
    period_record_free(record);
    record = period_record_decode(body.data, body.length, &error);
    ck_assert_msg(record, "%s", body.data);
    if (to)
        signal_hear(to->signal, node, record);
    period_record_free(record);
    buffer_free(&body);
}

void restart(struct gateway *gateway)
{
    struct buffer saved = {0};
    struct gateway before = *gateway;
    signal_archive(gateway->signal, &(struct archive){.out = &saved});
    signal_free(gateway->signal);
    open_gateway(gateway);
    before.signal = gateway->signal;
    *gateway = before;
    struct archive archive = {.in = saved.data, .left = saved.length};
    signal_archive(gateway->signal, &archive);
    ck_assert(!archive.failed && !archive.left);
    buffer_free(&saved);
}
