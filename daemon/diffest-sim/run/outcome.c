#include "outcome.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

struct outcomes {
    atomic_size_t claimed;
    size_t bytes, slot_bytes;
    double slots[];
};

struct outcomes *outcomes_new(const struct scenario *scenario, struct error *error)
{
    size_t kinds = scenario->layout.kinds.count;
    size_t slot = sizeof(struct outcome) + kinds * (sizeof(struct error_sums) +
                                                    scenario->checkpoints * sizeof(struct moment));
    uint64_t bytes =
        sizeof(struct outcomes) + (uint64_t)slot * scenario->runs * scenario->contender_count;
    struct outcomes *outcomes = MAP_FAILED;
    errno = ENOMEM;
    if (bytes == (size_t)bytes)
        outcomes =
            mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcomes == MAP_FAILED) {
        error_set(error, "no room for the results: %s", strerror(errno));
        return NULL;
    }
    *outcomes = (struct outcomes){0, (size_t)bytes, slot};
    for (size_t job = 0; job < scenario->runs * scenario->contender_count; job++) {
        struct outcome *outcome = outcomes_at(outcomes, job);
        outcome->scores = (struct error_sums *)(outcome + 1);
        outcome->moments = (struct moment *)(outcome->scores + kinds);
    }
    return outcomes;
}

void outcomes_free(struct outcomes *outcomes)
{
    if (outcomes)
        munmap(outcomes, outcomes->bytes);
}

struct outcome *outcomes_at(const struct outcomes *outcomes, size_t job)
{
    return (struct outcome *)((char *)outcomes->slots + job * outcomes->slot_bytes);
}

size_t outcomes_claim(struct outcomes *outcomes)
{
    return atomic_fetch_add(&outcomes->claimed, 1);
}
