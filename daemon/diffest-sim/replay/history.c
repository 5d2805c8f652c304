#include "history.h"

#include "base/buffer.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/memory.h"
#include "report/reply.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

bool history_due(struct replay_history *history)
{
    return ++history->steps % (UINT64_C(1) << history->halvings) == 0;
}

cJSON *history_look_aside(cJSON *(*look)(const void *context), const void *context)
{
    int ends[2];
    if (pipe(ends) != 0)
        return NULL;
    pid_t copy = fork();
    if (copy == 0) {
        const char *text = cJSON_PrintUnformatted(look(context));
        _exit(!text || dprintf(ends[1], "%s", text) < 0);
    }
    close(ends[1]);
    struct buffer text = {0};
    char chunk[4096];
    for (ssize_t got; (got = read(ends[0], chunk, sizeof chunk)) > 0;)
        buffer_append(&text, chunk, (size_t)got);
    close(ends[0]);
    if (copy > 0)
        waitpid(copy, NULL, 0);
    cJSON *result = cJSON_ParseWithLength(text.data, text.length);
    buffer_free(&text);
    return result;
}

void history_add(struct replay_history *history, double seconds, cJSON *look)
{
    /* Full: every other look goes, and the later ones come half as often. */
    if (history->count == HISTORY_LOOKS) {
        history->count /= 2;
        history->halvings++;
        for (size_t i = 0; i < history->count; i++) {
            cJSON_Delete(history->looks[2 * i]);
            history->looks[i] = history->looks[2 * i + 1];
            history->seconds[i] = history->seconds[2 * i + 1];
        }
    }
    history->seconds[history->count] = seconds;
    history->looks[history->count++] = look;
}

void history_note(struct replay_history *history, double seconds, const char *node,
                  const char *message)
{
    struct note *note = &history->notes[history->noted++ % HISTORY_NOTES];
    free(note->message);
    *note = (struct note){seconds, node, memory_text(message)};
}

/* ranks[k] becomes the place of component k + 1 among them. Returns how many there are. */
static size_t rank_components(const cJSON *parameters, size_t *ranks)
{
    double firsts[LIMIT_COMPONENTS];
    size_t count = 0;
    for (; count < LIMIT_COMPONENTS; count++) {
        char name[32];
        snprintf(name, sizeof name, "mean.%zu", count + 1);
        if (!reply_item(parameters, name))
            break;
        const cJSON *estimate = reply_item(reply_item(parameters, name), "estimate");
        firsts[count] = estimate && estimate->child ? estimate->child->valuedouble : INFINITY;
    }
    for (size_t k = 0; k < count; k++) {
        ranks[k] = 0;
        for (size_t j = 0; j < count; j++)
            ranks[k] += firsts[j] < firsts[k] || (firsts[j] == firsts[k] && j < k);
    }
    return count;
}

static void reorder_numbers(cJSON *object, const size_t *ranks, size_t count)
{
    static const char *const keys[] = {"estimate", "sd", "low", "high"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        cJSON *list = json_get(object, keys[i]), *items[LIMIT_COMPONENTS] = {0};
        if ((size_t)cJSON_GetArraySize(list) != count)
            continue;
        for (size_t k = 0; k < count; k++)
            items[ranks[k]] = cJSON_DetachItemFromArray(list, 0);
        for (size_t k = 0; k < count; k++)
            cJSON_AddItemToArray(list, items[k]);
    }
}

static void renumber(cJSON *parameters, const size_t *ranks, size_t count)
{
    static const char *const kinds[] = {"mean", "covariance"};
    cJSON *items[LIMIT_COMPONENTS][COUNT_OF(kinds)] = {0};
    char name[32];
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            snprintf(name, sizeof name, "%s.%zu", kinds[i], k + 1);
            items[ranks[k]][i] = cJSON_DetachItemFromObjectCaseSensitive(parameters, name);
        }
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            snprintf(name, sizeof name, "%s.%zu", kinds[i], k + 1);
            cJSON_AddItemToObject(parameters, name, items[k][i]);
        }
    cJSON *weights = cJSON_DetachItemFromObjectCaseSensitive(parameters, "weights");
    reorder_numbers(weights, ranks, count);
    reorder_numbers(json_get(weights, "alone"), ranks, count);
    cJSON_AddItemToObject(parameters, "weights", weights);
}

void history_align(struct replay_history *history)
{
    for (const cJSON *node = history->looks[history->count - 1]->child; node; node = node->next)
        for (const cJSON *model = reply_members(node, "models"); model; model = model->next) {
            size_t ranks[LIMIT_COMPONENTS];
            size_t count = rank_components(reply_item(model, "parameters"), ranks);
            for (size_t i = 0; count > 0 && i < history->count; i++) {
                const cJSON *models =
                    reply_item(reply_item(history->looks[i], node->string), "models");
                renumber(json_get(reply_item(models, model->string), "parameters"), ranks, count);
            }
        }
}

void history_free(struct replay_history *history)
{
    for (size_t i = 0; i < HISTORY_NOTES; i++)
        free(history->notes[i].message);
    for (size_t i = 0; i < history->count; i++)
        cJSON_Delete(history->looks[i]);
}
