#include "result/status.h"

void status_add_problem(struct node_status *status, const char *text)
{
    if (!text || !*text)
        return;
    status->problems =
        arena_grow(&status->arena, status->problems, status->problem_count, sizeof text);
    status->problems[status->problem_count++] = arena_text(&status->arena, text);
}

void status_add_input(struct node_status *status, struct input_status input)
{
    status_add_problem(status, input.problem);
    input.path = arena_text(&status->arena, input.path);
    input.problem = input.problem ? arena_text(&status->arena, input.problem) : NULL;
    status->inputs = arena_grow(&status->arena, status->inputs, status->input_count, sizeof input);
    status->inputs[status->input_count++] = input;
}

void status_free(struct node_status *status)
{
    arena_free(&status->arena);
}
