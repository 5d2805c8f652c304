#include "result/status.h"

#include "base/memory.h"

#include <stdlib.h>

void status_add_problem(struct node_status *status, const char *text)
{
    if (!text || !*text)
        return;
    status->problems = memory_resize(status->problems, status->problem_count + 1, sizeof text);
    status->problems[status->problem_count++] = arena_text(&status->arena, text);
}

void status_add_input(struct node_status *status, struct input_status input)
{
    status_add_problem(status, input.problem);
    input.path = arena_text(&status->arena, input.path);
    input.problem = input.problem ? arena_text(&status->arena, input.problem) : NULL;
    status->inputs = memory_resize(status->inputs, status->input_count + 1, sizeof input);
    status->inputs[status->input_count++] = input;
}

void status_free(struct node_status *status)
{
    free(status->problems);
    free(status->inputs);
    arena_free(&status->arena);
}
