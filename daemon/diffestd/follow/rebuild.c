#include "follow/rebuild.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "report/json.h"
#include "system/clock.h"

#include <stdlib.h>

static void spare(struct follower *elder, const char *model)
{
    elder->tails.rebuilt = model;
    for (size_t i = 0; i < elder->tails.count; i++)
        tail_park(elder->tails.items[i]);
}

struct rebuild *rebuild_new(struct follower *elder, const char *model)
{
    struct rebuild *rebuild = memory_new(1, sizeof *rebuild);
    rebuild->model = memory_text(model);
    rebuild->elder = elder;
    rebuild->follower = follower_new(elder->daemon, elder->on_rest, elder->context);
    rebuild->follower->tails.elder = &elder->tails;
    rebuild->follower->tails.rebuilt = rebuild->model;
    spare(elder, rebuild->model);
    return rebuild;
}

void rebuild_close(struct rebuild *rebuild)
{
    if (!rebuild)
        return;
    rebuild->elder->tails.revision += rebuild->follower->tails.revision + 1;
    follower_close(rebuild->follower);
    spare(rebuild->elder, NULL);
    free(rebuild->model);
    free(rebuild);
}

static size_t count_files(const struct tails *tails)
{
    size_t count = 0;
    for (size_t i = 0; i < tails->count; i++) {
        const struct tail *tail = tails->items[i];
        count += tail->pattern && tail->role != ROLE_HISTORY && !tail_is_absent(tail);
    }
    return count;
}

bool rebuild_check(const struct follower *elder, const char *model, uint64_t *observations,
                   struct error *error)
{
    struct node_status status = node_status(elder->daemon->node, clock_now());
    const char **names = arena_new(&status.arena, status.model_count + 1, sizeof *names);
    bool found = false;
    for (size_t i = 0; i < status.model_count && !found; i++) {
        names[i] = status.models[i].spec->name;
        found = strcmp(names[i], model) == 0;
        *observations = status.models[i].observations;
    }
    if (!found)
        suggest_unknown(error, "model", model, names, status.model_count);
    status_free(&status);
    return found &&
           (count_files(&elder->tails) ||
            error_set(error, "there is no followed file to read, so %s is left as it is", model));
}

static bool is_resting(const struct tails *tails)
{
    for (size_t i = 0; i < tails->count; i++) {
        if (tails->items[i]->pending || tails->items[i]->waiting)
            return false;
    }
    return true;
}

bool rebuild_has_caught_up(const struct rebuild *rebuild)
{
    return is_resting(&rebuild->follower->tails);
}

/* Only the elder knows a file that was renamed out of sight before the rebuild began. */
static bool is_matched_in(const struct tails *tails, const struct tails *others)
{
    for (size_t i = 0; i < tails->count; i++) {
        const struct tail *tail = tails->items[i];
        if (!tail->pattern || tail->role == ROLE_HISTORY || tail_is_absent(tail))
            continue;
        const struct tail *other = tails_find(others, &tail->facts);
        if (other ? other->role != ROLE_HISTORY && other->mark.offset != tail->mark.offset
                  : tail->matched || tails->elder)
            return false;
    }
    return true;
}

bool rebuild_is_level(struct rebuild *rebuild)
{
    struct tails *own = &rebuild->follower->tails, *elder = &rebuild->elder->tails;
    if (!is_resting(own) || !is_resting(elder) || !is_matched_in(own, elder) ||
        !is_matched_in(elder, own))
        return false;
    for (size_t i = 0; i < own->count; i++) {
        struct tail *tail = own->items[i];
        const struct tail *other = tails_find(elder, &tail->facts);
        if (tail->pattern && tail->role == ROLE_READ && other && other->finished &&
            !tail->continued)
            tail_finish(own, tail);
    }
    return true;
}

static void write_omissions(const struct config *config, struct buffer *out)
{
    bool kinds[INPUT_MQTT + 1] = {0}, skipped = false;
    for (size_t i = 0; i < config->input_count; i++) {
        kinds[config->inputs[i].kind] = true;
        skipped |= config->inputs[i].start_at_end;
    }
    json_open(out, "left_out", '[');
    json_put_text(out, NULL, "rows that have been deleted, compressed or moved out of sight");
    if (skipped)
        json_put_text(out, NULL, "rows that `start: end` skipped");
    if (kinds[INPUT_SOCKET])
        json_put_text(out, NULL, "lines that came through a socket");
    if (kinds[INPUT_MQTT])
        json_put_text(out, NULL, "messages that came from a broker");
    buffer_text(out, "]");
}

void rebuild_write(const struct rebuild *rebuild, struct buffer *out)
{
    const struct follower *follower = rebuild->follower;
    uint64_t accepted = 0, rejected = 0;
    for (size_t i = 0; i < follower->pattern_count; i++) {
        accepted += follower->patterns[i]->counts.accepted;
        rejected += follower->patterns[i]->counts.rejected;
    }
    json_open(out, NULL, '{');
    json_put_text(out, "rebuilt", rebuild->model);
    json_put_count(out, "forgotten", rebuild->forgotten);
    json_put_count(out, "files", count_files(&follower->tails));
    json_put_count(out, "accepted", accepted);
    json_put_count(out, "rejected", rejected);
    write_omissions(follower->daemon->config, out);
    buffer_text(out, "}");
}
