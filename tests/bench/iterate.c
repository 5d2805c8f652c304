/* Times one iteration of a mixture, both its halves, on the points given as raw doubles on standard
 * input. Prints CPU nanoseconds per point, the least of many rounds. */
#include "model/mixture/search.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 9, PASSES = 200 };

static double cpu_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

int main(int count, char **arguments)
{
    size_t fields = count == 3 ? strtoul(arguments[1], NULL, 10) : 0;
    size_t components = count == 3 ? strtoul(arguments[2], NULL, 10) : 0;
    if (!fields || fields > LIMIT_FIELDS || !components || components > LIMIT_COMPONENTS) {
        fputs("usage: iterate FIELDS COMPONENTS < POINTS\n", stderr);
        return 2;
    }
    struct window window = {.width = fields};
    double row[LIMIT_FIELDS], floor[LIMIT_FIELDS], least = INFINITY;
    while (fread(row, sizeof *row, fields, stdin) == fields)
        window_add(&window, row, 1);
    for (size_t k = 0; k < fields; k++)
        floor[k] = 1e-6;

    struct random random = {0};
    struct mixture_search search = {
        .data = {&window, floor, NULL}, .components = components, .random = &random};
    struct mixture_fit fit;
    mixture_fit_init(&fit, fields, components);
    mixture_search(&fit, &search);
    for (int round = 0; round < ROUNDS; round++) {
        double start = cpu_nanoseconds();
        mixture_iterate(&fit, &search.data, PASSES, -1);
        least = fmin(least, cpu_nanoseconds() - start);
    }
    printf("%g\n", least / PASSES / (double)window.count);
    mixture_fit_free(&fit);
    window_free(&window);
    return 0;
}
