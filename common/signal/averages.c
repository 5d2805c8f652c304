#include "signal/averages.h"

static size_t slot_of(double period)
{
    return (size_t)(((int64_t)period % AVERAGES_HELD + AVERAGES_HELD) % AVERAGES_HELD);
}

void averages_set(struct averages *averages, double period, double value)
{
    if (!averages->any || fabs(period - averages->newest) >= AVERAGES_HELD) {
        *averages = (struct averages){.any = true, .newest = period};
        for (size_t i = 0; i < AVERAGES_HELD; i++)
            averages->values[i] = NAN;
    }
    while (averages->newest < period)
        averages->values[slot_of(++averages->newest)] = NAN;
    averages->values[slot_of(period)] = value;
}

double averages_get(const struct averages *averages, double period)
{
    double age = averages->newest - period;
    return averages->any && age >= 0 && age < AVERAGES_HELD ? averages->values[slot_of(period)]
                                                            : NAN;
}

void averages_archive(struct averages *averages, struct archive *archive)
{
    archive_flag(archive, &averages->any);
    archive_numbers(archive, &averages->newest, 1);
    archive_readings(archive, averages->values, AVERAGES_HELD);
    archive->failed |= !is_period(averages->newest);
}
