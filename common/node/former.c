#include "node/former.h"

#include <stdlib.h>
#include <string.h>

void formers_free(struct former_names *formers)
{
    while (formers->count)
        free(formers->items[--formers->count].name);
}

static size_t find(const struct former_names *formers, const char *name)
{
    size_t at = 0;
    while (at < formers->count && strcmp(formers->items[at].name, name) != 0)
        at++;
    return at;
}

bool formers_switch(struct former_names *formers, struct former_name left, const char *name,
                    struct tally *tally)
{
    size_t at = find(formers, name);
    bool returned = at < formers->count;
    uint64_t accepted = returned ? formers->items[at].accepted : -tally->lines.accepted;
    uint64_t rejected = returned ? formers->items[at].rejected : -tally->lines.rejected;
    if (returned || at == LIMIT_FORMER_NAMES) {
        at -= !returned;
        free(formers->items[at].name);
    } else {
        formers->count++;
    }
    memmove(formers->items + 1, formers->items, at * sizeof left);
    formers->items[0] = left;
    for (size_t i = 0; i < formers->count; i++) {
        formers->items[i].accepted -= accepted;
        formers->items[i].rejected -= rejected;
    }
    tally->lines.accepted += accepted;
    tally->lines.rejected += rejected;
    if (!returned)
        *tally = (struct tally){0};
    return returned;
}

void formers_archive(struct former_names *formers, struct archive *archive)
{
    archive_size(archive, &formers->count, LIMIT_FORMER_NAMES);
    for (size_t i = 0; i < formers->count; i++) {
        archive_text(archive, &formers->items[i].name);
        archive_integer(archive, &formers->items[i].session);
        archive_integer(archive, &formers->items[i].accepted);
        archive_integer(archive, &formers->items[i].rejected);
    }
}
