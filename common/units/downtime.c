#include "units/downtime.h"

/* A batch's numbers follow these. */
enum { AGED, LATE, COUNT, HEAD };

void downtime_load(struct downtime *downtime, struct instance *instance, struct archive *archive)
{
    struct archive again = *archive;
    instance_archive(instance, archive);
    downtime_free(downtime);
    downtime->format = archive->format;
    again.left -= archive->left;
    archive_take_rest(&again, &downtime->saved);
    archive->failed |= again.failed;
}

void downtime_free(struct downtime *downtime)
{
    buffer_free(&downtime->saved);
    buffer_free(&downtime->rows);
    *downtime = (struct downtime){0};
}

void downtime_note(struct downtime *downtime, const double *rows, size_t count, size_t width,
                   double late, size_t room)
{
    if (!downtime->saved.length)
        return;
    double head[HEAD] = {[AGED] = downtime->aged, [LATE] = late, [COUNT] = (double)count};
    buffer_append(&downtime->rows, head, sizeof head);
    buffer_append(&downtime->rows, rows, count * width * sizeof *rows);
    if (downtime->rows.length > room)
        downtime_free(downtime);
}

void downtime_relive(const struct downtime *downtime, struct instance *instance, size_t width)
{
    instance_archive(instance, &(struct archive){.in = downtime->saved.data,
                                                 .left = downtime->saved.length,
                                                 .format = downtime->format});
    const double *numbers = (const void *)downtime->rows.data;
    double aged = -downtime->seconds;
    for (size_t at = 0; at < downtime->rows.length / sizeof *numbers;) {
        const double *batch = numbers + at;
        instance_age(instance, batch[AGED] - aged);
        instance_observe_late(instance, batch + HEAD, (size_t)batch[COUNT], batch[LATE]);
        aged = batch[AGED];
        at += HEAD + (size_t)batch[COUNT] * width;
    }
    instance_age(instance, downtime->aged - aged);
}
