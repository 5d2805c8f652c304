#include "result/status.h"

#include "base/memory.h"

#include <stdlib.h>

void status_add_problem(struct node_status *status, const char *text)
{
    if (!text || !*text)
        return;
    status->problems =
        arena_grow(&status->arena, status->problems, status->problem_count, sizeof text);
    status->problems[status->problem_count++] = arena_text(&status->arena, text);
}

void status_add_finding(struct node_status *status, struct finding finding, const char *cause)
{
    static const char *const wording[][2] = {
        [FINDING_REJECTING] = {"most recent lines of ", " are rejected"},
        [FINDING_STARVED] = {"model ", " can use none of its recent lines"},
        [FINDING_FULL] = {"model ", " is turning units away"}};
    char *text = memory_format("%s%s%s: %s (%s)", wording[finding.kind][0], finding.subject,
                               wording[finding.kind][1], rejection_name(finding.reason), cause);
    status_add_problem(status, text);
    free(text);
    finding.message = status->problems[status->problem_count - 1];
    status->findings =
        arena_grow(&status->arena, status->findings, status->finding_count, sizeof finding);
    status->findings[status->finding_count++] = finding;
}

void status_add_input(struct node_status *status, struct input_status input)
{
    status_add_problem(status, input.problem);
    input.path = arena_text(&status->arena, input.path);
    input.problem = input.problem ? arena_text(&status->arena, input.problem) : NULL;
    const struct intake *recent = &input.lines.recent;
    if (recent->time >= status->tally->configured &&
        intake_judge(recent, input.lines.accepted, status->now) != INTAKE_SOUND) {
        struct finding finding = {FINDING_REJECTING, input.path, .reason = recent->kind};
        status_add_finding(status, finding, recent->cause);
        if (!input.problem)
            input.problem = status->problems[status->problem_count - 1];
    }
    line_counts_settle(&input.lines);
    input.behind += input.kind == SOURCE_FILE ? input.lines.feeding.bytes : 0;
    status->inputs = arena_grow(&status->arena, status->inputs, status->input_count, sizeof input);
    status->inputs[status->input_count++] = input;
}

void status_add_output(struct node_status *status, struct output_status output)
{
    status_add_problem(status, output.problem);
    output.problem = arena_text(&status->arena, output.problem);
    status->outputs =
        arena_grow(&status->arena, status->outputs, status->output_count, sizeof output);
    status->outputs[status->output_count++] = output;
}

void status_free(struct node_status *status)
{
    arena_free(&status->arena);
}

const char *peer_state_name(enum peer_state state)
{
    static const char *const names[] = {"relayed", "stale", "one-way", "incompatible", "alive"};
    return names[state];
}
