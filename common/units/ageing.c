/* Real time passing for a table's units, whether the node runs or not. */
#include "units/state.h"

#include "base/calendar.h"

#include <math.h>

enum { NOTED_BYTES = 1 << 20 }; /* of a table's rows since it was loaded */

void slot_age(struct unit_slot *slot, double seconds)
{
    slot->downtime.aged += seconds;
    instance_age(slot->unit.instance, seconds);
}

void slot_observe(const struct units *units, struct unit_slot *slot, const double *rows,
                  size_t count)
{
    downtime_note(&slot->downtime, rows, count, units->width, slot->late,
                  NOTED_BYTES / units->values.count);
    instance_observe_late(slot->unit.instance, rows, count, slot->late);
    bool timed = !isnan(slot->began + slot->ended);
    instance_stamp(slot->unit.instance, timed ? slot->began : units->arrival,
                   timed ? slot->ended : units->arrival);
}

void units_age(struct units *units, double seconds)
{
    for (; units; units = units->mirror) {
        units->doorkeeper.bar = 0;
        units->crowded -= seconds;
        units->calendar += seconds;
        units->arrival += seconds;
        for (size_t i = 0; i < units->values.count; i++) {
            struct unit_slot *slot = units->slots[i];
            if (units->spec->by)
                slot->silence += seconds;
            if (units->estimator && units->spec->half_life_seconds > 0) {
                unit_clock_run(&slot->clock, seconds);
                slot_age(slot, seconds);
            }
        }
    }
}

/* `total` is the time from the save until now. */
static void count_downtime(struct units *units, struct unit_slot *slot, double total)
{
    struct downtime *downtime = &slot->downtime;
    double more = fmax(total - downtime->aged, 0) - downtime->seconds;
    if (!downtime->saved.length || more == 0)
        return;
    downtime->seconds += more;
    slot->clock.present += more;
    if (more > 0 && !downtime->rows.length) {
        instance_age(slot->unit.instance, more);
        return;
    }
    instance_free(slot->unit.instance);
    slot->unit.instance = instance_new(units->estimator, slot->unit.value);
    downtime_relive(downtime, slot->unit.instance, units->width);
}

void units_set_calendar(struct units *units, double calendar)
{
    for (; units; units = units->mirror) {
        units->arrival = units->calendar = calendar;
        double total = calendar - units->saved_at;
        bool known = total >= 0 && total < CALENDAR_LONGEST_GAP;
        for (size_t i = 0; i < units->values.count; i++) {
            struct unit_slot *slot = units->slots[i];
            if (known)
                count_downtime(units, slot, total);
            else if (slot->downtime.saved.length && !slot->downtime.rows.length)
                slot->clock.live = false; /* only the stamps can tell what passed */
        }
    }
}

void units_keep_running(struct units *units)
{
    for (; units; units = units->mirror)
        for (size_t i = 0; i < units->values.count; i++)
            downtime_free(&units->slots[i]->downtime);
}
