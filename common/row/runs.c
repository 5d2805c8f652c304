#include "row/runs.h"

#include <string.h>

bool runs_hold(const struct runs *runs, double number)
{
    for (size_t i = runs->count; i-- > 0;)
        if (number >= runs->items[i].first)
            return number <= runs->items[i].last;
    return false;
}

static double gap_after(const struct run *run)
{
    return run[1].first - run->last;
}

static void join_nearest(struct runs *runs)
{
    struct run *nearest = runs->items, *last = &runs->items[runs->count - 1];
    for (struct run *run = nearest; run < last; run++)
        if (gap_after(run) < gap_after(nearest))
            nearest = run;
    if (nearest == last || (gap_after(nearest) > 1 && runs->count <= RUNS_MOST))
        return;
    nearest[1].first = nearest->first;
    memmove(nearest, nearest + 1, (size_t)(last - nearest) * sizeof *nearest);
    runs->count--;
}

void runs_add(struct runs *runs, double number)
{
    if (runs->count == 1 && number == runs->items->last + 1) {
        runs->items->last = number;
        return;
    }
    if (runs_hold(runs, number))
        return;
    size_t at = runs->count++;
    for (; at && runs->items[at - 1].first > number; at--)
        runs->items[at] = runs->items[at - 1];
    runs->items[at] = (struct run){number, number};
    join_nearest(runs);
}

void runs_archive(struct runs *runs, struct archive *archive)
{
    archive_size(archive, &runs->count, RUNS_MOST);
    for (size_t i = 0; i < runs->count; i++) {
        archive_numbers(archive, &runs->items[i].first, 1);
        archive_numbers(archive, &runs->items[i].last, 1);
    }
}
