/* Another node's record of periods. If it decodes, a `signal` must take it period after period, and
 * still save a state that opens. */
#include "signal/signal.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool on_accepted(void *context, const char *instance)
{
    (void)context, (void)instance;
    return false;
}

static void on_judged(void *context, const struct signal_verdict *verdict)
{
    (void)context;
    if (verdict->expectation.low > verdict->expectation.high)
        abort();
}

static void on_compare(void *context, const struct signal_levels *levels, double time)
{
    (void)context, (void)levels, (void)time;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct signal_setup setup = {3600, 60, on_accepted, on_judged, on_compare, NULL};
    struct error error;
    struct period_record *record = period_record_decode((const char *)data, size, &error);
    if (!record)
        return 0;
    struct signal_model *signal = signal_new(&setup, 0), *again = signal_new(&setup, 0);
    for (size_t hour = 0; hour < 100; hour++) {
        signal_take(signal, "own", 3600.0 * (double)hour, (double)(hour % 7));
        signal_close(signal, 3600.0 * (double)hour, 0, 0);
        if (hour % record->periods == 0) {
            signal_hear(signal, "there", record);
            record->last += (double)record->periods;
        }
        signal_step(signal, 0, 0, true);
    }
    struct buffer saved = {0};
    signal_archive(signal, &(struct archive){.out = &saved});
    struct archive archive = {.in = saved.data, .left = saved.length};
    signal_archive(again, &archive);
    if (archive.failed && record->last < 1e15)
        abort();
    buffer_free(&saved);
    signal_free(again);
    signal_free(signal);
    period_record_free(record);
    return 0;
}
